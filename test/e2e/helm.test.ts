import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { certManagerChart, FACTS_CHART, SHOP_CHART } from '../support/charts';
import { namespace } from '../support/objects';
import { ROOT } from '../support/scratch';
import { serve, sha256 } from './support/chart-server';
import { ControlPlane } from './support/control-plane';
import { eventually, succeed } from './support/exec';
import { helmProject } from './support/helm';
import { APPLY, DESTROY, Project } from './support/project';
import { describeWithShared, shared } from './support/shared';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ standIn: false });
});

const projectWith = (major: number, name: string, addons: object[], files: Record<string, unknown>) =>
  helmProject(cluster, major, { name, addons }, files);

const shop = (where: string, values = {}) => [{ use: 'helm', with: { chart: './shop', namespace: where, values } }];
const jobsIn = async (where: string) =>
  (await cluster.get('jobs', '-n', where)).items.map(({ metadata }) => metadata.name);
const stems = (names: string[]) => names.map((name) => name.replace(/-[0-9a-f]{8}$/, ''));

async function generatedIn(where: string) {
  const { data } = await cluster.get('secret', 'login', '-n', where);
  const { webhooks } = await cluster.get('validatingwebhookconfiguration', where);
  const { spec } = await cluster.get('deployment', 'web', '-n', where);
  expect(webhooks[0].clientConfig.caBundle).toBe(data.ca);
  return [data, spec.template.metadata.annotations];
}

/** Plays the part of a controller. */
function setStatus(kind: string, name: string, where: string, status: object) {
  return cluster.kubectl(
    'patch',
    kind,
    name,
    '-n',
    where,
    '--subresource=status',
    '--type=merge',
    '-p',
    JSON.stringify({ status }),
  );
}

async function finishJob(stem: string, where: string, meanwhile = async () => {}) {
  const name = await eventually(async () => {
    const names = await jobsIn(where);
    expect(stems(names)).toContain(stem);
    return names[stems(names).indexOf(stem)];
  });
  await meanwhile();
  const now = new Date().toISOString();
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  await setStatus('job', name, where, { startTime: now, completionTime: now, succeeded: 1, conditions });
}

describe('a chart with crds/, hooks, generated values and a Namespace that exists', () => {
  test('Helm 3: apply runs the hooks in order, an upgrade rotates nothing, and destroy leaves the namespace', async () => {
    await cluster.create(namespace('three', { team: 'a' }));
    const project = await projectWith(3, 'three', shop('three'), SHOP_CHART);
    const applying = project.run('apply', '--yes', '--timeout', '60');
    await finishJob('migrate', 'three', async () =>
      expect(await cluster.get('deployment', 'web', '-n', 'three')).toBeUndefined(),
    );
    const ready = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
    await eventually(() => setStatus('deployment', 'web', 'three', ready));
    await finishJob('seed', 'three', async () => expect(stems(await jobsIn('three'))).toEqual(['migrate', 'seed']));
    await applying;
    const generated = await generatedIn('three');
    expect(await cluster.get('basket', 'first', '-n', 'three')).toBeDefined();
    expect((await project.expectSettled()).codes).toEqual(
      expect.arrayContaining(['generated-secret', 'hooks-not-run']),
    );

    project.declare(shop('three', { replicas: 2 }));
    const upgrading = project.run(...APPLY);
    await finishJob('backup', 'three');
    await eventually(async () => expect((await cluster.get('job', 'migrate', '-n', 'three')).status).toEqual({}));
    await finishJob('migrate', 'three');
    await upgrading;
    expect(stems(await jobsIn('three'))).toEqual(['backup', 'migrate', 'seed']);
    expect(await generatedIn('three')).toEqual(generated);
    await project.expectSettled();

    await project.run(...DESTROY);
    expect(await jobsIn('three')).toEqual([]);
    expect((await cluster.get('namespace', 'three')).metadata.labels).toMatchObject({ team: 'a' });
    await cluster.kubectl('delete', 'crd', 'baskets.shop.example.com');
  });

  test.each(['yaml', 'terraform'] as const)('Helm 4: the %s output reaches a fixed point', async (output) => {
    await cluster.create(namespace(output, { team: 'a' }));
    const project = await projectWith(4, output, shop(output), SHOP_CHART);
    await (output === 'yaml' ? project.deployYaml() : project.deployTerraform());
    const generated = await generatedIn(output);
    await (output === 'yaml' ? project.deployYaml() : project.synthTerraform());
    if (output === 'terraform') await project.expectEmptyTerraformPlans(['addons']);
    await project.expectSettled('--target', output);
    expect(await generatedIn(output)).toEqual(generated);
    expect(stems(await jobsIn(output))).toEqual(['migrate', 'seed']);
    expect((await cluster.get('namespace', output)).metadata.labels).toMatchObject({ team: 'a', shop: 'open' });
    await cluster.kubectl('delete', 'crd', 'baskets.shop.example.com');
  });
});

