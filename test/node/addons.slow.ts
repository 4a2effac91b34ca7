// What only a real kubelet can show. The tests share one node, which takes minutes to boot.
import { contentOf, onCall } from '../e2e/support/on-call';
import { APPLY, DESTROY, manifestProject, Project, redeclare } from '../e2e/support/project';
import { deployment, secret, service } from '../support/objects';
import { listOf } from '../support/scratch';
import { BUSYBOX, NODE, patiently, RealNode } from './real-node';

jest.setTimeout(40 * 60_000);
const APPLY_AND_WAIT = ['apply', '--yes', '--timeout', '20m'];

let node: RealNode;
beforeAll(async () => {
  node = await RealNode.start();
});

function running(name: string, script: string, image = BUSYBOX) {
  const workload = deployment(name, { image, command: ['sh', '-c', script] });
  workload.spec.template.spec.terminationGracePeriodSeconds = 1;
  return workload;
}

async function expectStatus(project: Project, exit: number, ...patterns: (RegExp | string)[]) {
  const { status, stdout, stderr } = await project.try('status');
  for (const pattern of patterns) expect(stdout + stderr).toMatch(pattern);
  expect(status).toBe(exit);
}

describe('helm hooks', () => {
  const volumes = [{ name: 'trace', hostPath: { path: '/run/hooks', type: 'DirectoryOrCreate' } }];
  const volumeMounts = [{ name: 'trace', mountPath: '/trace' }];

  function hook(name: string, event: string, weight: number, script: string) {
    const annotations = {
      'helm.sh/hook': event,
      'helm.sh/hook-weight': `${weight}`,
      'helm.sh/hook-delete-policy': 'hook-succeeded',
    };
    const containers = [{ name: 'main', image: BUSYBOX, command: ['sh', '-c', script], volumeMounts }];
    const spec = { backoffLimit: 0, template: { spec: { restartPolicy: 'Never', containers, volumes } } };
    return { apiVersion: 'batch/v1', kind: 'Job', metadata: { name, annotations }, spec };
  }

  function chartOf(name: string, objects: any[], options = {}) {
    const addons = [{ use: 'helm', name, with: { chart: './chart', release: name, namespace: 'default', ...options } }];
    return new Project(
      node.cluster,
      { name, addons },
      {
        'chart/Chart.yaml': { apiVersion: 'v2', name, version: '1.0.0' },
        ...Object.fromEntries(objects.map((one) => [`chart/templates/${one.metadata.name}.yaml`, one])),
      },
    );
  }

  test('run in their order, around the workload', async () => {
    const app = running('ordered', 'echo app >>/trace/order; touch /trace/up; exec sleep inf');
    const { spec } = app.spec.template;
    Object.assign(spec, { volumes });
    Object.assign(spec.containers[0], {
      volumeMounts,
      readinessProbe: { exec: { command: ['ls', '/trace/up'] }, timeoutSeconds: 30 },
    });
    // By name they would run the other way round, and side by side the slow one would finish last.
    const project = chartOf(
      'ordered',
      [
        hook('c-first', 'pre-install', -1, 'sleep 15; echo first >>/trace/order'),
        hook('b-second', 'pre-install', 5, 'echo second >>/trace/order'),
        hook('a-last', 'post-install', 0, 'echo last >>/trace/order'),
        app,
      ],
      { wait: true },
    );
    await project.run(...APPLY_AND_WAIT);
    expect(await node.onHost('cat /run/hooks/order')).toBe('first\nsecond\napp\nlast\n');
    await expectStatus(project, 0, /ordered +installed .* ready/);
    await project.expectSettled();
    await project.run(...DESTROY);
  });

  test('a pod that waits for its post-install Job by name comes up', async () => {
    // The guest's pods have no client for the API, so the Job leaves the name that its controller tells it.
    const migrate = hook('create-tables', 'post-install', 0, 'touch "/trace/$JOB"');
    const env = [{ name: 'JOB', valueFrom: { fieldRef: { fieldPath: "metadata.labels['job-name']" } } }];
    Object.assign(migrate.spec.template.spec.containers[0], { env });
    const app = running('waiting', 'exec sleep inf');
    const command = ['sh', '-c', 'until [ -e /trace/create-tables ]; do sleep 1; done'];
    const initContainers = [{ name: 'wait', image: BUSYBOX, command, volumeMounts }];
    Object.assign(app.spec.template.spec, { volumes, initContainers });
    const project = chartOf('waiting', [migrate, app]);
    await project.run(...APPLY_AND_WAIT);
    await expectStatus(project, 0, /waiting +installed .* ready/);
    await project.expectSettled();
    await project.run(...DESTROY);
  });

  test('a failing one fails apply with its log, and holds the workload back', async () => {
    const migrate = hook('migrate', 'pre-install', 0, 'echo "table orders is locked"; exit 7');
    const project = chartOf('failing', [migrate, running('held-back', 'sleep inf')]);
    const { status, stderr } = await project.try(...APPLY_AND_WAIT);
    expect(stderr).toMatch(/Job default\/migrate failed[^]*exited with code 7[^]*\| table orders is locked/);
    expect(status).toBe(1);
    expect(await node.cluster.get('deployment', 'held-back')).toBeUndefined();
    await expectStatus(project, 3, '| table orders is locked', 'Deployment default/held-back: it does not exist');
  });
});

