import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { configMap, deployment, namespace, widget, widgetCrd } from '../support/objects';
import { later } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { manifestProject, redeclare } from './support/project';

let cluster: ControlPlane;
/** By "pod/container", with " previous" for the last run. The kubelet never answers for any other. */
const logs = new Map<string, string>();

beforeAll(async () => {
  cluster = await ControlPlane.start({
    standIn: false,
    controllers: true,
    extraControllers: ['replicaset', 'resourcequota', 'job'],
  });
  const tls = { cert: readFileSync(cluster.clientCertificate), key: readFileSync(join(cluster.folder, 'client.key')) };
  const kubelet = createServer(tls, (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'https://127.0.0.1');
    const log = logs.get(pathname.split('/').slice(3).join('/') + (searchParams.has('previous') ? ' previous' : ''));
    if (log !== undefined) response.end(log);
  });
  await once(kubelet.listen(0, '127.0.0.1'), 'listening');
  later(() => kubelet.close().closeAllConnections());

  const crd = widgetCrd();
  crd.spec.versions[0].subresources = { status: {} };
  crd.spec.versions[0].schema.openAPIV3Schema.properties.status = {
    type: 'object',
    'x-kubernetes-preserve-unknown-fields': true,
  };
  await cluster.create(crd, {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: 'node' },
    status: {
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: (kubelet.address() as AddressInfo).port } },
    },
  });
});

const setStatus = (kind: string, name: string, status: object) =>
  cluster.kubectl('patch', kind, name, '--subresource=status', '--type=merge', '-p', JSON.stringify({ status }));

const podOf = (app: string): Promise<any> =>
  eventually(async () => {
    const { items } = await cluster.get('pods', '-l', `app=${app}`);
    expect(items).toHaveLength(1);
    return items[0];
  });

const container = (state: object, rest: object = {}) => [
  { name: 'main', image: 'example.com/app:1', imageID: '', ready: false, restartCount: 0, state, ...rest },
];

function onNode(workload: any) {
  workload.spec.template.spec.nodeName = 'node';
  return workload;
}

function job(name: string) {
  const { template } = onNode(deployment(name)).spec;
  template.spec.restartPolicy = 'Never';
  const spec = { ttlSecondsAfterFinished: 0, backoffLimit: 0, template };
  return { apiVersion: 'batch/v1', kind: 'Job', metadata: { name, namespace: 'default' }, spec };
}

function secret(name: string, value: string) {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace: 'default' }, stringData: { value } };
}

test("a wait watches the platform's objects of that kind", async () => {
  const project = manifestProject(cluster, [job('watched')]);
  const applying = project.run('apply', '--yes');
  const pod = await podOf('watched');
  await setStatus('pod', pod.metadata.name, { phase: 'Succeeded' });
  await applying;
  const ofJobs = cluster.requests().filter(({ objectRef }) => objectRef?.resource === 'jobs');
  expect(ofJobs).toContainEqual(
    expect.objectContaining({
      verb: 'watch',
      requestURI: `/apis/batch/v1/jobs?labelSelector=brownfield%2Fplatform%3D${project.name}&watch=true`,
      responseStatus: expect.objectContaining({ code: 200 }),
    }),
  );
});

test('a Job with a time to live of 0 that succeeds is waited for, and not run again', async () => {
  const project = manifestProject(cluster, [job('migrate')]);
  const applying = project.run('apply', '--yes');
  await setStatus('pod', (await podOf('migrate')).metadata.name, { phase: 'Succeeded' });
  await applying;
  const finished = await cluster.get('job', 'migrate');
  expect(finished.status.succeeded).toBe(1);
  expect(finished.spec.ttlSecondsAfterFinished).toBeUndefined();

  const writes = cluster.writes();
  await project.run('apply', '--yes');
  expect(cluster.writes()).toEqual(writes);
});

test('a Job that fails ends apply at once, with its log, and so does the next apply', async () => {
  const project = manifestProject(cluster, [job('broken')]);
  const applying = project.try('apply', '--yes');
  const { name } = (await podOf('broken')).metadata;
  logs.set(`${name}/main`, '{"error":"no such table"}\n');
  await setStatus('pod', name, { phase: 'Failed', containerStatuses: container({ terminated: { exitCode: 3 } }) });
  const stderr = expect.stringMatching(
    /Job default\/broken failed: .*BackoffLimitExceeded[^]*exited with code 3[^]*no such table[^]*delete the Job/,
  );
  expect(await applying).toMatchObject({ status: 1, stderr });
  expect(await project.try('apply', '--yes')).toMatchObject({ status: 1, stderr });
});

test("a quota that admits no pod fails apply, with the quota's refusal", async () => {
  const metadata = { name: 'no-pods', namespace: 'full' };
  await cluster.create(namespace('full'), {
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata,
    spec: { hard: { pods: '0' } },
  });
  await eventually(async () => expect((await cluster.get('quota', 'no-pods', '-n', 'full')).status.used).toBeDefined());
  const project = manifestProject(cluster, [deployment('web', {}, { namespace: 'full' })]);
  expect(await project.try('apply', '--yes', '--timeout', '3')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Gave up[^]*ReplicaFailure.*exceeded quota: no-pods/),
  });
});

