import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { documentedRoles } from '../support/manual';
import { configMap, deployment, helmMarks, namespace, theirTraefik, widget, widgetCrd } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { eventually, freePorts } from './support/exec';
import { APPLY, manifestProject, Project } from './support/project';

let cluster: ControlPlane;
/** With the documented planning role, which may not read events or logs. */
let planner: string;

beforeAll(async () => {
  cluster = await ControlPlane.start({
    standIn: false,
    controllers: true,
    extraControllers: ['replicaset', 'daemonset'],
  });
  const roles = documentedRoles().filter(
    ({ kind, metadata }) => kind.startsWith('Cluster') && metadata.name === 'brownfield-plan',
  );
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'planner', namespace: 'ci' } };
  const nodes = ['node-a', 'node-b'].map((name) => ({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { 'kubernetes.io/os': 'linux' } },
  }));
  await cluster.create(namespace('ci'), account, ...roles, ...nodes);
  const token = (await cluster.kubectl('create', 'token', 'planner', '-n', 'ci')).trim();
  planner = cluster.kubeconfigFor('planner', { token });
});

const patchStatus = (status: object, ...target: string[]) =>
  cluster.kubectl('patch', ...target, '--subresource=status', '--type=merge', '-p', JSON.stringify({ status }));

const podsOf = (selector: string, count = 1): Promise<any[]> =>
  eventually(async () => {
    const { items } = await cluster.get('pods', '-A', '-l', selector);
    expect(items).toHaveLength(count);
    return items;
  });

const setPod = ({ metadata }: any, status: object) =>
  patchStatus(status, 'pod', metadata.name, '-n', metadata.namespace);
const READY = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
const container = (name: string, rest: object) => [
  { name, image: 'example.com/app:1', imageID: '', ready: false, restartCount: 0, ...rest },
];

async function makeReady(app: string) {
  await setPod((await podsOf(`app=${app}`))[0], READY);
  await cluster.kubectl('rollout', 'status', `deployment/${app}`, '--timeout=60s');
}

async function statusOf(project: Project, ...args: string[]) {
  const { status, stdout, stderr } = await project.try('status', '--json', ...args);
  if (status !== 0 && status !== 3) throw new Error(stderr);
  return { exit: status, ...JSON.parse(stdout) };
}

const editInventory = (project: Project, data: object) =>
  cluster.kubectl(
    'patch',
    'configmap',
    `brownfield-${project.name}`,
    '-n',
    'kube-system',
    '--type=merge',
    '-p',
    JSON.stringify({ data }),
  );

test('it names what is not ready and why, needs no source, and writes nothing', async () => {
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'login' },
    stringData: { word: 'hunter2-xyzzy' },
  };
  const app = deployment('app', { image: 'example.com/app:1.4.2', envFrom: [{ secretRef: { name: 'login' } }] });
  const project = manifestProject(cluster, [app, secret, configMap('settings'), widgetCrd(), widget('one')]);
  await project.run(...APPLY);
  rmSync(join(project.folder, 'objects.json'));
  project.declare([{ use: 'manifests', with: { paths: ['objects.json'] } }, { use: './not-there.js' }]);
  const [pod] = await podsOf('app=app');
  const waiting = { reason: 'ImagePullBackOff', message: 'cannot pull with hunter2-xyzzy' };
  await setPod(pod, { containerStatuses: container('main', { state: { waiting } }) });
  await cluster.kubectl('delete', 'configmap', 'settings');

  const before = cluster.requests().length;
  const { status, stdout } = await project.try('status');
  expect(status).toBe(3);
  expect(stdout).toMatch(/manifests +installed +1\.4\.2 +missing: 2 objects not ready, of 5 managed\n/);
  expect(stdout).toContain('ConfigMap default/settings: it does not exist');
  expect(stdout).toMatch(
    /Deployment default\/app: 0 of 1 ready\n.*container main: waiting \(ImagePullBackOff\).* \*\*\*/,
  );
  expect(stdout).not.toContain('hunter2');
  expect(
    cluster
      .requests()
      .slice(before)
      .filter(({ verb }) => !['get', 'list'].includes(verb)),
  ).toEqual([]);

  await cluster.create(configMap('settings'));
  await makeReady('app');
  expect(await statusOf(project, '--kubeconfig', planner)).toEqual({
    exit: 0,
    version: 1,
    platform: project.name,
    context: 'planner',
    ready: true,
    addons: [
      {
        name: 'manifests',
        state: 'installed',
        version: '1.4.2',
        health: 'ready',
        objects: 5,
        reusedObjects: 0,
        notReady: [],
        scaledToZero: [],
      },
    ],
  });

  const objects = JSON.stringify({
    manifests: { 'Deployment.apps/default/app': 'created', 'Service/default/gone': 'created' },
  });
  await editInventory(project, { version: '1', objects, addons: null, labelledBy: null, links: null, parts: null });
  expect(await statusOf(project, '--platform', project.name)).toMatchObject({
    exit: 3,
    addons: [
      { name: 'manifests', version: '1.4.2', notReady: [{ object: 'Service default/gone', health: 'missing' }] },
    ],
  });
});