test('a crashing pod and a missing image are named by apply and by status', async () => {
  const crashing = running('crashing', 'echo "no database at db:5432"; exit 2');
  // Without a probe, a container counts as ready for the moment that it runs.
  crashing.spec.template.spec.containers[0].readinessProbe = { tcpSocket: { port: 80 } };
  const project = manifestProject(node.cluster, [crashing, running('imageless', 'true', 'localhost:1/absent:1')]);
  const causes = [
    /Deployment default\/crashing[^]*exited with code 2[^]*\| no database at db:5432/,
    /Deployment default\/imageless[^]*(ErrImagePull|ImagePullBackOff).*localhost:1\/absent:1/,
  ];
  await project.run(...APPLY);
  await patiently(() => expectStatus(project, 3, 'CrashLoopBackOff', ...causes));

  const { status, stderr } = await project.try('apply', '--yes', '--timeout', '5');
  for (const cause of causes) expect(stderr).toMatch(cause);
  expect(status).toBe(1);
  await project.run(...DESTROY);
});

test('traefik answers an Ingress, 503 without pods, and on an extra port only its TCP route', async () => {
  const get = (host: string) => `GET / HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\n\r\n`;
  const serviceOf = (name: string) =>
    service(name, {}, { selector: { app: name }, ports: [{ port: 80, targetPort: 8000 }] });
  const ingressOf = (name: string) => {
    const paths = [{ path: '/', pathType: 'Prefix', backend: { service: { name, port: { number: 80 } } } }];
    const spec = { rules: [{ host: `${name}.test`, http: { paths } }] };
    return { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata: { name }, spec };
  };
  const route = (kind: string, name: string, spec: object) => ({
    apiVersion: 'traefik.io/v1alpha1',
    kind,
    metadata: { name },
    spec,
  });
  const objects = [
    running('web', 'mkdir /www; echo hello from web >/www/index.html; exec httpd -f -p 8000 -h /www'),
    running('echo', 'exec nc -ll -p 8000 -e cat'),
    ...['web', 'echo', 'podless'].map(serviceOf),
    ...['web', 'podless'].map(ingressOf),
    route('IngressRoute', 'podless', {
      routes: [{ kind: 'Rule', match: 'Host(`route.test`)', services: [{ name: 'podless', port: 80 }] }],
    }),
  ];
  const addons = [
    { use: 'traefik', with: { image: 'docker.io/library/traefik:v3.7.1', replicas: 1, entryPoints: { echo: 7000 } } },
    { use: 'manifests', with: { paths: ['objects.json'] } },
  ];
  const project = new Project(node.cluster, { name: 'ingress', addons }, { 'objects.json': listOf(...objects) });
  await project.run(...APPLY_AND_WAIT);
  await expectStatus(project, 0, /traefik +installed +v3\.\S+ +ready/);
  const expectAnswer = (text: string, pattern: RegExp) =>
    patiently(async () => expect(await node.send(text)).toMatch(pattern), 3);

  await node.forward('traefik', 'traefik', 'web');
  await expectAnswer(get('web.test'), /^HTTP\/1.1 200 [^]*hello from web/);
  await expectAnswer(get('podless.test'), /^HTTP\/1.1 503 /);
  await expectAnswer(get('route.test'), /^HTTP\/1.1 503 /);

  // A TCP route takes the whole port, so an Ingress that leaks onto it shows only while there is none.
  await node.forward('traefik', 'traefik', 'echo');
  await expectAnswer(get('web.test'), /^HTTP\/1.1 404 /);
  await expectAnswer(get('route.test'), /^HTTP\/1.1 404 /);

  const tcp = { entryPoints: ['echo'], routes: [{ match: 'HostSNI(`*`)', services: [{ name: 'echo', port: 80 }] }] };
  project.write({ 'objects.json': listOf(...objects, route('IngressRouteTCP', 'echo', tcp)) });
  await project.run(...APPLY_AND_WAIT);
  await expectAnswer('ping\n', /^ping\n$/);
  expect(await node.send(get('web.test'))).toBe(get('web.test'));
  await project.expectSettled();
  await project.run(...DESTROY);
});

