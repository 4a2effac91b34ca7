import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { configMap, deployment, namespace } from '../support/objects';
import { scratch } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually, exec, succeed } from './support/exec';
import {
  answer,
  type Asked,
  cutOffReply,
  dropReply,
  dropRequest,
  editReply,
  type Fault,
  Gateway,
  holdBack,
} from './support/gateway';
import { APPLY, BIN, DESTROY, manifestProject, Project, redeclare } from './support/project';
import { start } from './support/running';

let cluster: ControlPlane;
let gateway: Gateway;

beforeAll(async () => {
  cluster = await ControlPlane.start();
  gateway = await Gateway.start(cluster);
});
beforeEach(() => gateway.reset());

const behindGateway = (project: Project) => Object.assign(project, { env: gateway.env });
const projectOf = (...objects: object[]) => behindGateway(manifestProject(cluster, objects));
const status = (code: number, message: string, rest = {}) => ({ kind: 'Status', code, message, ...rest });
const secret = (name: string, password: string) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'default' },
  stringData: { password },
});
const read = (plural: string, name: string) => cluster.call('GET', `/api/v1/namespaces/default/${plural}/${name}`);
const passwordOf = async (name: string) => atob((await read('secrets', name)).data.password);
const writesTo = (name: string) => gateway.asked.filter(({ isWrite, path }) => isWrite && path.endsWith(`/${name}`));
const isLease = ({ path }: Asked) => path.includes('/leases');
const isFromWatchCache = ({ query }: Asked) => query.get('resourceVersion') === '0';
const lagging = editReply((list) => ({ ...list, items: [] }));
const withoutLeases = () => gateway.on(isLease, answer(403, status(403, 'forbidden')), Infinity);

/** Each distinct read meets the fault once. */
function onEveryRead(fault: Fault) {
  const seen = new Set();
  return gateway.on(({ method, path }) => method === 'GET' && !seen.has(path) && !!seen.add(path), fault, Infinity);
}

describe('a chart with a generated password', () => {
  const template = `{{- $old := lookup "v1" "Secret" "default" "generated" }}
apiVersion: v1
kind: Secret
metadata: { name: generated }
data:
  password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 20 | b64enc }}{{ end }}
`;
  let project: Project;
  let password: string;
  beforeAll(async () => {
    const addons = [{ use: 'helm', with: { chart: './chart', release: 'shop', namespace: 'default' } }];
    const files = {
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
      'chart/templates/secret.yaml': template,
    };
    project = behindGateway(new Project(cluster, { name: 'generating', addons }, files));
    await project.run(...APPLY);
    password = await passwordOf('generated');
  });

  test.each<[string, Fault]>([
    ['a 404 in plain text', answer(404, '404 page not found')],
    ['a Status 404 that names nothing', answer(404, status(404, 'no route', { reason: 'NotFound', details: {} }))],
    ['a 200 with {}', answer(200, {})],
    ['a redirect to a login page', answer(302, '<html>', { location: '/login' })],
    ['half a reply', cutOffReply],
    ['a reset', dropRequest],
    ['a change of leader', answer(500, status(500, 'etcdserver: leader changed'))],
  ])('is left as it is when every read first gets %s', async (_, fault) => {
    const rule = onEveryRead(fault);
    await project.run(...APPLY);
    expect(rule.hits).toBeGreaterThan(10);
    expect(gateway.asked.filter((asked) => asked.isWrite && !isLease(asked))).toEqual([]);
    expect(await passwordOf('generated')).toBe(password);
  });

  test('is left as it is when its Secret always gets a 404 in plain text', async () => {
    gateway.on(/^GET .*secrets\/generated$/, answer(404, 'not found'), Infinity);
    expect(await project.try(...APPLY)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('secrets/generated gave HTTP 404, with no Kubernetes answer'),
    });
    expect(await passwordOf('generated')).toBe(password);
  });

  test('is left as it is when discovery leaves Secrets out', async () => {
    const withoutSecrets = editReply((document) => {
      const [v1] = document.items[0].versions;
      v1.resources = v1.resources.filter(({ resource }) => resource !== 'secrets');
      return document;
    });
    gateway.on(/^GET \/api$/, withoutSecrets, Infinity);
    await project.expectSettled();
  });
});

test('a deletion that a gateway answers with 404 is not taken for done', async () => {
  const project = projectOf(configMap('doomed'));
  await project.run(...APPLY);
  gateway.on(/^DELETE .*\/doomed$/, answer(404, { message: 'no route' }));
  await project.run(...DESTROY);
  expect(await read('configmaps', 'doomed')).toBeUndefined();
});

