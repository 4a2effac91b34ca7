import { join } from 'node:path';
import { readSnapshot, Traefik } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { parse } from 'yaml';
import { isAllowed, planningFlag } from '../../lib/cluster/snapshot/allow-list';
import { forSaving } from '../../lib/cluster/snapshot/saving';
import { deployment, service } from '../support/objects';
import { ROOT } from '../support/scratch';

const plan = (props: object, cluster?: TestCluster) =>
  testPlan((platform) => new Traefik(platform, 'traefik', props), cluster);
const SSH = { entryPoints: { ssh: 8022 } };
const RESTARTS = 'restarts-traefik';
const IN_USE = 'host-port-in-use';

const daemonSet = (name: string, container: object) => ({ ...deployment(name, container), kind: 'DaemonSet' });
const serviceLb = (...hostPorts: number[]) =>
  daemonSet('svclb', { image: 'rancher/klipper-lb:v0.4.13', ports: hostPorts.map((hostPort) => ({ hostPort })) });
const loadBalancer = (port: object, spec: object = {}) =>
  service('other', {}, { type: 'LoadBalancer', ports: [port], ...spec });

/** Stock k3s, with its Traefik's container and its HelmChart's spec edited. */
function k3s(edit: (container: any, chart: any, traefikService: any) => unknown = () => {}, ...more: any[]) {
  const objects: any[] = structuredClone([...readSnapshot(join(ROOT, 'apps/k3s/snapshot.json')).objects]);
  const named = (kind: string) => objects.find((one) => one.kind === kind && one.metadata.name === 'traefik');
  const [container] = named('Deployment').spec.template.spec.containers;
  edit(container, named('HelmChart').spec, named('Service').spec);
  return new TestCluster([...objects, serviceLb(80, 443), ...more]);
}
const rke2 = (...more: any[]) =>
  k3s(
    (container, _, spec) => {
      container.ports.find(({ name }) => name === 'web').hostPort = 80;
      spec.type = 'ClusterIP';
    },
    ...more,
  );
const configOf = (result: any) => result.manifest('HelmChartConfig', 'traefik').spec;
const portsOf = (result: any) => parse(configOf(result).valuesContent).ports;
const defaultsOf = (result: any) => Object.keys(portsOf(result)).filter((name) => portsOf(result)[name].asDefault);

describe('our Traefik', () => {
  const podOf = async (props: object) =>
    ((await plan(props)).manifest('Deployment', 'traefik') as any).spec.template.spec;

  test.each([
    [{ ssh: 8022 }, ['web', 'websecure']],
    [{ web: 8080, ssh: 8022 }, ['web', 'websecure']],
    [{ http: 80, https: 443, ssh: 8022 }, ['http', 'https']],
  ])('with %j has the default entry points %j', async (entryPoints, expected) => {
    const { args } = (await podOf({ entryPoints })).containers[0];
    expect(args.flatMap((arg) => /^--entryPoints\.(\w+)\.asDefault=true$/.exec(arg)?.[1] ?? [])).toEqual(expected);
  });

  test('can write to /data and /tmp, and runs on Linux', async () => {
    expect(await podOf({})).toMatchObject({
      nodeSelector: { 'kubernetes.io/os': 'linux' },
      containers: [{ volumeMounts: [{ mountPath: '/data' }, { mountPath: '/tmp' }] }],
      volumes: [{ emptyDir: {} }, { emptyDir: {} }],
    });
  });

  test("takes no port of the nodes' or of another Service, but only under ServiceLB", async () => {
    const git = { entryPoints: { git: 22 } };
    const cluster = () => new TestCluster([serviceLb(443), loadBalancer({ port: 443 })]);
    expect((await plan(git, cluster())).problems).toMatchObject([
      { severity: 'error', code: IN_USE, message: expect.stringContaining('Service default/other') },
      { severity: 'error', code: IN_USE, message: expect.stringContaining('SSH') },
    ]);
    expect((await plan({ ...git, serviceType: 'NodePort' }, cluster())).codes).toEqual([]);
    expect((await plan(git, new TestCluster([loadBalancer({ port: 443 })]))).codes).not.toContain(IN_USE);
  });

  test('is no rival of itself, and a newcomer on its port does not block it', async () => {
    const cluster = new TestCluster([serviceLb(80, 443)]);
    (await plan({}, cluster)).apply();
    expect((await plan({}, cluster)).codes).toEqual([]);
    expect(await plan({}, cluster.put(loadBalancer({ port: 80 })))).toMatchObject({ blocked: false, codes: [IN_USE] });
  });
});