describe('node-packages', () => {
  const projectOf = (name: string, options: object) =>
    new Project(node.cluster, {
      name,
      addons: [{ use: 'node-packages', with: { name, namespace: name, ...options } }],
    });

  test('installs a package, starts its service and loads its module, and a second run changes nothing', async () => {
    const facts = () =>
      node.onHost(
        `dpkg-query -W -f '\${Status}\n' open-iscsi; systemctl is-enabled iscsid; systemctl is-active iscsid; ls /sys/module | grep -x iscsi_tcp; true`,
      );
    expect(await facts()).not.toMatch(/ok installed|^enabled|^active|iscsi_tcp/m);

    const project = projectOf('iscsi', {
      packages: ['open-iscsi'],
      services: ['iscsid'],
      kernelModules: ['iscsi_tcp'],
    });
    await project.run(...APPLY);
    const lack = `Node ${NODE} is not set up. It needs package open-iscsi, service iscsid and kernel module iscsi_tcp.`;
    await patiently(() => expectStatus(project, 3, lack));
    await project.run(...APPLY_AND_WAIT);
    expect(await facts()).toBe('install ok installed\nenabled\nactive\niscsi_tcp\n');
    await expectStatus(project, 0, /node-packages +installed .* ready/);

    const traces = () =>
      node.onHost(
        'stat -c "%n %y" /var/lib/dpkg/status /var/lib/apt/lists /etc/modules-load.d/*; systemctl show -p MainPID iscsid',
      );
    const [before, writes] = [await traces(), node.cluster.writes()];
    await project.run(...APPLY_AND_WAIT);
    expect(node.cluster.writes()).toEqual(writes);
    // A new pod runs the script again, as after a reboot.
    await node.cluster.kubectl('delete', 'pods', '--all', '-n', 'iscsi');
    const log = await patiently(async () => {
      await node.cluster.kubectl('wait', 'pods', '--all', '-n', 'iscsi', '--for=condition=Ready', '--timeout=1m');
      return node.cluster.kubectl('logs', 'daemonset/iscsi', '-n', 'iscsi', '-c', 'setup');
    });
    expect(log).toBe('This node has all that it needs.\n');
    expect(await traces()).toBe(before);
  });

  test('a node that cannot be set up is named, with the reason', async () => {
    const project = projectOf('no-module', { kernelModules: ['absent'] });
    await project.run(...APPLY);
    const lack = new RegExp(`Node ${NODE} is not set up. It needs kernel module absent.\\n.*Module absent not found`);
    await patiently(() => expectStatus(project, 3, lack));
  });
});

test('an upgrade whose pod crashes is rolled back, and the pod that was running never stops', async () => {
  const version = (script: string, password: string) => {
    const app = running('fragile', script);
    app.spec.template.spec.containers[0].readinessProbe = { exec: { command: ['ls', '/up'] }, timeoutSeconds: 30 };
    return [app, secret('fragile', { password })];
  };
  const project = manifestProject(node.cluster, version('touch /up; exec sleep inf', 'correct-horse'));
  await project.run(...APPLY_AND_WAIT);
  const pods = async () =>
    (await node.cluster.get('pods', '-l', 'app=fragile')).items.map(({ metadata }) => metadata.uid);
  const [content, first] = [await contentOf(node.cluster, project.name), await pods()];
  const expectFirstState = async () => {
    expect(await contentOf(node.cluster, project.name)).toEqual(content);
    await patiently(async () => expect(await pods()).toEqual(first));
  };
  redeclare(project, ...version('echo cannot open the database; exit 3', 'another-horse'));
  const upgrade = (...flags: string[]) => project.try('apply', '--yes', '--timeout', '90', ...flags);

  expect(await upgrade()).toMatchObject({ status: 1, stderr: expect.stringContaining('cannot open the database') });
  await onCall(project).rollback();
  await expectFirstState();

  const { status, stderr } = await upgrade('--rollback-on-failure');
  expect(stderr).toMatch(/cannot open the database[^]*Rolled back to revision 3/);
  expect(status).toBe(1);
  await expectFirstState();
});