test('a 404 from a gateway does not make a run go on without its lock', async () => {
  gateway.on(/^POST .*leases$/, answer(404, 'no route'));
  await projectOf(configMap('locked')).run(...APPLY);
  expect(gateway.asked.filter(isLease).map(({ method }) => method)).toContain('DELETE');
});

test('a wait outlasts resets, a 502 and a run of 429s', async () => {
  const path = /^GET .*deployments\/awaited$/;
  const rules = [
    gateway.on(path, dropRequest, 2),
    gateway.on(path, answer(502, '<html>')),
    gateway.on(path, answer(429, '', { 'retry-after': '0' }), 7),
  ];
  await projectOf(deployment('awaited')).run('apply', '--yes');
  expect(rules.map(({ hits }) => hits)).toEqual([2, 1, 7]);
});

test('a write whose reply is lost is not repeated, and the next run goes on', async () => {
  const project = projectOf(configMap('unanswered'));
  gateway.on(/^PATCH .*\/unanswered$/, dropReply);
  expect(await project.try(...APPLY)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('may or may not have arrived'),
  });
  expect(writesTo('unanswered')).toHaveLength(1);
  await project.run(...APPLY);
  await project.expectSettled();
});

describe('a write that arrives after a newer run', () => {
  /** Applies the config, of which one request is held back past its timeout. */
  async function delaying(project: Project, request: RegExp) {
    const { fault, deliver } = holdBack();
    gateway.on(request, fault);
    const { stderr } = await project.try(...APPLY, '--request-timeout', '2');
    expect(stderr).toContain('no answer within 2 seconds');
    return async () => expect((await deliver()).map((reply) => reply.status)).toEqual([409]);
  }

  test.each([
    ['changed the value again', 'third-value', true],
    ['went back to the value that was there', 'first-value', true],
    ['went back to the value that was there, with no Lease', 'first-value', false],
  ])('fails if that run %s', async (_, newest, hasLease) => {
    if (!hasLease) withoutLeases();
    const name = `late-${newest}-${hasLease}`;
    const project = projectOf(secret(name, 'first-value'));
    await project.run(...APPLY);
    redeclare(project, secret(name, 'second-value'));
    const expectRefused = await delaying(project, new RegExp(`^PATCH .*/${name}$`));
    redeclare(project, secret(name, newest));
    await project.run(...APPLY);
    await expectRefused();
    expect(await passwordOf(name)).toBe(newest);
    expect(JSON.stringify(await read('secrets', name))).not.toMatch(/touched|brownfield-lock/);
    expect(await cluster.get('lease', `brownfield-${project.name}`, '-n', 'kube-system')).toBeUndefined();
  });

  test('does not overwrite what that run created', async () => {
    const project = projectOf(secret('created-late', 'first-value'));
    const expectRefused = await delaying(project, /^PATCH .*\/created-late$/);
    redeclare(project, secret('created-late', 'second-value'));
    await project.run(...APPLY);
    await expectRefused();
  });

  test('does not delete what that run declared again, even if its sender was killed at once', async () => {
    const [kept, other] = [configMap('deleted-late'), configMap('stays')];
    const project = projectOf(kept, other);
    await project.run(...APPLY);
    redeclare(project, other);
    const { fault, held, deliver } = holdBack();
    const run = start(project, ...APPLY);
    gateway.on(/^DELETE .*\/deleted-late$/, (...args) => (process.kill(run.pid, 'SIGKILL'), fault(...args)));
    await eventually(() => expect(held).toHaveLength(1));
    const lease = `/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/brownfield-${project.name}`;
    await cluster.call('PATCH', lease, { spec: { leaseDurationSeconds: 1 } });
    redeclare(project, kept, other);
    await project.run(...APPLY);
    expect(await deliver()).toMatchObject([{ status: 409 }]);
  });

  test('is not sent again by a run with no Lease that was only slow', async () => {
    withoutLeases();
    const project = projectOf(configMap('raced', { value: 'first' }));
    await project.run(...APPLY);
    redeclare(project, configMap('raced', { value: 'slow' }));
    const { fault, held, deliver } = holdBack();
    gateway.on(/^PATCH .*\/raced$/, fault);
    const slow = project.try(...APPLY);
    await eventually(() => expect(held).toHaveLength(1));
    redeclare(project, configMap('raced', { value: 'newest' }));
    await project.run(...APPLY);
    await deliver();
    expect(await slow).toMatchObject({ status: 1, stderr: expect.stringContaining('changed by someone else') });
    expect((await read('configmaps', 'raced')).data).toEqual({ value: 'newest' });
  });
});

