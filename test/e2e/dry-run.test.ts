import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text as readText } from 'node:stream/consumers';
import { configMap, deployment, namespace, service } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { APPLY, BIN, DESTROY, manifestProject, Project, redeclare } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => void (cluster = await ControlPlane.start()));

const greedy = { resources: { requests: { cpu: '2' }, limits: { cpu: '1' } } };
const secret = (type: string) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'keys' },
  type,
  stringData: { key: 'hunter2-hunter2' },
});

/** Runs a command that must be blocked and write nothing, and returns what it printed. */
async function blocked(project: Project, ...args: string[]) {
  const writes = cluster.writes();
  const { status, stdout, stderr } = await project.try(...args);
  expect({ status, stderr }).toMatchObject({ status: 2 });
  expect(cluster.writes()).toEqual(writes);
  return stdout;
}

test('every refusal is reported at once, and the good changes are not written', async () => {
  const cidr = (cidrs: string[]) => ({
    apiVersion: 'networking.k8s.io/v1',
    kind: 'ServiceCIDR',
    metadata: { name: 'more' },
    spec: { cidrs },
  });
  const project = manifestProject(cluster, [
    configMap('good'),
    configMap('goes'),
    deployment('web'),
    cidr(['10.200.0.0/24']),
  ]);
  await project.run(...APPLY);
  redeclare(
    project,
    configMap('good', { key: 'new' }),
    deployment('web', greedy),
    cidr(['10.201.0.0/24']),
    secret('kubernetes.io/tls'),
  );
  expect((await project.plan()).status).toBe(0);

  const text = await blocked(project, ...APPLY);
  expect(text).toMatch(
    /objects.json:1, item 2: Deployment default\/web: .*resources.requests: .*less than or equal to cpu limit/,
  );
  expect(text).toMatch(/server-immutable.*\n.*ServiceCIDR more: .*spec.cidrs/);
  expect(text).toMatch(/Secret default\/keys: .*tls.crt/);
  expect(text).not.toContain('hunter2');
  await blocked(project, ...APPLY, '--target', 'terraform');

  const plan = JSON.parse(await blocked(project, 'plan', '--server-dry-run', '--json'));
  const actions = Object.fromEntries(plan.objects.map(({ name, action }) => [name, action]));
  expect(actions).toMatchObject({ good: 'update', goes: 'delete', web: 'blocked', more: 'blocked', keys: 'blocked' });
  expect(await cluster.get('configmap', 'goes')).toBeDefined();
  expect((await cluster.get('configmap', 'good')).data).toEqual({ key: 'value' });
});

test("a policy's denial blocks apply and destroy, unless the run changes its parameters", async () => {
  const locked = (data: object) => configMap('locked', data, { labels: { locked: 'yes' } });
  const project = manifestProject(cluster, [configMap('switch', { open: 'no' }), locked({ a: '1' })]);
  await project.run(...APPLY);
  const admission = (kind: string, spec: object) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
    metadata: { name: 'lock' },
    spec,
  });
  await cluster.create(
    admission('ValidatingAdmissionPolicy', {
      paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
      matchConstraints: {
        objectSelector: { matchLabels: { locked: 'yes' } },
        resourceRules: [
          { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['UPDATE', 'DELETE'] },
        ],
      },
      validations: [{ expression: "params.data.open == 'yes'", message: 'frozen for now' }],
    }),
    admission('ValidatingAdmissionPolicyBinding', {
      policyName: 'lock',
      paramRef: { name: 'switch', namespace: 'default', parameterNotFoundAction: 'Deny' },
      validationActions: ['Deny'],
    }),
  );
  await eventually(async () =>
    expect((await cluster.tryKubectl(['delete', 'configmap', 'locked', '--dry-run=server'])).stderr).toContain(
      'frozen for now',
    ),
  );

  redeclare(project, configMap('switch', { open: 'no' }), locked({ a: '2' }));
  expect(await blocked(project, ...APPLY)).toMatch(/server-denied.*\n.*ConfigMap default\/locked: .*frozen for now/);
  redeclare(project, configMap('switch', { open: 'yes' }), locked({ a: '2' }));
  expect((await project.plan('--server-dry-run')).status).toBe(0);

  const other = manifestProject(cluster, [configMap('kept', {}, { labels: { locked: 'yes' } }), configMap('free')]);
  await other.run(...APPLY);
  expect(await blocked(other, ...DESTROY)).toMatch(/default\/kept: the server refuses to delete it: .*frozen for now/);
  expect(await cluster.get('configmap', 'free')).toBeDefined();
});