test('a timeout tells of a crash loop, a missing image and a pod that fits no node, and shows no secret', async () => {
  await cluster.create(secret('theirs', 'planted-by-them'));
  const env = [
    { name: 'A', valueFrom: { secretKeyRef: { name: 'theirs', key: 'value' } } },
    { name: 'API_TOKEN', value: 'planted-literal' },
  ];
  const project = manifestProject(cluster, [
    secret('ours', 'planted-by-us'),
    onNode(deployment('crashes', { env })),
    onNode(deployment('imageless')),
    deployment('huge'),
  ]);
  await project.run('apply', '--yes', '--no-wait');
  const [crashes, imageless, huge] = await Promise.all(['crashes', 'imageless', 'huge'].map(podOf));
  logs.set(
    `${crashes.metadata.name}/main previous`,
    'got planted-by-them planted-by-us planted-literal\ndial pg://app:planted-url@db\n\x1b[2J\x07fatal: no database\n',
  );
  await setStatus('pod', crashes.metadata.name, {
    phase: 'Running',
    containerStatuses: container(
      { waiting: { reason: 'CrashLoopBackOff' } },
      { restartCount: 4, lastState: { terminated: { exitCode: 1 } } },
    ),
  });
  await setStatus('pod', imageless.metadata.name, {
    containerStatuses: container({ waiting: { reason: 'ImagePullBackOff', message: 'Back-off pulling image' } }),
  });
  await setStatus('pod', huge.metadata.name, {
    conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: '1 Insufficient cpu.' }],
  });
  await cluster.create({
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: 'pull', namespace: 'default' },
    involvedObject: { kind: 'Pod', namespace: 'default', name: imageless.metadata.name, uid: imageless.metadata.uid },
    type: 'Warning',
    reason: 'Failed',
    message: 'manifest unknown',
  });

  const { status, stdout, stderr } = await project.try('apply', '--yes', '--timeout', '2');
  expect(status).toBe(1);
  expect(stderr).toMatch(/container main: waiting \(CrashLoopBackOff\); last run exited with code 1/);
  expect(stderr).toContain('| got *** *** ***\n    | dial pg://***@db\n    | fatal: no database\n');
  expect(stderr).toMatch(/ImagePullBackOff.*\n.*manifest unknown/);
  expect(stderr).toContain('not scheduled (Unschedulable): 1 Insufficient cpu.');
  expect(stdout + stderr).not.toContain('planted');
});

test('a rollout past its deadline fails at once, even if the kubelet is silent, and a new one is waited for', async () => {
  const late = (image: string, progressDeadlineSeconds: number) => {
    const object = onNode(deployment('late', { image }));
    return { ...object, spec: { ...object.spec, progressDeadlineSeconds } };
  };
  const project = manifestProject(cluster, [late('example.com/app:1', 1)]);
  await project.run('apply', '--yes', '--no-wait');
  const { name } = (await podOf('late')).metadata;
  await setStatus('pod', name, { phase: 'Running', containerStatuses: container({ running: {} }) });
  expect(await project.try('apply', '--yes')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(
      /late failed: .*ProgressDeadlineExceeded[^]*running, not ready[^]*Could not read the log: no answer[^]*rollout restart/,
    ),
  });

  redeclare(project, late('example.com/app:2', 600));
  expect((await project.try('apply', '--yes', '--timeout', '1')).stderr).toContain('Gave up after 1 second');
});

test('a custom resource holds back what requires it until it is Ready', async () => {
  const project = manifestProject(cluster, [widget('slow')]);
  project.write({ 'later.json': configMap('later') });
  project.declare([
    { use: 'manifests', with: { paths: ['objects.json'] }, provides: ['database'] },
    { use: 'manifests', name: 'later', with: { paths: ['later.json'] }, requires: ['database'] },
  ]);
  const applying = project.try('apply', '--yes', '--timeout', '6');
  await eventually(() =>
    setStatus('widget', 'slow', { conditions: [{ type: 'Ready', status: 'False', reason: 'Busy' }] }),
  );
  expect((await applying).stderr).toMatch(/Gave up .* Widget default\/slow \(Ready=False \(Busy\)\)/);
  expect(await cluster.get('configmap', 'later')).toBeUndefined();

  const resumed = project.run('apply', '--yes');
  await setStatus('widget', 'slow', { conditions: [{ type: 'Ready', status: 'True' }] });
  await resumed;
  expect(await cluster.get('configmap', 'later')).toBeDefined();
});

test('a custom resource without a status is ready after a grace, and a Stalled one fails at once', async () => {
  const project = manifestProject(cluster, [widget('quiet'), configMap('unpolled')]);
  const { status, stderr } = await project.try('apply', '--yes', '--timeout', '2');
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringContaining('no status yet') });
  const onConfigMap = cluster.requests().filter(({ objectRef }) => objectRef?.name === 'unpolled');
  expect(onConfigMap.at(-1).verb).toBe('patch');

  await setStatus('widget', 'quiet', { conditions: [{ type: 'Stalled', status: 'True', message: 'bad size' }] });
  expect(await project.try('apply', '--yes')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Widget default\/quiet failed: Stalled=True: bad size\nIts controller/),
  });
});