test('it covers a reused installation, and recording that is no change', async () => {
  const source = new Project(cluster, { name: 'reusing', addons: [{ use: 'traefik' }] });
  await cluster.create(theirTraefik('v3.1.0', [], helmMarks()), deployment('their-helper', {}, helmMarks()));
  await source.run(...APPLY);
  await makeReady('their-traefik');
  const helper = { object: 'Deployment default/their-helper', reused: true, health: 'waiting' };
  const traefik = { name: 'traefik', state: 'reused', version: 'v3.1.0' };
  expect(await statusOf(source, '--kubeconfig', planner)).toMatchObject({
    exit: 3,
    addons: [{ ...traefik, notReady: [helper] }],
  });

  await editInventory(source, { summaries: null });
  await source.expectSettled();
  await source.run(...APPLY);
  await makeReady('their-helper');
  expect(await statusOf(source)).toMatchObject({ exit: 0, addons: [{ ...traefik, health: 'ready' }] });

  await cluster.kubectl('scale', 'deployment/their-traefik', '--replicas=0');
  expect((await source.try('status')).stdout).toContain('Deployment default/their-traefik (reused): scaled to zero');
  await source.run('forget', '--addon', 'traefik');
  expect(await statusOf(source)).toMatchObject({ exit: 3, ready: false, addons: [] });
});

test('a workload may be declared with no replicas, but not be scaled to zero by hand', async () => {
  const sized = (name: string, replicas?: number) => ({
    ...deployment(name),
    spec: { ...deployment(name).spec, replicas },
  });
  const project = manifestProject(cluster, [
    sized('idle', 0),
    sized('counted', 1),
    sized('uncounted'),
    namespace('kept'),
  ]);
  await project.run(...APPLY);
  await cluster.kubectl('scale', 'deployment/counted', 'deployment/uncounted', '--replicas=0');
  await cluster.kubectl('rollout', 'status', 'deployment/idle', '--timeout=60s');
  const message = expect.stringContaining('scaled to zero');
  expect(await statusOf(project, '--kubeconfig', planner)).toMatchObject({
    exit: 3,
    addons: [
      {
        notReady: [
          { object: 'Deployment default/counted', message },
          { object: 'Deployment default/uncounted', message },
        ],
        scaledToZero: ['Deployment default/idle'],
      },
    ],
  });
  expect((await project.try('status')).stdout).toContain(
    'Deployment default/idle: scaled to zero, which counts as ready',
  );

  await project.run('destroy', '--yes');
  expect(await project.try('status')).toMatchObject({ status: 3, stdout: expect.stringContaining('it has no addons') });
});

test.each([
  ['status', ''],
  ['apply', ''],
  ['inspect', ''],
  ['plan --server-dry-run', ''],
  ['doctor', ' To work without a cluster, pass --cluster FILE.'],
  ['plan', ' To work without a cluster, pass --cluster FILE or --assume-empty.'],
])('with an unknown context, %s suggests only flags that it has', async (command, advice) => {
  const { stderr } = await manifestProject(cluster, [configMap('a')]).try(...command.split(' '), '--context', 'nope');
  expect(stderr).toContain(`and check KUBECONFIG or --kubeconfig.${advice}\n`);
});

test('it tells which node lacks what', async () => {
  const needs = { packages: ['open-iscsi'], services: ['iscsid'] };
  const project = new Project(cluster, { name: 'nodes', addons: [{ use: 'node-packages', with: needs }] });
  await project.run(...APPLY);
  const pods = await podsOf('app.kubernetes.io/name=node-packages', 2);
  const on = (node: string) => pods.find(({ spec }) => JSON.stringify(spec.affinity).includes(node));
  await setPod(on('node-a'), READY);
  const terminated = { exitCode: 3, reason: 'Error', message: 'Not enabled and running: iscsid\n' };
  await setPod(on('node-b'), { initContainerStatuses: container('setup', { state: { terminated } }) });

  const { status, stdout } = await project.try('status', '--kubeconfig', planner);
  expect(status).toBe(3);
  expect(stdout).toMatch(
    /Node node-b is not set up\. It needs package open-iscsi and service iscsid\.\n.*Not enabled and running: iscsid/,
  );
  expect(stdout).not.toContain('node-a');
});

test('what may not be read is unknown, and not missing', async () => {
  const budget = {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'app' },
    spec: { minAvailable: 1 },
  };
  const project = manifestProject(cluster, [budget]);
  await project.run(...APPLY);
  expect(await statusOf(project, '--kubeconfig', planner)).toMatchObject({
    exit: 3,
    addons: [{ health: 'unknown', notReady: [{ message: expect.stringContaining('forbidden') }] }],
  });
});

test('an unknown platform or an unreachable cluster is a failure, and does not hide the rest of a fleet', async () => {
  const project = manifestProject(cluster, [configMap('fleet')]);
  const unknown = await project.try('status');
  expect(unknown).toMatchObject({ status: 1, stdout: '' });
  expect(unknown.stderr).toContain(`Platform ${project.name} is unknown in context admin`);

  await project.run(...APPLY);
  const down = cluster.kubeconfigFor('down', { token: 'none' }, `https://127.0.0.1:${(await freePorts(1))[0]}`);
  const unreachable = await project.try('status', '--kubeconfig', down);
  expect(unreachable).toMatchObject({ status: 1, stderr: expect.stringContaining('Cannot reach the cluster') });

  project.declare([], {
    clusters: [
      { name: 'eu', context: 'admin' },
      { name: 'us', kubeconfig: down },
    ],
  });
  const fleet = await project.try('status');
  expect(fleet.status).toBe(1);
  expect(fleet.stdout).toMatch(/cluster +status +manifests\neu +ready +ready\nus +error +\?\n$/);
  expect(await statusOf(project, '--only', 'eu')).toMatchObject({
    exit: 0,
    version: 1,
    clusters: [{ name: 'eu', status: 'ready', addons: [{ name: 'manifests' }] }],
  });
});