describe.each([3, 4])('Helm %i', (major) => {
  test('an OCI login comes from Helm’s config or Docker’s, and a missing one names its remedy', async () => {
    const project = await projectWith(major, `login-${major}`, [], FACTS_CHART);
    await succeed(project.exec('helm', ['package', 'facts']));
    const { host } = await serve(readFileSync(join(project.folder, 'facts-1.2.3.tgz')), 'me:right-password');
    project.declare([{ use: 'helm', with: { chart: `oci://${host}/facts`, version: '1.2.3', plainHttp: true } }]);
    Object.assign(project.env, { DOCKER_CONFIG: 'docker', HELM_REGISTRY_CONFIG: 'registry.json' });
    const loginAs = (login: string) => ({ auths: { [host]: { auth: btoa(login) } } });
    const pullWith = (helms: object, dockers: object = {}) => {
      rmSync(join(project.folder, '.cache'), { recursive: true, force: true });
      project.write({ 'registry.json': JSON.stringify(helms), 'docker/config.json': JSON.stringify(dockers) });
      return project.try('vendor', 'mirror');
    };
    const nobody = { auths: { 'registry.example.com': {} } };
    for (const config of [nobody, loginAs('me:wrong-password')])
      expect((await pullWith(config, nobody)).stderr).toContain(`helm registry login ${host} --plain-http`);
    expect((await pullWith(nobody, { credsStore: 'gone' })).stderr).toContain('login from docker-credential-gone');
    expect(await pullWith(loginAs('me:right-password'), nobody)).toMatchObject({ status: 0 });
    expect(await pullWith(nobody, loginAs('me:right-password'))).toMatchObject({ status: 0 });
  });

  test('repository, OCI and pinned charts are fetched once, and rendered for the cluster', async () => {
    const files = {
      ...FACTS_CHART,
      'a,b.yaml': { a: 'first', b: 'first', c: 'first' },
      '--c.yaml': { b: 'second', c: 'second' },
    };
    const project = await projectWith(major, `sources-${major}`, [], files);
    await succeed(project.exec('helm', ['package', 'facts']));
    const archive = readFileSync(join(project.folder, 'facts-1.2.3.tgz'));
    const { host, stop } = await serve(archive);
    const sources = {
      repo: { chart: 'facts', repo: `http://${host}`, version: '1.2.3' },
      oci: { chart: `oci://${host}/facts`, version: '1.2.3', plainHttp: true },
      pinned: { chart: { url: `http://${host}/facts-1.2.3.tgz`, sha256: sha256(archive) } },
    };
    const values = { c: '--set x={{ y }},no', octal: '0755' };
    const rest = { namespace: project.name, values, valueFiles: ['a,b.yaml', '--c.yaml'] };
    project.declare(
      Object.entries(sources).map(([name, source]) => ({
        use: 'helm',
        name,
        with: { ...source, ...rest, release: name },
      })),
    );
    await project.run(...APPLY);
    const { gitVersion } = JSON.parse(await cluster.kubectl('get', '--raw', '/version'));
    for (const name of Object.keys(sources)) {
      const { data } = await cluster.get('configmap', name, '-n', project.name);
      expect(data).toMatchObject({ hasJobs: 'true', kubernetes: expect.stringContaining(gitVersion.split(/[-+]/)[0]) });
      expect(JSON.parse(data.values)).toEqual({ a: 'first', b: 'second', ...values });
    }
    await stop();
    await project.expectSettled();
    expect(await project.run('vendor', 'mirror')).toContain(sha256(archive));

    rmSync(join(project.folder, '.cache'), { recursive: true });
    expect(await project.try('plan')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('Cannot pull facts 1.2.3'),
    });
  });

  test("a chart's refusal shows no value, and a release that Helm installed is reused", async () => {
    const release = `theirs-${major}`;
    const addons = [{ use: 'helm', with: { chart: './facts', release, values: { refuse: 'hunter2' } } }];
    const project = await projectWith(major, release, addons, FACTS_CHART);
    const { status, output } = await project.try('plan');
    expect([status, output]).toEqual([1, expect.stringContaining('cannot use ***')]);
    await succeed(project.exec('helm', ['install', release, './facts']));
    expect((await project.plan()).addon('helm').action).toBe('reuse');
  });
});