test('a controller that writes before each of our requests fails neither an update nor a deletion', async () => {
  const project = projectOf(deployment('busy'));
  await project.run(...APPLY);
  let count = 0;
  const path = '/apis/apps/v1/namespaces/default/deployments/busy';
  const afterController: Fault = async (forward) => {
    await cluster.call('PATCH', `${path}/status`, { status: { collisionCount: ++count } });
    return forward();
  };
  gateway.on((asked) => asked.method !== 'GET' && asked.path === path, afterController, Infinity);
  redeclare(project, deployment('busy', { image: 'app:2' }));
  await project.run(...APPLY);
  await project.expectSettled();
  await project.run(...DESTROY);
  expect(await cluster.call('GET', path)).toBeUndefined();
});

test("another platform's inventory is found although the watch cache lags", async () => {
  const first = projectOf(configMap('inventoried'));
  await first.run(...APPLY);
  gateway.on(isFromWatchCache, lagging, Infinity);
  first.declare([], { inventoryNamespace: 'default' });
  expect((await first.try('status')).stderr).toContain('kube-system');
});

test('a Helm release that is stored in ConfigMaps is found although the watch cache lags', async () => {
  const annotations = { 'meta.helm.sh/release-name': 'young', 'meta.helm.sh/release-namespace': 'default' };
  const labels = { owner: 'helm', name: 'young', status: 'deployed', version: '1' };
  await cluster.create(
    configMap('of-helm', {}, { annotations }),
    configMap('sh.helm.release.v1.young.v1', {}, { labels }),
  );
  gateway.on(isFromWatchCache, lagging, Infinity);
  expect((await projectOf(configMap('of-helm')).plan()).text).toContain('Helm release default/young');
});

describe("the server's warnings", () => {
  test('are shown once each on standard error, beside valid JSON', async () => {
    const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
    await cluster.create(namespace('warning', labels));
    const inNamespace = (object: any) => ({ ...object, metadata: { ...object.metadata, namespace: 'warning' } });
    const project = projectOf(inNamespace(deployment('lax')));
    const planned = await project.try('plan', '--json', '--server-dry-run');
    expect(JSON.parse(planned.stdout).hasChanges).toBe(true);
    for (const { stderr } of [planned, await project.try(...APPLY)])
      expect(stderr.match(/^warning: would violate PodSecurity "restricted:latest"/gm)).toHaveLength(1);
  });

  test('are masked', async () => {
    const warning = ['299 - "the value \\"hunter2-of-the-shop\\" is weak"', '299 - "a second one"'];
    gateway.on(/^PATCH .*\/weak$/, async (forward) => ({ ...(await forward()), headers: { warning } }));
    const { stderr } = await projectOf(secret('weak', 'hunter2-of-the-shop')).try(...APPLY);
    expect(stderr).toMatch(/^warning: the value ".*" is weak\nwarning: a second one$/m);
    expect(stderr).not.toContain('hunter2');
  });
});

test('no name is refused on the way to the server', async () => {
  const inPods = (name: string) => configMap(name, {}, { namespace: 'pods' });
  const project = projectOf(namespace('pods'), inPods('executor-config'), inPods('attach'));
  await project.run(...APPLY);
  await project.expectSettled();
});

describe('in a pod', () => {
  /** The service account is mounted for this command alone, over whatever the machine has there. */
  function inPod(project: Project, ...args: string[]) {
    const account = 'secrets/kubernetes.io/serviceaccount';
    const run = scratch({
      [`${account}/token`]: 'admin-token',
      [`${account}/ca.crt`]: readFileSync(cluster.certificate),
    });
    const script = 'mount --bind "$0" /var/run && exec "$@"';
    return exec('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, run, process.execPath, BIN, ...args], {
      cwd: project.folder,
      env: {
        ...project.environment,
        KUBECONFIG: join(project.folder, 'none'),
        KUBE_CONFIG_PATH: undefined,
        KUBERNETES_SERVICE_HOST: '127.0.0.1',
        KUBERNETES_SERVICE_PORT: new URL(cluster.server).port,
      },
    });
  }

  test.each(['yaml', 'terraform'])('the service account serves for the target %s', async (target) => {
    const project = manifestProject(cluster, [configMap(`from-pod-${target}`)]);
    const applied = inPod(project, ...APPLY, '--target', target);
    await succeed(applied);
    expect((await applied).stderr).toContain(`Reading context in-cluster (${cluster.server})`);
    expect(await read('configmaps', `from-pod-${target}`)).toBeDefined();
  });

  test('a context that does not exist is still an error', async () => {
    const project = manifestProject(cluster, [configMap('a')]);
    expect(await inPod(project, 'plan', '--context', 'prod')).toMatchObject({ status: 1, stdout: '' });
  });
});
