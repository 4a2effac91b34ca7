import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { WIKI_CHART } from '../support/charts';
import { configMap } from '../support/objects';
import { scratch } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { Gateway } from './support/gateway';
import { helm, helmProject } from './support/helm';
import { DESTROY, Project } from './support/project';
import { start } from './support/running';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true });
});
afterEach(() => {
  cluster.standIn.failingJobs = /^$/;
});

const WAITING = ['apply', '--yes', '--timeout', '60'];

const marks = (events: string, weight: number, policy?: string) =>
  `{ helm.sh/hook: "${events}", helm.sh/hook-weight: "${weight}"${policy ? `, helm.sh/hook-delete-policy: "${policy}"` : ''} }`;
const job = (name: string, annotations: string) => `
apiVersion: batch/v1
kind: Job
metadata: { name: ${name}, annotations: ${annotations} }
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{ name: main, image: "example.com/${name}:{{ .Values.tag }}" }]
`;

const CHART = {
  ...WIKI_CHART,
  'wiki/values.yaml': { user: 'admin', extra: true, debug: true, tag: 'one' },
  'wiki/templates/tag.yaml':
    'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: tag }\ndata: { tag: {{ .Values.tag }} }\n',
  'wiki/templates/hooks.yaml': [
    `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: script, annotations: ${marks('pre-upgrade,pre-rollback', -5)} }\ndata: { tag: {{ .Values.tag }} }`,
    `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: undo-steps, annotations: ${marks('pre-rollback', -5)} }\ndata: { tag: {{ .Values.tag }} }`,
    `apiVersion: v1\nkind: ServiceAccount\nmetadata: { name: runner, annotations: ${marks('pre-install,pre-upgrade,pre-rollback,post-rollback', -5, 'before-hook-creation,hook-succeeded')} }`,
    job('undo', marks('pre-rollback', 2)),
    job('backup', marks('pre-upgrade,pre-rollback', -1, 'before-hook-creation,hook-succeeded')),
    job('verify', marks('post-rollback', 0, 'before-hook-creation,hook-failed')),
    job('wipe', marks('pre-delete', 0)),
  ].join('\n---\n'),
};
const ON_ROLLBACK = ['backup', 'undo', 'verify'];
const ON_UPGRADE = ['backup', 'migrate', 'check'];
const UPGRADED = { tag: 'new', extra: false, debug: false };

const wiki = (where: string, values = {}, common = {}) => ({
  name: 'wiki',
  use: 'helm',
  with: { chart: './wiki', namespace: where, takeOver: true, deleteHooks: true, values },
  ...common,
});

/** Helm has installed the release with the tag "one", and upgraded it to "two". The config takes it over and upgrades it. */
async function withRelease(where: string, major = 3, env = {}) {
  const project = await helmProject(cluster, major, { name: where, addons: [wiki(where, UPGRADED)] }, CHART);
  Object.assign(project.env, env);
  await helm(project, 'install', 'wiki', './wiki', '-n', where, '--create-namespace', '--set', 'user=first-user');
  await helm(project, 'upgrade', 'wiki', './wiki', '-n', where, '--set', 'tag=two');
  return project;
}

/** In an empty folder, where Helm does not work. */
function onCall(project: Project, ...args: string[]) {
  const tools = scratch({ helm: '#!/bin/sh\necho "Helm was called" >&2\nexit 1\n' });
  chmodSync(join(tools, 'helm'), 0o755);
  const elsewhere = Object.assign(new Project(cluster, {}), { folder: scratch() });
  elsewhere.env = { PATH: tools + delimiter + process.env.PATH };
  return elsewhere.try(...args, '--platform', project.name);
}

async function rollBack(project: Project, ...args: string[]) {
  const { status, stdout, stderr } = await onCall(project, 'rollback', '--yes', '--timeout', '60', ...args);
  if (status !== 0) throw new Error(stdout + stderr);
  return stdout + stderr;
}

