import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { kindOf } from '../../lib/kubernetes/objects/identity';
import { softwareOf } from '../../lib/plan/recognise';
import { recognise } from '../../lib/plan/recognise/decide';
import { installation } from '../support/installations';
import { deployment, widgetCrd } from '../support/objects';
import { ControlPlane, withCluster } from './support/control-plane';
import { corpusEntries } from './support/corpus-files';
import { isWorkload, objectsOf, theirsOf, TWINS, WITHOUT_ROLE } from './support/corpus-theirs';
import { helm, helmProject } from './support/helm';
import { APPLY, DESTROY } from './support/project';
import { describeWithShared } from './support/shared';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

/** Its objects are named after the release. */
function chartOf(name: string, objects: any[]) {
  const text = objects
    .filter(({ kind }) => kind !== 'Namespace')
    .map((one) => JSON.stringify(one))
    .join('\n---\n')
    .replaceAll('"namespace":"NAME"', '"namespace":"{{ .Release.Namespace }}"')
    .replaceAll('NAME', '{{ .Release.Name }}');
  return {
    [`${name}/Chart.yaml`]: { apiVersion: 'v2', name, version: '1.0.0' },
    [`${name}/values.yaml`]: { registry: 'quay.io' },
    [`${name}/templates/all.yaml`]: text,
  };
}

const image = (path: string) => `{{ .Values.registry }}/${path}:v1`;
const CHARTS = {
  ...chartOf('signer', installation('NAME', { image: image('acme/signer-controller'), roles: ['webhook'] })),
  'signer/crds/widget.yaml': widgetCrd(),
  ...chartOf(
    'edge',
    installation('NAME', { image: image('edge/controller'), roles: ['class', 'webhook'], className: 'NAME' }),
  ),
  ...chartOf('db', [deployment('NAME', { image: image('library/postgres') }, { namespace: 'NAME' })]),
};

test("another release of the platform's own is found too, so a take-over starts no second copy", () =>
  withCluster({}, async (own) => {
    const entry = (name: string, props = {}, options = {}) => ({
      use: 'helm',
      name,
      ...props,
      with: { chart: './signer', release: name, namespace: name, ...options },
    });
    const reusing = entry('second', { ifInstalled: 'reuse' });
    const project = await helmProject(own, 3, { name: 'certs', addons: [reusing] }, CHARTS);
    await helm(project, 'install', 'first', './signer', '-n', 'first', '--create-namespace');
    await project.run(...APPLY);
    const taken = entry('first', {}, { takeOver: true });
    project.declare([reusing, taken]);
    await project.run(...APPLY);
    expect((await project.expectSettled()).addon('second').action).toBe('reuse');

    project.declare([entry('second'), taken]);
    expect((await project.plan()).problems).toMatchObject([
      { code: 'already-installed', message: expect.stringContaining('another addon of this platform') },
    ]);
    // One that takes the other's place is no second copy.
    project.declare([entry('second'), { ...taken, enabled: false }]);
    expect((await project.plan()).codes).not.toContain('already-installed');
  }));