test('a fault in a namespace that is yet to be created is found, even if its name is taken in default', async () => {
  await cluster.create(deployment('app', {}, {}, 'theirs'));
  const app = (container: object) => deployment('app', container, { namespace: 'new' });
  const project = manifestProject(cluster, [namespace('new'), app(greedy)]);
  expect(await blocked(project, ...APPLY)).toMatch(/Deployment new\/app: .*cpu limit/);
  redeclare(project, namespace('new'), app({}));
  await project.run(...APPLY);
  expect(await cluster.get('deployment', 'app', '-n', 'new')).toBeDefined();
});

test('a Service that is renamed and keeps its node port is blocked by the plain plan', async () => {
  const exposed = (name: string) => service(name, {}, { type: 'NodePort', ports: [{ port: 80, nodePort: 30080 }] });
  const project = manifestProject(cluster, [exposed('old')]);
  await project.run(...APPLY);
  redeclare(project, exposed('renamed'));
  expect((await project.plan()).codes).toEqual(['node-port-taken']);
});

test('plan --server-dry-run asks each cluster of a fleet with its own credentials, and refuses a snapshot', async () => {
  const clusters = ['admin', 'viewer'].map((name) => ({
    name,
    context: name,
    kubeconfig: cluster.kubeconfigFor(name, { token: `${name}-token` }),
  }));
  await cluster.kubectl('create', 'clusterrole', 'reader', '--verb=get,list', '--resource=*.*');
  await cluster.kubectl('create', 'clusterrolebinding', 'reader', '--clusterrole=reader', '--user=viewer');
  const project = manifestProject(cluster, [configMap('fleet')], { clusters });
  const report = JSON.parse(await blocked(project, 'plan', '--server-dry-run', '--json'));
  expect(report.clusters.map(({ plan }) => [...new Set(plan.problems.map(({ code }) => code))])).toEqual([
    [],
    ['server-forbidden'],
  ]);
  expect((await project.try('plan', '--server-dry-run', '--assume-empty')).stderr).toContain('cannot be used with');
});

test('a pipeline can stop on a warning, hide it, and read the result of apply', async () => {
  const keys = { ...secret('Opaque'), metadata: { name: 'piped' } };
  const project = manifestProject(cluster, [configMap('piped'), keys]);
  const warning = 'unused-object-rule';
  project.declare([{ use: 'manifests', with: { paths: ['objects.json'] } }], {
    objects: { 'ConfigMap/default/gone': { ignore: ['data.a'] } },
    quiet: [warning],
  });
  expect(await blocked(project, 'plan', '--server-dry-run', '--fail-on', warning)).toContain(warning);
  expect(JSON.parse(await blocked(project, ...APPLY, '--json', '--fail-on', warning)).result).toBe('blocked');
  for (const result of ['applied', 'nothing-to-do']) {
    const { status, stdout, stderr } = await project.try(...APPLY, '--json');
    expect([status, JSON.parse(stdout)]).toMatchObject([0, { version: 1, result, problems: [] }]);
    expect(stdout + stderr).not.toMatch(/hunter2|aHVudGVy/);
  }

  // Nothing removes this finalizer, so the run waits until it is stopped.
  await cluster.kubectl('patch', 'configmap', 'piped', '-p', '{"metadata":{"finalizers":["example.com/hold"]}}');
  redeclare(project, keys);
  const env = { ...process.env, ...project.environment };
  const run = spawn('node', [BIN, 'apply', '--yes', '--json'], {
    cwd: project.folder,
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const [printed, ended] = [readText(run.stdout), once(run, 'close')];
  await eventually(async () =>
    expect(await cluster.kubectl('get', 'configmap', 'piped', '-o', 'json')).toContain('deletionTimestamp'),
  );
  run.kill('SIGTERM');
  expect(await ended).toEqual([null, 'SIGTERM']);
  expect(JSON.parse(await printed)).toMatchObject({ result: 'failed', error: { message: 'Stopped by SIGTERM.' } });
});