async function jobsDuring(where: string, act: () => Promise<unknown>) {
  const { length } = cluster.standIn.jobsStartedIn(where);
  await act();
  return cluster.standIn.jobsStartedIn(where).slice(length);
}

/** The release's objects. One that is pruned comes back with another UID. */
async function stateOf(where: string) {
  const { items } = await cluster.get('configmaps,secrets,services,deployments', '-n', where);
  const theCharts = items.filter(({ metadata }) => !/^(sh\.helm|brownfield|kube-root|undo-steps)/.test(metadata.name));
  return Object.fromEntries(
    theCharts.map(({ kind, metadata: { name, uid }, data, spec }) => [
      `${kind}/${name}`,
      { uid: name === 'extra' ? undefined : uid, data, spec },
    ]),
  );
}

async function recordOwners(where: string, kind = 'secrets') {
  const { items } = await cluster.get(kind, '-n', where, '-l', 'name=wiki');
  return items.map(({ metadata }) => metadata.labels.owner);
}

async function imagesOfJobs(where: string) {
  const { items } = await cluster.get('jobs', '-n', where);
  return items
    .filter(({ metadata }) => metadata.annotations?.['brownfield/rollback-hook-of'])
    .map(({ spec }) => spec.template.spec.containers[0].image);
}

async function tagsOf(where: string) {
  const { items } = await cluster.get('configmaps', '-n', where);
  return Object.fromEntries(
    items.filter(({ data }) => data?.tag).map(({ metadata, data }) => [metadata.name, data.tag]),
  );
}

async function expectUpgradeAgain(project: Project) {
  expect(await jobsDuring(project.name, () => project.run(...WAITING))).toEqual(ON_UPGRADE);
  expect(await tagsOf(project.name)).toMatchObject({ tag: 'new', script: 'new' });
  expect(await cluster.get('configmap', 'extra', '-n', project.name)).toBeUndefined();
  await project.expectSettled();
}

