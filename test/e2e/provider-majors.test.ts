import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { configMap, crdFor, namespace, resourceOf } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { DESTROY, manifestProject, type Project, STAGES } from './support/project';
import { cdktfAppFor } from './support/s1';

let cluster: ControlPlane;
beforeAll(async () => void (cluster = await ControlPlane.start()));
afterAll(() => cluster?.stop());

const VERSIONS = { '2.38.0': process.env.TF_CLI_CONFIG_FILE, '3.1.0': process.env.BROWNFIELD_PROVIDER_3_CONFIG };
type Version = keyof typeof VERSIONS;

function use(project: Project, version: Version) {
  project.env = { ...project.env, TF_CLI_CONFIG_FILE: VERSIONS[version], TF_DISABLE_PLUGIN_TLS: '1' };
}

function expectLocked(project: Project, version: Version) {
  for (const stage of STAGES)
    expect(readFileSync(join(project.folder, project.stackFolder(stage), '.terraform.lock.hcl'), 'utf8')).toContain(
      `"${version}"`,
    );
}

/** A namespace that exists, a ConfigMap, and a CRD with its resource. */
async function platformIn(name: string, kind: string) {
  await cluster.create(namespace(name));
  const settings = configMap('settings', { key: 'value' }, { namespace: name });
  const objects = [
    namespace(name, { tier: 'data' }),
    settings,
    crdFor(kind),
    resourceOf(kind, 'one', { namespace: name }),
  ];
  return manifestProject(cluster, objects);
}

const uidOf = async (kind: string, name: string, within: string) =>
  (await cluster.get(kind, name, '-n', within))?.metadata.uid;

test.each([
  { output: 'planned', first: '2.38.0', kind: 'Apple' },
  { output: 'portable', first: '2.38.0', kind: 'Berry' },
  { output: 'planned', first: '3.1.0', kind: 'Grape' },
  { output: 'portable', first: '3.1.0', kind: 'Lemon' },
] as const)(
  '$output stacks that provider $first applied plan empty with 3.1.0, and are destroyed',
  async ({ output, first, kind }) => {
    const name = kind.toLowerCase();
    const project = await platformIn(name, kind);
    project.portable = output === 'portable';
    // Portable stacks import only what they created.
    if (!project.portable) await cluster.create(configMap('settings', { key: 'value' }, { namespace: name }));
    const existing = await uidOf('configmap', 'settings', name);

    use(project, first);
    const printed = await project.deployTerraform();
    expectLocked(project, first);
    expect(printed.includes('1 imported')).toBe(existing !== undefined);
    expect((await cluster.get('namespace', name)).metadata.labels.tier).toBe('data');
    expect(await uidOf(kind, 'one', name)).toBeDefined();

    if (first === '2.38.0') {
      await project.expectEmptyTerraformPlans();
      use(project, '3.1.0');
      for (const stage of STAGES) await succeed(project.terraform(stage, 'init', '-upgrade'));
      expectLocked(project, '3.1.0');
    }
    await project.expectEmptyTerraformPlans();

    const toggle = Object.keys(project.stack('resources').variable).find((one) => one.startsWith(`enable_${name}`));
    await succeed(project.terraform('resources', 'apply', `-var=${toggle}=false`));
    expect(await uidOf(kind, 'one', name)).toBeUndefined();

    await project.run(...DESTROY, '--target', 'terraform');
    expect(await uidOf('configmap', 'settings', name)).toBe(existing);
    // Planned stacks adopt the namespace, so it is left as it is. Portable ones only label it.
    expect((await cluster.get('namespace', name)).metadata.labels.tier).toBe(project.portable ? undefined : 'data');
  },
);

test('cdktn deploys a mounted platform', async () => {
  const project = cdktfAppFor(await platformIn('melon', 'Melon'), 'cdktn');
  project.env = {
    ...project.env,
    // Its command line needs Node 22, which is installed beside the oldest Terraform.
    PATH: [process.env.BROWNFIELD_OLDEST_BIN, process.env.PATH].join(delimiter),
    DISABLE_VERSION_CHECK: 'true',
  };
  use(project, '3.1.0');

  await succeed(project.exec('cdktn', ['deploy', '*', '--auto-approve', '--skip-provider-lock', '--no-color']));
  expect(await uidOf('Melon', 'one', 'melon')).toBeDefined();
  expect((await cluster.get('namespace', 'melon')).metadata.labels.tier).toBe('data');
  await project.expectSettled('--target', 'terraform');
});
