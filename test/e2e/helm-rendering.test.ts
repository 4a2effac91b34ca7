import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compareSync } from 'bcryptjs';
import { REGISTRY_CHART, WIKI_CHART } from '../support/charts';
import { configMap, namespace, widgetCrd } from '../support/objects';
import { readFiles } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { helm, helmProject } from './support/helm';
import { WEB } from './support/hooked-chart';
import { APPLY } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true, extraControllers: ['replicaset'] });
});

const WAITING = ['apply', '--yes', '--timeout', '60'];
const wiki = (where: string, values = {}, rest = {}) => ({
  use: 'helm',
  with: { chart: './wiki', namespace: where, values },
  ...rest,
});
const dataOf = async (kind: string, name: string, where: string) => (await cluster.get(kind, name, '-n', where)).data;
const checksumIn = async (where: string) =>
  (await cluster.get('deployment', 'web', '-n', where)).spec.template.metadata.annotations;
const jobsIn = async (where: string) =>
  (await cluster.get('jobs', '-n', where)).items.map(({ metadata }) => metadata.name.replace(/-\w{8}$/, ''));

test.each([3, 4])('Helm %i, case 57: a chart sees the cluster, a value arrives, and the token stays', async (major) => {
  const where = `sees-${major}`;
  await cluster.create(namespace(where), configMap('theirs', { key: 'found' }, { namespace: where }));
  const crds = { use: 'manifests', with: { paths: ['crd.json'] }, provides: ['widgets'] };
  const addons = (values = {}) => [wiki(where, values, { requires: ['widgets'] }), crds];
  const project = await helmProject(
    cluster,
    major,
    { name: where, addons: addons() },
    { ...WIKI_CHART, 'crd.json': widgetCrd() },
  );
  await project.run(...WAITING);
  expect(await dataOf('configmap', 'facts', where)).toEqual({
    isUpgrade: 'false',
    theirs: 'found',
    hasWidgets: 'true',
  });
  expect([cluster.standIn.jobsStartedIn(where), await jobsIn(where)]).toEqual([['migrate', 'seed'], ['seed']]);
  const [{ token }, once, checksum] = [
    await dataOf('secret', 'login', where),
    await dataOf('secret', 'once', where),
    await checksumIn(where),
  ];
  await project.expectSettled();

  project.declare(addons({ user: 'operator' }));
  const plan = await project.plan();
  expect(plan.object('Secret', 'login')).toMatchObject({
    action: 'update',
    differences: expect.arrayContaining([expect.objectContaining({ path: 'data.user' })]),
  });
  expect(plan.text).not.toContain(token);
  await project.run(...WAITING);
  expect(await dataOf('secret', 'login', where)).toEqual({ token, user: btoa('operator') });
  expect(await dataOf('secret', 'once', where)).toEqual(once);
  expect(await checksumIn(where)).not.toEqual(checksum);
  expect((await dataOf('configmap', 'facts', where)).isUpgrade).toBe('true');
  expect(cluster.standIn.jobsStartedIn(where)).toEqual(['migrate', 'seed', 'migrate', 'check']);
  await project.expectSettled();
  await cluster.kubectl('delete', 'crd', 'widgets.example.com');
});

test('a null among the defaults, which only Helm 3 prints, makes no revision when the other Helm renders', async () => {
  const files = {
    'shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
    'shop/values.yaml': { v: 1, resources: { limits: null, requests: { cpu: '1m' } } },
    'shop/templates/all.yaml': WEB.replace('name: main,', 'name: main, resources: {{ toJson .Values.resources }},'),
  };
  const config = { name: 'nulls', addons: [{ use: 'helm', with: { chart: './shop', namespace: 'nulls' } }] };
  const [three, four] = await Promise.all([3, 4].map((major) => helmProject(cluster, major, config, files)));
  expect(
    [await helm(three, 'template', './shop'), await helm(four, 'template', './shop')].map((text) =>
      text.includes('null'),
    ),
  ).toEqual([true, false]);
  await three.run(...APPLY);
  await four.expectSettled();
});

test('a variable in a values file, or a template of helmfile, is refused', async () => {
  const files = {
    ...WIKI_CHART,
    'a.yaml': { host: { $var: 'domain' } },
    'b.yaml.gotmpl': 'host: "{{ .Values.domain }}"',
  };
  const project = await helmProject(cluster, 3, { name: 'slips' }, files);
  for (const [file, message] of [
    ['a.yaml', 'host is a variable'],
    ['b.yaml.gotmpl', 'template for helmfile'],
  ]) {
    project.declare([{ use: 'helm', with: { chart: './wiki', valueFiles: [file] } }]);
    expect(await project.try('plan')).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
  }
});

test('from a snapshot, no placeholder reaches an output', async () => {
  const project = await helmProject(cluster, 3, { name: 'saved', addons: [wiki('saved')] }, WIKI_CHART);
  await project.run(...WAITING);
  const [login, checksum] = [await dataOf('secret', 'login', 'saved'), await checksumIn('saved')];
  await project.run('inspect', '-o', 'saved.json');
  expect(readFileSync(join(project.folder, 'saved.json'), 'utf8')).not.toContain(login.token);

  project.declare([wiki('saved', { debug: false })]);
  await project.run('synth', '--cluster', 'saved.json');
  expect(Object.values(readFiles(join(project.folder, 'dist'))).join()).not.toMatch(/withheld|d2l0aGhlbG|kind: Secret/);
  await project.applyYaml('--force-conflicts');
  expect([await dataOf('secret', 'login', 'saved'), await checksumIn('saved')]).toEqual([login, checksum]);

  await cluster.create(configMap('theirs', undefined, { namespace: 'saved' }));
  await project.run('inspect', '-o', 'saved.json');
  expect((await project.try('synth', '--cluster', 'saved.json')).output).toContain('looks up ConfigMap saved/theirs');
});