describe("k3s's Traefik", () => {
  test('keeps its routes on the entry points that serve them today, and that is a fixed point', async () => {
    const withUdp = (container) => container.args.push('--entryPoints.dns.address=:5353/udp');
    const cluster = k3s(withUdp);
    const first = await plan(SSH, cluster);
    expect([defaultsOf(first), first.codes]).toEqual([expect.arrayContaining(['web', 'websecure']), [RESTARTS]]);
    expect(defaultsOf(first).filter((name) => ['ssh', 'dns', 'traefik'].includes(name))).toEqual([]);

    first.apply();
    const live: any = structuredClone(cluster.get('Deployment', 'traefik'));
    live.spec.template.spec.containers[0].args.push(
      '--entryPoints.ssh.address=:8022/tcp',
      ...defaultsOf(first).map((name) => `--entryPoints.${name}.asDefault=true`),
    );
    expect(await plan(SSH, cluster.put(live))).toMatchObject({ hasChanges: false, codes: [] });
  });

  test('keeps the defaults that it has', async () => {
    const cluster = k3s(({ args }) => args.push('--entryPoints.websecure.asDefault=true'));
    const result = await plan(SSH, cluster);
    expect([defaultsOf(result), result.codes]).toEqual([[], [RESTARTS]]);
  });

  test.each([
    ['is v2', (container) => (container.image = 'rancher/mirrored-library-traefik:2.11.20')],
    ['has an entry point outside its ports', ({ args }) => args.push('--entryPoints.extra.address=:7000')],
  ])('gets a warning and no defaults if it %s', async (_, edit) => {
    const result = await plan(SSH, k3s(edit));
    expect([defaultsOf(result), result.codes.sort()]).toEqual([[], [RESTARTS, 'routes-on-extra-ports']]);
  });

  test.each([22, 2379, 2380, 6443, 10250])('is not given port %d, unless that is allowed', async (port) => {
    const entryPoints = { extra: port };
    expect(await plan({ entryPoints }, k3s())).toMatchObject({
      blocked: true,
      codes: expect.arrayContaining([IN_USE]),
    });
    expect((await plan({ entryPoints, allowHostPorts: [port] }, k3s())).codes).toEqual([RESTARTS]);
  });

  test('only warns of a port that an earlier apply opened', async () => {
    const cluster = k3s();
    (await plan({ entryPoints: { git: 22 }, allowHostPorts: [22] }, cluster)).apply();
    expect(await plan({ entryPoints: { git: 22 } }, cluster)).toMatchObject({
      blocked: false,
      codes: [IN_USE, 'entry-points-pending'],
    });
  });

  test.each([
    ['a LoadBalancer Service', loadBalancer({ port: 8022 }), true],
    ["a DaemonSet's host port", daemonSet('agent', { ports: [{ containerPort: 1, hostPort: 8022 }] }), true],
    ['UDP', loadBalancer({ port: 8022, protocol: 'UDP' }), false],
    ['another class of load balancer', loadBalancer({ port: 8022 }, { loadBalancerClass: 'example.com/lb' }), false],
    ['a ClusterIP Service', loadBalancer({ port: 8022 }, { type: 'ClusterIP' }), false],
  ])('with the same port in use by %s', async (_, other, blocked) => {
    expect((await plan(SSH, k3s(undefined, other))).blocked).toBe(blocked);
  });

  test("keeps its HelmChart's failurePolicy", async () => {
    const cluster = k3s((_, chart) => (chart.failurePolicy = 'abort'));
    expect(configOf(await plan(SSH, cluster)).failurePolicy).toBe('abort');
  });

  test('a saved snapshot keeps the values that we gave it, even for a port with the name of a credential', async () => {
    const cluster = rke2();
    const props = { entryPoints: { keycloak: 8444 } };
    (await plan(props, cluster)).apply();
    const saved: any = forSaving({ snapshot: cluster.snapshot() }).objects.find(
      ({ kind }) => kind === 'HelmChartConfig',
    );
    expect(parse(saved.spec.valuesContent).ports).toMatchObject({
      keycloak: { hostPort: 8444 },
      web: { asDefault: true },
    });
  });

  test('a saved snapshot keeps what these decisions read', () => {
    expect(isAllowed('HelmChart.helm.cattle.io', ['spec', 'failurePolicy'], 'abort')).toBe(true);
    expect(planningFlag('--entryPoints.web.asDefault=true')).toBe('--entryPoints.web.asDefault=true');
  });
});

test("a Traefik on host ports, as RKE2's, gets one for each entry point, but not the nodes' own", async () => {
  expect(portsOf(await plan({ entryPoints: { smtp: 25 } }, rke2())).smtp).toMatchObject({ port: 8025, hostPort: 25 });
  expect(portsOf(await plan(SSH, k3s())).ssh.hostPort).toBeUndefined();
  expect((await plan({ entryPoints: { git: 22 } }, rke2())).blocked).toBe(true);
});