describe('rollback hooks', () => {
  async function upgraded(where: string, common = {}, flags: string[] = []) {
    const project = await helmProject(cluster, 3, { name: where, addons: [wiki(where, {}, common)] }, CHART);
    await project.run(...WAITING, ...flags);
    project.declare([wiki(where, UPGRADED, common)]);
    await project.run(...WAITING, ...flags);
    return project;
  }

  test("are the target's, run in order and by their policies, and go with the addon", async () => {
    const project = await upgraded('hooked', { registry: 'mirror.test' });
    let said = '';
    const jobs = await jobsDuring('hooked', async () => (said = await rollBack(project, '--no-wait')));
    expect(jobs).toEqual(ON_ROLLBACK);
    expect(said).toMatch(/runs its chart's rollback hooks[^]*pre-rollback Job hooked\/undo/);
    expect(await imagesOfJobs('hooked')).toEqual(['mirror.test/undo:one', 'mirror.test/verify:one']);
    expect(await tagsOf('hooked')).toEqual({ tag: 'one', script: 'one', 'undo-steps': 'one' });
    expect(await cluster.get('serviceaccount', 'runner', '-n', 'hooked')).toBeUndefined();

    // To undo an edit by hand is no rollback of the release.
    await cluster.kubectl('patch', 'configmap', 'tag', '-n', 'hooked', '-p', '{"data":{"tag":"edited"}}');
    expect(await jobsDuring('hooked', () => rollBack(project, '3'))).toEqual([]);

    expect(await jobsDuring('hooked', () => rollBack(project, '2'))).toEqual(ON_ROLLBACK);
    expect(await imagesOfJobs('hooked')).toEqual(['mirror.test/undo:new', 'mirror.test/verify:new']);
    expect(await tagsOf('hooked')).toEqual({ tag: 'new', script: 'new', 'undo-steps': 'new' });
    await project.expectSettled();

    await project.run(...DESTROY);
    await eventually(async () => expect(await imagesOfJobs('hooked')).toEqual([]));
    expect(await jobsDuring('hooked', () => rollBack(project))).toEqual(ON_ROLLBACK);
    await project.expectSettled();
  });

  test('that fail stop the rollback, and run again with the command', async () => {
    const project = await upgraded('retried');
    cluster.standIn.failingJobs = /retried\/undo/;
    expect(await jobsDuring('retried', () => expect(rollBack(project)).rejects.toThrow(/undo/))).toEqual([
      'backup',
      'undo',
    ]);
    expect((await tagsOf('retried')).tag).toBe('new');
    expect(await cluster.get('serviceaccount', 'runner', '-n', 'retried')).toBeUndefined();

    cluster.standIn.failingJobs = /retried\/verify/;
    for (let attempt = 1; attempt <= 2; attempt++)
      expect(await jobsDuring('retried', () => expect(rollBack(project)).rejects.toThrow(/verify/))).toEqual(
        ON_ROLLBACK,
      );
    expect(await imagesOfJobs('retried')).toEqual(['example.com/undo:one']);
    expect((await tagsOf('retried')).tag).toBe('one');

    cluster.standIn.failingJobs = /^$/;
    expect(await jobsDuring('retried', () => rollBack(project))).toEqual(ON_ROLLBACK);
    expect(await jobsDuring('retried', () => rollBack(project, '1'))).toEqual([]);
    await expectUpgradeAgain(project);
    expect(await jobsDuring('retried', () => rollBack(project, '--no-hooks'))).toEqual([]);
    expect((await tagsOf('retried')).tag).toBe('one');
  });

  test('run after an upgrade whose own hook failed, and not for a chart that stays as it is', async () => {
    const calm = wiki('calm', {}, { name: 'calm' });
    const project = await helmProject(cluster, 3, { name: 'failing', addons: [wiki('failing'), calm] }, CHART);
    await project.run(...WAITING);
    project.declare([wiki('failing', UPGRADED), calm]);
    cluster.standIn.failingJobs = /failing\/migrate/;
    const failing = async () => expect((await project.try(...WAITING, '--rollback-on-failure')).status).toBe(1);
    const ofCalm = await jobsDuring('calm', async () =>
      expect(await jobsDuring('failing', failing)).toEqual(['backup', 'migrate', ...ON_ROLLBACK]),
    );
    expect(ofCalm).toEqual([]);
    expect(await cluster.get('serviceaccount', 'runner', '-n', 'failing')).toBeUndefined();
    cluster.standIn.failingJobs = /^$/;
    await expectUpgradeAgain(project);
  });

  test('have the password that the release has kept, which stays as it is', async () => {
    const template = `{{- $password := randAlphaNum 24 }}
apiVersion: v1
kind: Secret
metadata: { name: db }
stringData: { password: {{ $password | quote }} }
---
apiVersion: v1
kind: Secret
metadata: { name: db-url, annotations: ${marks('pre-rollback', 0)} }
stringData: { url: "db://app:{{ $password }}@db" }
`;
    const files = { ...CHART, 'wiki/templates/db.yaml': template };
    const project = await helmProject(cluster, 3, { name: 'kept', addons: [wiki('kept')] }, files);
    const read = async (name: string, key: string) => atob((await cluster.get('secret', name, '-n', 'kept')).data[key]);
    await project.run(...WAITING);
    const password = await read('db', 'password');
    project.declare([wiki('kept', UPGRADED)]);
    await project.run(...WAITING);
    for (const revision of ['1', '2']) {
      expect(await rollBack(project, revision)).not.toContain(password);
      expect([await read('db', 'password'), await read('db-url', 'url')]).toEqual([
        password,
        `db://app:${password}@db`,
      ]);
    }
  });

  test('run with Terraform too', async () => {
    const flags = ['--target', 'terraform'];
    const project = await upgraded('stacked', {}, flags);
    expect(await jobsDuring('stacked', () => project.run('rollback', '--yes', ...flags))).toEqual(ON_ROLLBACK);
    expect(await tagsOf('stacked')).toEqual({ tag: 'one', script: 'one', 'undo-steps': 'one' });
  });
});

describe('a take-over that also upgrades', () => {
  async function expectUndone(project: Project, before: object, ...args: string[]) {
    const where = project.name;
    expect(await jobsDuring(where, () => rollBack(project, ...args))).toEqual(ON_ROLLBACK);
    expect(await stateOf(where)).toEqual(before);
    expect(await imagesOfJobs(where)).toEqual(['example.com/undo:two', 'example.com/verify:two']);
    expect(await recordOwners(where)).toEqual(['brownfield', 'brownfield']);
  }

  test.each([3, 4])('Helm %i: is undone, and after eject the release is left to Helm', async (major) => {
    const where = `undone-${major}`;
    const project = await withRelease(where, major);
    const before = await stateOf(where);
    await project.run(...WAITING);
    await expectUndone(project, before);
    await expectUpgradeAgain(project);

    await project.run('eject', 'wiki', '--yes');
    const ejected = await stateOf(where);
    const jobs = await jobsDuring(where, async () => {
      expect(await rollBack(project)).toContain('wiki is not rolled back');
      expect(await rollBack(project, '3')).toContain('wiki is not rolled back');
      await expect(rollBack(project, '1')).rejects.toThrow(`helm rollback wiki 1 -n ${where}`);
    });
    expect([jobs, await stateOf(where)]).toEqual([[], ejected]);
    await helm(project, 'rollback', 'wiki', '1', '-n', where);
  });

  test.each([3, 4])('Helm %i: is undone where the platform had other addons, also after it failed', async (major) => {
    const where = `joined-${major}`;
    const project = await withRelease(where, major);
    const other = { use: 'manifests', with: { paths: ['other.json'] } };
    project.write({ 'other.json': configMap(where, { step: '1' }) });
    project.declare([other]);
    await project.run(...WAITING);
    const before = await stateOf(where);
    project.write({ 'other.json': configMap(where, { step: '2' }) });
    project.declare([other, wiki(where, UPGRADED)]);
    cluster.standIn.failingJobs = major === 3 ? /\/migrate/ : /\/check/;
    expect((await project.try(...WAITING)).status).toBe(1);
    cluster.standIn.failingJobs = /^$/;
    await expectUndone(project, before);
    expect((await cluster.get('configmap', where)).data).toEqual({ step: '1' });

    await expectUpgradeAgain(project);
    await expectUndone(project, before, '1');
  });

  test.each([
    ['while it hides the records', 3, /^PATCH .*wiki\.v2$/, true],
    ['before it writes the inventory', 4, /^(PATCH|POST) .*kube-system\/configmaps/, false],
    ['among its writes', 4, /^PATCH .*\/deployments\/web$/, false],
    ['as it prunes', 3, /^DELETE .*\/extra$/, false],
  ])('is undone after a kill %s', async (moment, major, request, isHelms) => {
    const where = `killed-${moment.split(' ')[0]}`;
    const project = await withRelease(where, major);
    const before = await stateOf(where);
    const gateway = await Gateway.start(cluster);
    const doomed = project.copy();
    Object.assign(doomed.env, gateway.env);
    const run = start(doomed, ...WAITING);
    gateway.on(request, async () => (process.kill(-run.pid, 'SIGKILL'), 'drop'));
    expect(await run.ended).toMatchObject({ signal: 'SIGKILL' });
    const lease = `/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/brownfield-${where}`;
    await cluster.call('PATCH', lease, { spec: { leaseDurationSeconds: 1 } });

    const said = await rollBack(project);
    expect(said.includes('Helm manages the release')).toBe(isHelms);
    expect(await stateOf(where)).toEqual(before);
    expect(await recordOwners(where)).toEqual(['brownfield', isHelms ? 'helm' : 'brownfield']);
    expect(cluster.standIn.jobsStartedIn(where)).not.toContain('wipe');
    await expectUpgradeAgain(project);
  });
});

test('a take-over that changed nothing is undone without hooks, and keeps those for its removal', async () => {
  const project = await withRelease('same');
  project.declare([wiki('same', { tag: 'two' })]);
  const before = await stateOf('same');
  await project.run(...WAITING);
  expect(await jobsDuring('same', () => rollBack(project))).toEqual([]);
  expect(await stateOf('same')).toEqual(before);
  expect(await jobsDuring('same', () => project.run(...DESTROY))).toEqual(['wipe']);
});

test('a release that was taken over comes back from its removal with its records, and so with its guard', async () => {
  const project = await withRelease('back');
  const other = { use: 'manifests', with: { paths: ['other.json'] } };
  project.write({ 'other.json': configMap('back') });
  project.declare([other, wiki('back', UPGRADED)]);
  await project.run(...WAITING);
  const HIDDEN = ['brownfield', 'brownfield'];

  await expect(rollBack(project, '99')).rejects.toThrow('It has 1, 2 and 3.');

  await project.run(...DESTROY);
  expect(await recordOwners('back')).toEqual([]);
  expect(await rollBack(project)).toContain('records-restored');
  expect(await recordOwners('back')).toEqual(HIDDEN);
  project.declare([other]);
  expect((await project.try('plan')).stdout).toContain('the config lacks what was taken over');

  // A second rollback undoes the first.
  await rollBack(project);
  expect(await recordOwners('back')).toEqual([]);
  await rollBack(project, '1');
  expect(await recordOwners('back')).toEqual(HIDDEN);
  expect(await tagsOf('back')).toMatchObject({ tag: 'one' });

  project.declare([other, wiki('back', UPGRADED, { enabled: false })]);
  await project.run(...WAITING);
  expect(await recordOwners('back')).toEqual([]);
  await rollBack(project, '3');
  expect(await recordOwners('back')).toEqual(HIDDEN);
  expect(await rollBack(project, '3')).not.toContain('records-restored');
});

test.each([
  [3, 'configmap'],
  [4, 'secret'],
])("Helm %i's revisions in %ss are listed, and can be rolled back to", async (major, driver) => {
  const where = `listed-${major}`;
  const project = await withRelease(where, major, { HELM_DRIVER: driver });
  await helm(project, 'rollback', 'wiki', '1', '-n', where);
  const first = await stateOf(where);
  await helm(project, 'upgrade', 'wiki', './wiki', '-n', where, '--set', 'tag=four,extra=false');
  await cluster.kubectl(
    'patch',
    driver,
    'sh.helm.release.v1.wiki.v2',
    '-n',
    where,
    '-p',
    '{"data":{"release":"AAAA"}}',
  );
  const other = { use: 'manifests', with: { paths: ['other.json'] } };
  project.write({ 'other.json': configMap(where) });
  project.declare([other, wiki(where, UPGRADED)]);
  await project.run(...WAITING);

  const { stdout } = await onCall(project, 'history');
  expect(stdout).toMatch(
    /1 .*helm install.*1\.2\.3[^]*2 .*helm upgrade[^]*3 .*helm rollback[^]*4 .*helm upgrade[^]*5 .*apply/,
  );
  const head = await cluster.get('secret', `brownfield.revision.${where}.5`, '-n', 'kube-system');
  expect(JSON.stringify(head.metadata)).not.toContain('first-user');

  await expect(rollBack(project, '2')).rejects.toThrow('is not a Helm release record that can be read');
  expect(await jobsDuring(where, () => rollBack(project, '1'))).toEqual(ON_ROLLBACK);
  // Helm makes its hooks anew each time.
  expect(await stateOf(where)).toEqual({
    ...first,
    'ConfigMap/script': { uid: expect.any(String), data: { tag: 'one' } },
  });
  expect(await tagsOf(where)).toEqual({ tag: 'one', script: 'one', 'undo-steps': 'one' });
  expect(await cluster.get('configmap', where)).toBeDefined();

  await rollBack(project, '4');
  expect(await tagsOf(where)).toEqual({ tag: 'four', script: 'four', 'undo-steps': 'four' });
  await expectUpgradeAgain(project);
  await project.run('eject', 'wiki', '--yes');
  await helm(project, 'upgrade', 'wiki', './wiki', '-n', where);
});