test('a chart that runs under another release name blocks, and each way on works', async () => {
  const entry = (props = {}, options = {}) => [
    { use: 'helm', name: 'signer', ...props, with: { chart: './signer', namespace: 'ours', ...options } },
  ];
  const project = await helmProject(cluster, 3, { name: 'certs', addons: entry() }, CHARTS);
  const values = { registry: 'mirror.example.com/quay' };
  const flags = ['-n', 'security', '--create-namespace', '--set', `registry=${values.registry}`];
  await helm(project, 'install', 'certs', './signer', ...flags);
  const workloads = async () => (await cluster.get('deployments', '-A')).items.map(({ metadata }) => metadata.uid);
  const before = await workloads();

  const blocked = await project.plan();
  expect(blocked.status).toBe(2);
  expect(blocked.problems).toMatchObject([
    {
      code: 'already-installed',
      message: expect.stringMatching(/\(Deployment certs\).*Helm release security\/certs.*CRD widgets/),
      remedy: expect.stringMatching(
        /ifInstalled: reuse.*takeOver: true", "release: certs" and "namespace: security".*ifInstalled: install/,
      ),
    },
  ]);
  project.declare(entry({}, { takeOver: true }));
  expect((await project.plan()).codes.sort()).toEqual(['already-installed', 'release-not-found']);

  project.declare(entry());
  await project.run('inspect', '-o', 'saved.json');
  expect((await project.plan('--cluster', 'saved.json')).problems).toEqual(blocked.problems);
  const saved = JSON.parse(readFileSync(join(project.folder, 'saved.json'), 'utf8'));
  const objects = saved.objects.filter(({ kind }) => kind !== 'Deployment');
  project.write({ 'partial.json': { ...saved, objects, read: { ...saved.read, 'Deployment.apps': ['ours'] } } });
  expect((await project.plan('--cluster', 'partial.json')).problems).toContainEqual(
    expect.objectContaining({ code: 'unknown', remedy: expect.stringContaining('ifInstalled: install') }),
  );
  project.declare(entry({ ifInstalled: 'install' }));
  expect((await project.plan('--cluster', 'partial.json')).addon('signer').action).toBe('install');

  project.declare(entry({ ifInstalled: 'reuse' }, { values: { registry: 'quay.io' } }));
  expect((await project.plan('--cluster', 'saved.json')).addon('signer').action).toBe('reuse');
  await project.run(...APPLY);
  expect((await project.expectSettled()).codes).toContain('options-ignored');
  expect(await workloads()).toEqual(before);

  project.declare(entry({ ifInstalled: 'install' }));
  expect((await project.plan()).codes).toContain('second-installation');
  await project.run(...APPLY);
  expect(await workloads()).toHaveLength(2);
  project.declare(entry({ ifInstalled: 'reuse' }));
  expect((await project.expectSettled()).addon('signer').action).toBe('install');
  await project.run(...DESTROY);

  const imported = project.copy();
  imported.declare([]);
  await imported.run('import', 'helm', 'security/certs', '--chart', './signer');
  expect((await imported.plan()).status).toBe(0);

  project.declare(entry({}, { takeOver: true, release: 'certs', namespace: 'security', values }));
  await project.run(...APPLY);
  await project.expectSettled();
  expect(await workloads()).toEqual(before);
  expect(await helm(project, 'list', '-n', 'security', '-q')).toBe('');
});

test('a second database, and an ingress controller of another class, install with no option', async () => {
  const addons = ['db', 'edge'].map((name) => ({
    use: 'helm',
    name,
    with: { chart: `./${name}`, namespace: 'second' },
  }));
  const project = await helmProject(cluster, 3, { name: 'second', addons }, CHARTS);
  for (const name of ['db', 'edge'])
    await helm(project, 'install', `first-${name}`, `./${name}`, '-n', 'first', '--create-namespace');
  expect((await project.plan()).codes.filter((code) => code.includes('install'))).toEqual([]);
  await project.run(...APPLY);
  expect((await cluster.get('deployments', '-n', 'second')).items).toHaveLength(2);
});

describeWithShared('the corpus', () => {
  test('each entry with a role is found among all, and no other passes for it beside its leftovers', () => {
    const entries = corpusEntries();
    const live = entries.flatMap(theirsOf);
    for (const entry of entries) {
      const software = softwareOf(entry.name, objectsOf(entry, 'new'));
      const whereIs = (policy: 'block' | 'reuse', objects: any[]) => {
        const list = (kind: string) => objects.filter((one) => kindOf(one) === kind);
        const found = recognise(software, policy, false, { list, isOurs: () => false, isListed: () => false });
        return [entry.name, found?.provision.facts.namespace];
      };
      const nowhere = [entry.name, undefined];
      if (WITHOUT_ROLE.includes(entry.name)) {
        expect(whereIs('block', live)).toEqual(nowhere);
        continue;
      }
      const own = (TWINS.includes(entry.name) ? TWINS : [entry.name]).map((name) => `their-${name}`);
      const others = live.filter((one) => !isWorkload(one) || !own.includes(one.metadata.namespace));
      for (const policy of ['block', 'reuse'] as const) {
        expect(whereIs(policy, live)).toEqual([entry.name, expect.stringMatching(`^(${own.join('|')})$`)]);
        expect(whereIs(policy, others)).toEqual(nowhere);
      }
    }
  });
});
