import { ControlPlane } from './support/control-plane';
import { Project } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true });
});

const hook = (events: string, weight = 0) =>
  `annotations: { helm.sh/hook: "${events}", helm.sh/hook-weight: "${weight}" }`;
const job = (name: string, events: string, weight = 0) => `
apiVersion: batch/v1
kind: Job
metadata: { name: ${name}, ${hook(events, weight)} }
spec:
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: app
      containers: [{ name: main, image: busybox, args: [{{ randAlphaNum 12 | quote }}] }]
`;
const CHART = {
  'app/Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
  'app/templates/config.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: settings }\n',
  'app/templates/account.yaml': 'apiVersion: v1\nkind: ServiceAccount\nmetadata: { name: app }\n',
  'app/templates/role.yaml': `apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: { name: "{{ .Release.Namespace }}", ${hook('pre-delete,post-delete', -1)} }\n`,
  'app/templates/drain.yaml': job('drain', 'pre-delete', 2),
  'app/templates/export.yaml': job('export', 'pre-delete', 1),
  'app/templates/sweep.yaml': job('sweep', 'post-delete'),
};
const app = (namespace: string, options = {}, rest = {}) => ({
  use: 'helm',
  name: 'app',
  with: { chart: './app', namespace, ...options },
  ...rest,
});
const APPLY = ['apply', '--yes', '--timeout', '30'];
const DESTROY = ['destroy', '--yes', '--timeout', '30'];

async function installed(namespace: string, options = {}) {
  const project = new Project(cluster, { name: namespace, addons: [app(namespace, options)] }, CHART);
  await project.run(...APPLY);
  return project;
}
/** Revisions outlive their addons. */
const left = async (namespace: string) =>
  [
    ...(await cluster.get('configmaps,secrets,jobs,serviceaccounts', '-n', namespace, '-l', '!brownfield/revision-of'))
      .items,
    ...(await cluster.get('clusterroles', `--field-selector=metadata.name=${namespace}`)).items,
  ]
    .map(({ metadata }) => metadata.name)
    .filter((name) => !['default', 'kube-root-ca.crt'].includes(name))
    .sort();

test('without the option, the plan names the hooks and none runs', async () => {
  const project = await installed('off');
  const settled = await project.try('plan', '--detailed-exitcode');
  expect([settled.status, settled.output]).toEqual([0, expect.stringContaining('app/templates/drain.yaml')]);
  project.declare([]);
  expect((await project.try(...APPLY)).output).toMatch(/does not run[^]*pre-delete Job drain/);
  expect([cluster.standIn.jobsStartedIn('off'), await left('off')]).toEqual([[], []]);
});

test('a dropped addon runs them in order, and a failure stops the removal until it is run again', async () => {
  const project = await installed('on', { deleteHooks: true });
  project.declare([]);
  expect((await project.try('plan')).output).toMatch(/runs its chart's delete hooks[^]*post-delete Job sweep/);
  expect(cluster.standIn.jobsStartedIn('on')).toEqual([]);

  cluster.standIn.failingJobs = /^on\/drain/;
  expect(await project.try(...APPLY)).toMatchObject({ status: 1, output: expect.stringContaining('on/drain failed') });
  expect(await left('on')).toEqual(expect.arrayContaining(['settings', 'app', 'drain']));

  cluster.standIn.failingJobs = /^on\/sweep/;
  expect((await project.try(...APPLY)).status).toBe(1);
  expect(await left('on')).toEqual(['brownfield.helm.app.delete-hooks', 'on', 'sweep']);

  cluster.standIn.failingJobs = /^$/;
  await project.run(...APPLY);
  expect(cluster.standIn.jobsStartedIn('on')).toEqual(['export', 'drain', 'export', 'drain', 'sweep', 'sweep']);
  expect(await left('on')).toEqual([]);
});

test.each([
  ['destroy', false, true],
  ['destroy', true, false],
  ['disable', false, true],
  ['disable', true, false],
])('%s: applied with %s, the config now says %s, and that counts', async (how, before, now) => {
  const where = `${how}-${now}`;
  const project = await installed(where, { deleteHooks: before });
  project.declare([app(where, { deleteHooks: now }, { enabled: how === 'destroy' })]);
  await project.run(...(how === 'destroy' ? DESTROY : APPLY));
  expect([cluster.standIn.jobsStartedIn(where), await left(where)]).toEqual([
    now ? ['export', 'drain', 'sweep'] : [],
    [],
  ]);
});

test("a hook does not replace someone else's object", async () => {
  const project = await installed('taken', { deleteHooks: true });
  await cluster.kubectl('create', 'clusterrole', 'taken', '--verb=get', '--resource=pods');
  expect((await project.try(...DESTROY)).output).toContain('brownfield did not create it');
  expect((await cluster.get('clusterrole', 'taken')).rules).toHaveLength(1);
  expect(await left('taken')).toContain('settings');
});

test.each([
  ['eject', 'app'],
  ['forget', '--addon', 'app'],
])('%s runs none', async (...command) => {
  const [where] = command;
  const project = await installed(where, { deleteHooks: true });
  await project.run(...command, ...(where === 'eject' ? ['--yes'] : []));
  project.declare([]);
  await project.run(...APPLY);
  expect([cluster.standIn.jobsStartedIn(where), await left(where)]).toEqual([[], expect.arrayContaining(['settings'])]);
});
