import { MetalLb } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { managedByHelm } from '../support/managed-by-helm';
import { deployment, namespace, objectOf } from '../support/objects';
import { listOf } from '../support/scratch';

const NAMESPACE = 'metallb-system';
const POOLS = { addressPools: [{ name: 'lan', addresses: ['192.0.2.16/28'] }] };
const CLASS = { loadBalancerClass: 'example.com/metallb' };

const CRDS: any[] = [
  ['IPAddressPool', 'ipaddresspools'],
  ['L2Advertisement', 'l2advertisements'],
].map(([kind, plural]) => {
  const openAPIV3Schema = objectOf({ spec: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } });
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.metallb.io` },
    spec: {
      group: 'metallb.io',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1beta1', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
});
const CERTIFICATE = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'certificate', namespace: NAMESPACE } };

function workload(kind: string, name: string, image: string, where: string, args: string[] = []) {
  return { ...deployment(name, { image, args }, { namespace: where }), kind };
}

const STAND_IN = listOf(
  namespace(NAMESPACE, { 'pod-security.kubernetes.io/enforce': 'privileged' }),
  ...CRDS,
  CERTIFICATE,
  workload('Deployment', 'controller', 'example.com/metallb/controller:v1', NAMESPACE, ['--first']),
  workload('DaemonSet', 'speaker', 'example.com/metallb/speaker:v1', NAMESPACE, ['--first']),
);
const SERVICE_LB = workload('DaemonSet', 'svclb-web', 'rancher/klipper-lb:v0.4.13', 'kube-system');
const SERVED: any = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'web', namespace: 'default' },
  spec: { type: 'LoadBalancer' },
  status: { loadBalancer: { ingress: [{ ip: '192.0.2.16' }] } },
};

const fetch = jest.fn(() => JSON.stringify(STAND_IN));
const plan = (props: object, cluster?: TestCluster) =>
  testPlan((platform) => new MetalLb(platform, 'metallb', props), cluster, { fetch });
const k3s = (...objects: any[]) => new TestCluster(objects, { distribution: 'k3s' });
const theirs = (...args: string[]) => [
  namespace('network'),
  ...managedByHelm('lb', 'network', [
    ...CRDS,
    workload('Deployment', 'lb-controller', 'quay.io/metallb/controller:v0.14.9', 'network', args),
  ]),
];
const severitiesOf = ({ problems }) => problems.map(({ severity, code }) => `${severity} ${code}`);

beforeEach(() => fetch.mockClear());

describe('address pools', () => {
  const withAddresses = (...addresses: string[]) => plan({ addressPools: [{ name: 'lan', addresses }] });

  test('the output', async () => {
    const addressPools = [
      { name: 'lan', addresses: ['192.0.2.16/28'], avoidBuggyIPs: true, interfaces: ['eth1'] },
      { name: 'routed', addresses: ['2001:db8::10-2001:db8::20'], autoAssign: false, layer2: false },
    ];
    const files = Object.entries((await plan({ addressPools })).files());
    expect(files.filter(([path]) => path.startsWith('3-resources'))).toMatchSnapshot();
  });

  test('neighbours, single addresses and the same number in both families are fine', async () => {
    const addresses = ['192.0.2.0/28', '192.0.2.16 - 192.0.2.16', '192.0.2.17/32', '::192.0.2.0/124', '2001:db8::/64'];
    expect((await withAddresses(...addresses)).manifest('IPAddressPool', 'lan')?.spec).toEqual({ addresses });
  });

  test.each([
    [['192.0.2.1'], 'write 192.0.2.1/32'],
    [['192.0.2.240/24'], 'is not the start of its /24'],
    [['192.0.2.0/33'], 'longer than 32'],
    [['192.0.2.256/32'], 'must be a CIDR'],
    [['192.0.2.10-20'], 'must be a CIDR'],
    [['192.0.2.1-192.0.2.2-192.0.2.3'], 'must be a CIDR'],
    [['fe80::%eth0/64'], 'must be a CIDR'],
    [['192.0.2.20-192.0.2.10'], 'ends before it starts'],
    [['192.0.2.1-2001:db8::1'], 'mixes IPv4 and IPv6'],
    [['192.0.2.0/28', '192.0.2.15-192.0.2.20'], 'overlaps 192.0.2.0/28 of the pool lan'],
    [['2001:db8::/64', '2001:DB8:0:0:1:0:0:0/80'], 'overlaps 2001:db8::/64'],
    [[], 'needs a CIDR or a range'],
  ])('%j is refused', (addresses, message) => expect(withAddresses(...addresses)).rejects.toThrow(message));

  test('pools may share neither a name nor an address, and interfaces need layer 2', async () => {
    const [pool] = POOLS.addressPools;
    await expect(plan({ addressPools: [pool, pool] })).rejects.toThrow(/two pools are named lan[^]*overlaps/);
    await expect(plan({ addressPools: [{ ...pool, layer2: false, interfaces: ['eth0'] }] })).rejects.toThrow(
      'only with layer2',
    );
  });

  test('the plan warns only if there is none at all', async () => {
    expect((await plan({})).codes).toEqual(['no-address-pools']);
    const pool = {
      apiVersion: 'metallb.io/v1beta1',
      kind: 'IPAddressPool',
      metadata: { name: 'a', namespace: 'network' },
    };
    expect((await plan({}, new TestCluster([...theirs(), pool]))).codes).toEqual([]);
  });
});

describe('installing', () => {
  test('leftover CRDs and a leftover certificate are no equivalent, and no obstacle', async () => {
    const result = await plan(POOLS, new TestCluster([namespace(NAMESPACE), ...CRDS, CERTIFICATE]));
    expect([result.addon('metallb')?.action, result.object('Secret', 'certificate')?.action, result.codes]).toEqual([
      'install',
      'reuse',
      [],
    ]);
  });

  test('it stays installed when another MetalLB turns up', async () => {
    const cluster = new TestCluster();
    (await plan(POOLS, cluster)).apply();
    cluster.put(workload('Deployment', 'other', 'quay.io/metallb/controller:v0.14.9', 'default'));
    const again = await plan(POOLS, cluster);
    expect([again.addon('metallb')?.action, again.hasChanges]).toEqual(['install', false]);
  });
});

describe('beside another load balancer', () => {
  test('a running ServiceLB blocks, and a likely one warns', async () => {
    const remedy = expect.stringContaining('--disable=servicelb');
    expect((await plan(POOLS, k3s(SERVICE_LB))).problems).toMatchObject([{ severity: 'error', remedy }]);
    expect((await plan(POOLS, k3s())).problems).toMatchObject([{ severity: 'warning', remedy }]);
    expect((await plan(POOLS, k3s(SERVED))).problems).toMatchObject([{ severity: 'warning', remedy }]);
  });

  test("a cloud's warns", async () => {
    const result = await plan(POOLS, new TestCluster([], { distribution: 'eks' }));
    expect(severitiesOf(result)).toEqual(['warning load-balancer-conflict']);
  });

  test('a class keeps them apart, for as long as it is set', async () => {
    const cluster = k3s(SERVICE_LB);
    const result = await plan({ ...POOLS, ...CLASS }, cluster);
    expect(result.problems).toEqual([]);
    for (const { spec } of [
      result.manifest('Deployment', 'controller'),
      result.manifest('DaemonSet', 'speaker'),
    ] as any)
      expect(spec.template.spec.containers[0].args).toEqual(['--first', '--lb-class=example.com/metallb']);
    result.apply();
    expect(severitiesOf(await plan(POOLS, cluster))).toEqual(['error load-balancer-conflict']);
  });

  test('the addresses that ours gives are no rival, and a ServiceLB that comes later only warns', async () => {
    const cluster = k3s();
    (await plan(POOLS, cluster)).apply();
    expect(await plan(POOLS, cluster.put(SERVED))).toMatchObject({ problems: [], hasChanges: false });
    expect(severitiesOf(await plan(POOLS, cluster.put(SERVICE_LB)))).toEqual(['warning load-balancer-conflict']);
  });
});

describe("with someone else's MetalLB", () => {
  test('the pools go to its namespace, with no download, and stay there', async () => {
    const cluster = new TestCluster(theirs());
    const result = await plan(POOLS, cluster);
    expect([result.addon('metallb')?.action, result.problems]).toEqual(['reuse', []]);
    expect(result.object('L2Advertisement', 'lan', 'network')?.action).toBe('create');
    result.apply();
    const again = await plan(POOLS, cluster);
    expect([again.addon('metallb')?.action, again.object('IPAddressPool', 'lan', 'network')?.action]).toEqual([
      'reuse',
      'unchanged',
    ]);
    expect(fetch).not.toHaveBeenCalled();
  });

  test.each([
    [CLASS, ['--lb-class=example.com/metallb'], []],
    [CLASS, [], ['error load-balancer-class-differs']],
    [{}, ['--lb-class=theirs'], ['warning load-balancer-class-differs']],
  ])('wanting %j of one with %j gives %j', async (props, args, problems) => {
    expect(severitiesOf(await plan({ ...POOLS, ...props }, new TestCluster(theirs(...args))))).toEqual(problems);
  });

  test('its fight with ServiceLB is pointed out', async () => {
    expect(severitiesOf(await plan(POOLS, k3s(...theirs(), SERVICE_LB)))).toEqual(['warning load-balancer-conflict']);
  });
});

test('the plan warns if no node would announce an address', async () => {
  const node = (name: string, labels: object): any => ({ apiVersion: 'v1', kind: 'Node', metadata: { name, labels } });
  const excluded = node('control', { 'node.kubernetes.io/exclude-from-external-load-balancers': '' });
  const windows = node('win', { 'kubernetes.io/os': 'windows' });
  expect((await plan(POOLS, new TestCluster([excluded, windows]))).codes).toEqual(['no-announcing-nodes']);
  expect((await plan(POOLS, new TestCluster([excluded, node('worker', {})]))).codes).toEqual([]);
});