test('one process renders a steady chart only once, and never hands out a password twice', async () => {
  const project = await projectWith(3, 'fleet', [], { ...FACTS_CHART, ...SHOP_CHART });
  const script = `
    const processes = require('node:child_process');
    const { spawn } = processes;
    let runs = 0;
    processes.spawn = (...args) => (runs++, spawn(...args));
    const { renderChart } = require(${JSON.stringify(join(ROOT, 'build/lib/helm/program/render.js'))});
    const request = { release: 'a', namespace: 'a', values: {}, valueFiles: [], apiVersions: [] };
    const distinct = async (chart) =>
      new Set((await Promise.all([1, 2, 3].map(() => renderChart({ ...request, chart })))).map(([first]) => first)).size;
    (async () => console.log(JSON.stringify([await distinct('facts'), runs, await distinct('shop')])))();`;
  expect(JSON.parse(await succeed(project.exec('node', ['-e', script])))).toEqual([1, 1, 3]);
});

describeWithShared('cert-manager', () => {
  test('installs over leftover CRDs, and a second platform reuses it', async () => {
    const crds = (version: string) => shared('upstream/cert-manager', version, 'crds.yaml');
    await cluster.applyFile(crds('v1.15.3'), '--server-side');
    const issuers = {
      public: { acme: { server: 'https://127.0.0.1:9/directory', solvers: [{ http01: { ingress: {} } }] } },
      bootstrap: { selfSigned: true },
      team: { namespace: 'default', ca: { secretName: 'team-ca' } },
    };
    const addons = [{ use: 'cert-manager', with: { chart: './cert-manager', issuers } }];
    const project = await projectWith(3, 'certs', addons, certManagerChart(readFileSync(crds('v1.21.1'), 'utf8')));
    const plan = await project.plan();
    expect(plan.addon('cert-manager').action).toBe('install');
    expect(plan.objects.filter(({ kind }) => kind === 'CustomResourceDefinition').map(({ action }) => action)).toEqual(
      Array(6).fill('adopt'),
    );
    await project.run(...APPLY);
    expect((await cluster.get('clusterissuers')).items).toHaveLength(2);
    expect((await cluster.get('issuer', 'team')).spec).toEqual({ ca: { secretName: 'team-ca' } });
    expect((await project.expectSettled()).addon('cert-manager').action).toBe('install');

    const reusing = [{ use: 'cert-manager', with: { chart: './absent', issuers: { guest: { selfSigned: true } } } }];
    const guest = new Project(cluster, { name: 'guest', addons: reusing });
    await guest.run(...APPLY);
    expect((await guest.expectSettled()).addon('cert-manager').action).toBe('reuse');
    expect(await cluster.get('clusterissuer', 'guest')).toBeDefined();
  });
});
