import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { configMap, namespace } from '../support/objects';
import { readFiles } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { helm, helmProject } from './support/helm';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true });
});

const WAITING = ['apply', '--yes', '--timeout', '60'];
const chartYaml = (name: string) => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`;
const printing = (name: string, data: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n${data.replace(/^/gm, '  ')}\n`;
const job = (name: string, annotations = '{}') => `apiVersion: batch/v1
kind: Job
metadata:
  name: ${name}
  annotations: ${annotations}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{ name: run, image: run }]
`;
const shop = (where: string, more = {}) => [
  { use: 'helm', name: 'shop', with: { chart: './shop', namespace: where, ...more } },
];
const dataOf = async (name: string, where: string) => (await cluster.get('configmap', name, '-n', where)).data;
const jobsIn = async (where: string) =>
  (await cluster.get('jobs', '-n', where)).items.map(({ metadata }) => metadata.name);

test.each([3, 4])('Helm %i: a chart sees the true APIs and version, and each of its lookups works', async (major) => {
  const where = `sees-${major}`;
  await cluster.create(namespace(where), configMap('theirs', { key: 'found' }, { namespace: where }));
  const lookup = `lookup "v1" "ConfigMap" "${where}" "theirs"`;
  const project = await helmProject(
    cluster,
    major,
    { name: where, addons: shop(where) },
    {
      'shop/Chart.yaml': chartYaml('shop'),
      'shop/templates/facts.yaml': printing(
        'facts',
        `old: {{ .Capabilities.APIVersions.Has "policy/v1beta1" | quote }}
new: {{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" | quote }}
version: {{ .Capabilities.KubeVersion.Version }}`,
      ),
      'part/Chart.yaml': chartYaml('part'),
      'part/templates/found.yaml': printing('found', `key: {{ (default (fromJson "{}") (\n${lookup})).data.key }}`),
    },
  );
  await project.run('inspect', '-o', 'cluster.json');
  const snapshot = JSON.parse(readFileSync(join(project.folder, 'cluster.json'), 'utf8'));
  snapshot.cluster.version = 'v1.34.1-eks-a1b2c3';
  project.write({ 'cluster.json': JSON.stringify(snapshot) });
  await project.run('synth', '--cluster', 'cluster.json', '-o', 'out');
  const emitted = Object.values(readFiles(join(project.folder, 'out'))).join('');
  expect(emitted).toMatch(/old: ["']false/);
  expect(emitted).toContain('version: v1.34.1-eks-a1b2c3');

  await helm(project, 'package', 'part', '--destination', 'shop/charts');
  await project.run(...WAITING);
  expect(await dataOf('facts', where)).toMatchObject({ old: 'false', new: 'true' });
  expect(await dataOf('found', where)).toEqual({ key: 'found' });
});

test.each([3, 4])('Helm %i: the number and the time go on from Helm, settle, and go back', async (major) => {
  const where = `stamps-${major}`;
  const values = { text: '{{ now | unixEpoch }} {{ "{{ now }}" }}', foreign: '{{ now }}' };
  const addons = (size: number) => shop(where, { takeOver: true, values: { size } });
  const project = await helmProject(
    cluster,
    major,
    { name: where, addons: addons(2) },
    {
      'shop/Chart.yaml': chartYaml('shop'),
      'shop/values.yaml': JSON.stringify(values),
      'shop/templates/seed.yaml': job('seed-{{ .Release.Revision }}'),
      'shop/templates/hook.yaml': job('hook-{{ now | unixEpoch }}', '{ helm.sh/hook: pre-upgrade }'),
      'shop/templates/facts.yaml': printing(
        'facts',
        `size: {{ .Values.size | quote }}
epoch: {{ now.Unix | quote }}
day: {{ dateInZone "2006-01-02" (now) "UTC" | quote }}
age: {{ toDate "2006-01-02T15:04:05Z07:00" "2020-01-01T00:00:00Z" | ago }}
sum: sha-{{ now | unixEpoch | sha256sum }}
exact: {{ now | quote }}
mixed: {{ uuidv4 }} at {{ now | unixEpoch }}
text: {{ tpl .Values.text . | quote }}
foreign: {{ .Values.foreign | quote }}`,
      ),
      'part/Chart.yaml': chartYaml('part'),
      'part/templates/part.yaml': printing('part', 'seen: {{ .Release.Revision }} at {{ now | unixEpoch }}'),
    },
  );
  await helm(project, 'package', 'part', '--destination', 'shop/charts');
  await helm(project, 'install', 'shop', './shop', '-n', where, '--create-namespace', '--set=size=1');
  await helm(project, 'upgrade', 'shop', './shop', '-n', where, '--set=size=2');
  const [helms, started] = [await dataOf('facts', where), [...cluster.standIn.jobsStartedIn(where)]];
  await sleep(1100);

  await project.run(...WAITING);
  expect([await dataOf('facts', where), cluster.standIn.jobsStartedIn(where)]).toEqual([helms, started]);
  await project.expectSettled();

  for (const number of [3, 4]) {
    project.declare(addons(number));
    await project.run(...WAITING);
    const ours = await dataOf('facts', where);
    expect(Number(ours.epoch)).toBeGreaterThan(Number(helms.epoch));
    expect(ours).toMatchObject({
      text: `${ours.epoch} {{ now }}`,
      foreign: '{{ now }}',
      mixed: `${helms.mixed.split(' ')[0]} at ${ours.epoch}`,
      exact: expect.stringContaining(new Date(ours.epoch * 1000).toISOString().slice(0, 19).replace('T', ' ')),
    });
    expect(await dataOf('part', where)).toEqual({ seen: `${number} at ${ours.epoch}` });
    expect((await jobsIn(where)).filter((name) => name.startsWith('seed'))).toEqual([`seed-${number}`]);
  }
  await sleep(1100);
  await project.expectSettled();

  // A rollback takes a number, as in Helm, and shows the chart the old one.
  await project.run('rollback', '--yes');
  expect((await dataOf('part', where)).seen).toMatch(/^3 at/);
  project.declare(addons(3));
  await project.expectSettled();

  project.declare(addons(6));
  const { stdout: reviewed } = await project.try('plan', '--json');
  project.write({ 'plan.json': reviewed });
  await sleep(1100);
  await project.run(...WAITING, '--expect', 'plan.json');
  const { time } = JSON.parse(reviewed).review.objects.find((one) => one.time);
  expect(await dataOf('part', where)).toEqual({ seen: `6 at ${Date.parse(time) / 1000}` });

  await project.run('eject', 'shop', '--yes');
  await helm(project, 'upgrade', 'shop', './shop', '-n', where, '--set=size=5');
  expect((await dataOf('part', where)).seen).toMatch(/^7 at/);
});

test.each([3, 4])('Helm %i: a chart finds what it creates only at its next upgrade, or once edited', async (major) => {
  const files = {
    'shop/Chart.yaml': chartYaml('shop'),
    'shop/templates/address.yaml': printing(
      'address',
      'host: {{ dig "data" "host" "first" (lookup "v1" "ConfigMap" .Release.Namespace "address") }}',
    ),
    'shop/templates/facts.yaml': printing(
      'facts',
      `found: {{ dig "data" "host" "none" (lookup "v1" "ConfigMap" .Release.Namespace "address") }}
size: "{{ .Values.size }}"`,
    ),
  };
  const [ours, helms] = [`own-${major}`, `own-helm-${major}`];
  const addons = (values = {}) => [
    ...shop(ours, { values }),
    { ...shop(helms, { takeOver: true })[0], name: 'inherited' },
  ];
  const found = () => Promise.all([ours, helms].map(async (where) => (await dataOf('facts', where)).found));
  const project = await helmProject(cluster, major, { name: ours, addons: addons() }, files);
  await helm(project, 'install', 'shop', './shop', '-n', helms, '--create-namespace');
  await project.run(...WAITING);
  await project.expectSettled();
  expect(await found()).toEqual(['none', 'none']);

  project.declare(addons({ size: 2 }));
  await cluster.kubectl('patch', 'configmap', 'address', '-n', helms, '-p', '{"data":{"host":"edited"}}');
  await project.run(...WAITING);
  expect(await found()).toEqual(['first', 'edited']);
  await project.expectSettled();
});

test('a failed apply uses up its number, and an output that is not applied yet keeps its own', async () => {
  const where = 'failing';
  const project = await helmProject(
    cluster,
    3,
    { name: where, addons: shop(where) },
    {
      'shop/Chart.yaml': chartYaml('shop'),
      'shop/templates/seed.yaml': job('seed-{{ $.Release.Revision }}'),
      'shop/templates/facts.yaml': printing('facts', 'at: {{ now | unixEpoch | quote }}\nsize: "{{ .Values.size }}"'),
    },
  );
  cluster.standIn.failingJobs = /^failing\/seed-[12]$/;
  for (const name of ['seed-1', 'seed-2']) expect((await project.try(...WAITING)).stderr).toContain(name);
  await project.run(...WAITING);
  expect(await jobsIn(where)).toEqual(['seed-3']);
  await project.run('inspect', '-o', 'cluster.json');
  await project.expectSettled('--cluster', 'cluster.json');

  const synth = async (size: number, ...args: string[]) => {
    project.declare(shop(where, { values: { size } }));
    await project.run('synth', '-o', 'out', ...args);
    return Object.values(readFiles(join(project.folder, 'out'))).join('');
  };
  const first = await synth(1);
  expect(first).toContain('name: seed-4');
  await sleep(1100);
  expect(await synth(1)).toBe(first);
  expect(await synth(2, '--cluster', 'cluster.json')).toContain('name: seed-5');
});