test('a failed hook runs again at the next apply, and those that succeeded do not', async () => {
  const project = await helmProject(cluster, 3, { name: 'retry', addons: [wiki('retry')] }, WIKI_CHART);
  cluster.standIn.failingJobs = /retry\/seed/;
  expect(await project.try(...WAITING)).toMatchObject({
    status: 1,
    output: expect.stringMatching(/Job retry\/seed failed/),
  });
  cluster.standIn.failingJobs = /retry\/check/;
  await project.run(...WAITING);
  expect([cluster.standIn.jobsStartedIn('retry'), await jobsIn('retry')]).toEqual([
    ['migrate', 'seed', 'seed'],
    ['seed'],
  ]);

  project.declare([wiki('retry', { extra: false })]);
  expect((await project.try(...WAITING)).status).toBe(1);
  expect(await jobsIn('retry')).not.toContain('check');
  cluster.standIn.failingJobs = /^$/;
  await project.run(...WAITING);
  expect(cluster.standIn.jobsStartedIn('retry').slice(3)).toEqual(['migrate', 'check', 'check']);

  await cluster.kubectl('delete', 'jobs', '--all', '-n', 'retry');
  await project.run(...WAITING);
  expect(cluster.standIn.jobsStartedIn('retry')).toHaveLength(6);
});

test('a Terraform reference in values arrives intact, also through base64, or is refused', async () => {
  const chartOf = (expression: string) => ({
    'db/Chart.yaml': { apiVersion: 'v2', name: 'db', version: '1.0.0' },
    'db/templates/secret.yaml': `apiVersion: v1\nkind: Secret\nmetadata: { name: by-terraform }\ndata: { password: "{{ ${expression} }}" }\n`,
  });
  const values = { password: { $terraform: 'format("from-%s", "terraform")' } };
  const project = await helmProject(
    cluster,
    3,
    { name: 'references', addons: [{ use: 'helm', with: { chart: './db', values } }] },
    chartOf('.Values.password | b64enc'),
  );
  await project.run('apply', '--yes', '--target', 'terraform');
  expect(atob((await dataOf('secret', 'by-terraform', 'default')).password)).toBe('from-terraform');
  expect((await project.try('synth')).status).toBeGreaterThan(0);

  for (const expression of [
    '.Values.password | sha256sum | b64enc',
    '.Values.password | upper | b64enc',
    '.Values.password | int | toString | b64enc',
  ]) {
    project.write(chartOf(expression));
    expect(await project.try('synth', '--target', 'terraform')).toMatchObject({
      status: 1,
      output: expect.stringContaining('Terraform reference'),
    });
  }
});

test('a hashed password follows its value, and pods restart only when what they read changes', async () => {
  const where = 'salted';
  let values: object = { password: 'first-password' };
  const addons = () => [{ use: 'helm', with: { chart: './registry', namespace: where, values, takeOver: true } }];
  const project = await helmProject(cluster, 3, { name: where, addons: addons() }, REGISTRY_CHART);
  await helm(
    project,
    'install',
    'registry',
    './registry',
    '-n',
    where,
    '--create-namespace',
    '--set=password=first-password',
  );
  const state = async () => ({ ...(await dataOf('secret', 'server', where)), ...(await checksumIn(where)) });
  /** The keys of the Secret, and the checksum, that applying these values changes. */
  const changedBy = async (more: object) => {
    const before = await state();
    values = { ...values, ...more };
    project.declare(addons());
    await project.run(...APPLY);
    await project.expectSettled();
    return Object.entries(await state()).flatMap(([key, value]) => (value === before[key] ? [] : key));
  };
  const login = async () => atob((await state()).users).split(':');

  expect(await changedBy({})).toEqual([]);
  expect(await changedBy({ password: 'second-password' })).toEqual(['users', 'checksum/all']);
  const [, hash] = await login();
  expect(compareSync('second-password', hash)).toBe(true);
  expect(await changedBy({ replicas: 2 })).toEqual([]);
  expect(await changedBy({ storageKey: 'second-key' })).toEqual(['storageKey', 'checksum/all']);
  expect(await changedBy({ level: 'debug' })).toEqual(['checksum/all']);
  expect(await changedBy({ user: 'root' })).toEqual(['users', 'checksum/all']);
  expect(await login()).toEqual(['root', hash]);
});

test.each([3, 4])(
  'Helm %i: a lookup finds nothing in an API that is absent, and blocks in one that is down',
  async (major) => {
    const group = `down${major}.example.com`;
    const files = {
      'probe/Chart.yaml': { apiVersion: 'v2', name: 'probe', version: '1.0.0' },
      'probe/templates/found.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: found }\ndata: { count: "{{ len (lookup "${group}/v1" "Thing" "default" "one") }}" }\n`,
    };
    const config = { name: 'probe', addons: [{ use: 'helm', with: { chart: './probe' } }] };
    const project = await helmProject(cluster, major, config, files);
    expect((await project.plan()).status).toBe(0);

    const service = { name: 'missing', namespace: 'default' };
    await cluster.create({
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: `v1.${group}` },
      spec: { group, version: 'v1', groupPriorityMinimum: 1, versionPriority: 1, service },
    });
    await eventually(async () => expect(await project.plan()).toMatchObject({ status: 2, codes: ['unknown'] }), 20);
    await cluster.kubectl('delete', 'apiservice', `v1.${group}`);
  },
);
