import { join } from 'node:path';
import { loadConfig, Longhorn, readSnapshot } from 'brownfield';
import { parseYaml } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import { Objects } from '../support/declare';
import {
  CONTROL_PLANE,
  longhornCrd,
  longhornObject,
  longhornRelease,
  manager,
  node,
  storageClass,
} from '../support/longhorn';
import { managedByHelm } from '../support/managed-by-helm';
import { deployment, namespace } from '../support/objects';
import { ROOT } from '../support/scratch';

const CLAIM = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec: {} };
const plan = (props: object, cluster?: TestCluster, ...objects: object[]) =>
  testPlan(
    (platform) => [new Longhorn(platform, 'longhorn', props), new Objects(platform, 'objects', { objects })],
    cluster,
    { fetch: longhornRelease },
  );
const embedded = (result: any, name: string): any =>
  parseYaml(Object.values<string>(result.manifest('ConfigMap', name).data)[0], 'test')[0].value;
const classOf = (result: any) => embedded(result, 'longhorn-storageclass');
const isDefault = (result: any) => classOf(result).metadata.annotations['storageclass.kubernetes.io/is-default-class'];
const problem = (result: any, code: string) => result.problems.find((one) => one.code === code);
const nodes = (count: number) => Array.from({ length: count }, (_, index) => node(`node-${index}`));
const localPath = (marked = true) => [
  storageClass('local-path', 'rancher.io/local-path', marked, {
    'objectset.rio.cattle.io/owner-name': 'local-storage',
  }),
  deployment('local-path', { image: 'rancher/local-path-provisioner:v1' }),
];

test('the example: prerequisites first, then Longhorn, then a claim that will bind', async () => {
  const { platform } = await loadConfig(join(ROOT, 'apps/longhorn/brownfield.yaml'));
  const cluster = new TestCluster(readSnapshot(join(ROOT, 'apps/k3s/snapshot.json')).objects);
  const result = await testPlan(platform, cluster, { fetch: longhornRelease });
  expect(result.codes).toEqual(['multipathd']);
  expect(result.files()).toMatchSnapshot();
  expect(
    result.manifests.filter(({ kind }) => /DaemonSet|Claim/.test(kind)).map(({ metadata }) => metadata.name),
  ).toEqual(['longhorn-prerequisites', 'longhorn-manager', 'data']);
});

describe('the default class', () => {
  test('is ours if there is none, and stays so when another turns up', async () => {
    const cluster = new TestCluster(nodes(3));
    const first = await plan({}, cluster, CLAIM);
    expect([isDefault(first), first.codes]).toEqual(['true', ['multipathd']]);
    first.apply();
    expect(await plan({}, cluster, CLAIM)).toMatchObject({ hasChanges: false, codes: [] });
    expect(await plan({}, cluster.put(classOf(first), ...localPath()), CLAIM)).toMatchObject({
      blocked: false,
      hasChanges: false,
      codes: ['second-default-class'],
    });
  });

  test("is left to k3s's local-path; a user who insists learns how to stop k3s", async () => {
    expect(isDefault(await plan({}, new TestCluster(localPath())))).toBe('false');
    const remedy = expect.stringMatching(/k3s restores.*--disable=local-storage/);
    const insisting = await plan({ defaultClass: true }, new TestCluster(localPath()));
    expect(problem(insisting, 'second-default-class')).toMatchObject({ severity: 'error', remedy });
    const unmarked = await plan({ defaultClass: true }, new TestCluster(localPath(false)));
    expect(problem(unmarked, 'default-class-restored')).toMatchObject({ severity: 'warning', remedy });
  });

  test('is left to a distribution that will bring one', async () => {
    expect(isDefault(await plan({}, new TestCluster([], { distribution: 'k3s' })))).toBe('false');
  });

  test('a claim with no class is not promised storage that it will not get', async () => {
    expect((await plan({ defaultClass: false }, undefined, CLAIM)).codes).toContain('claim-would-not-bind');
    const dead = new TestCluster([storageClass('gp2', 'kubernetes.io/aws-ebs', true)]);
    expect((await plan({}, dead, CLAIM)).codes).toContain('no-default-storage');
  });

  test("another driver's class of the same name, which Longhorn would replace, blocks the plan", async () => {
    const result = await plan({}, new TestCluster([storageClass('longhorn', 'example.com/nfs', false)]));
    expect(problem(result, 'class-name-taken').severity).toBe('error');
  });
});

describe('nodes', () => {
  const tainted = (key: string) =>
    node('tainted', CONTROL_PLANE, 'Debian', { taints: [{ key, effect: 'NoSchedule' }] });

  test.each([
    ['1', nodes(1)],
    ['3', nodes(5)],
    ['3', []],
    ['1', [...nodes(1), tainted('node-role.kubernetes.io/control-plane')]],
    ['2', [...nodes(1), tainted('node.kubernetes.io/unschedulable')]],
  ])('have room for %s replicas', async (count, live) => {
    expect(classOf(await plan({}, new TestCluster(live))).parameters.numberOfReplicas).toBe(count);
  });

  test('that come or go change nothing, and the plan says what would fit', async () => {
    const cluster = new TestCluster(nodes(2));
    (await plan({}, cluster)).apply();
    expect(await plan({}, cluster.delete(node('node-1')))).toMatchObject({
      hasChanges: false,
      codes: ['too-many-replicas'],
    });
    expect(await plan({}, cluster.put(...nodes(3)))).toMatchObject({ hasChanges: false, codes: ['few-replicas'] });
    expect(classOf(await plan({ replicas: 3 }, cluster)).parameters.numberOfReplicas).toBe('3');
  });

  test('a selector reaches the setup, the manager and what Longhorn starts', async () => {
    const cluster = new TestCluster([...nodes(3), node('big', { disk: 'ssd' })]);
    const result = await plan({ nodeSelector: { disk: 'ssd' }, reclaimPolicy: 'Retain' }, cluster);
    for (const name of ['longhorn-prerequisites', 'longhorn-manager'])
      expect(result.manifest('DaemonSet', name)).toHaveProperty('spec.template.spec.nodeSelector.disk', 'ssd');
    expect(embedded(result, 'longhorn-default-setting')['system-managed-components-node-selector']).toBe('disk:ssd');
    expect(classOf(result)).toMatchObject({ reclaimPolicy: 'Retain', parameters: { numberOfReplicas: '1' } });
  });

  test.each([
    ['Talos (v1.10.0)', 'siderolabs/iscsi-tools'],
    ['Bottlerocket OS 1.30.0 (aws-k8s-1.31)', 'another OS'],
  ])('with %s get no setup pod, and the plan says what they need', async (os, need) => {
    const result = await plan({}, new TestCluster([...nodes(1), node('sealed', {}, os)]));
    expect(JSON.stringify(result.manifest('DaemonSet', 'longhorn-prerequisites'))).toContain(
      '"NotIn","values":["sealed"]',
    );
    expect(problem(result, 'longhorn-needs-iscsi')).toMatchObject({
      message: expect.stringContaining('sealed'),
      remedy: expect.stringContaining(need),
    });
  });

  test.each([
    ['ansible', 1],
    ['none', 0],
  ])('with delivery %s get no setup pod, and the manager still waits', async (delivery, playbooks) => {
    const result = await plan({ delivery });
    expect(result.manifest('DaemonSet', 'longhorn-prerequisites')).toBeUndefined();
    expect(Object.keys(result.files()).filter((path) => path.endsWith('playbook.yaml'))).toHaveLength(playbooks);
    expect(JSON.stringify(result.manifest('DaemonSet', 'longhorn-manager'))).toContain('wait-for-prerequisites');
  });
});

describe('versions', () => {
  test.each([
    ['1.11.3', []],
    ['1.12.0', []],
    ['1.10.2', ['longhorn-version-skipped']],
    ['1.12.2', ['longhorn-downgrade']],
  ])('from our own %s: %j', async (version, codes) => {
    const cluster = new TestCluster();
    const fetch = () => longhornRelease().replace(':v1.12.1', `:v${version}`);
    (await testPlan((platform) => new Longhorn(platform, 'longhorn'), cluster, { fetch })).apply();
    expect((await plan({}, cluster)).codes).toEqual(codes);
  });

  test('the state of a removed Longhorn counts, and its empty CRDs do not', async () => {
    const cluster = new TestCluster([longhornCrd('Setting', { 'app.kubernetes.io/version': 'v1.9.0' })]);
    expect((await plan({}, cluster)).blocked).toBe(false);
    cluster.put(longhornObject('Setting', 'current-longhorn-version'));
    expect((await plan({}, cluster)).codes).toContain('longhorn-version-skipped');
  });
});

describe("someone else's Longhorn", () => {
  const theirs = [manager('1.9.0'), storageClass('fast', 'driver.longhorn.io', true)];

  test('is reused with no download, and no pod on its nodes', async () => {
    const fetch = jest.fn(longhornRelease);
    const cluster = new TestCluster(managedByHelm('longhorn', 'longhorn-system', theirs));
    const result = await testPlan((platform) => new Longhorn(platform, 'longhorn', { replicas: 2 }), cluster, {
      fetch,
    });
    expect([result.addon('longhorn')?.action, result.codes]).toEqual(['reuse', ['options-ignored']]);
    expect(result.manifest('DaemonSet', 'longhorn-prerequisites')).toBeUndefined();
    expect(fetch).not.toHaveBeenCalled();
  });

  test('a leftover class and CSI plugin are no equivalent', async () => {
    const cluster = new TestCluster([manager('1.12.1', 'longhorn-csi-plugin'), theirs[1]]);
    expect((await plan({}, cluster)).addon('longhorn')?.action).toBe('install');
  });
});

test('it cannot be dropped while a volume exists', async () => {
  const cluster = new TestCluster();
  (await plan({}, cluster)).apply();
  const volume = longhornObject('Volume', 'precious');
  const held = await testPlan(() => undefined, cluster.put(volume));
  expect(problem(held, 'addon-in-use').message).toContain('precious');
  expect(held.objects.filter(({ action }) => action === 'delete')).toEqual([]);
  const free = await testPlan(() => undefined, cluster.delete(volume));
  expect(free.object('DaemonSet', 'longhorn-manager')?.action).toBe('delete');
});

describe('its NetworkPolicies', () => {
  const rule = { from: [{ podSelector: {} }], ports: [{ protocol: 'TCP', port: 9503 }] };
  const policies = ['instance-manager', 'longhorn-recovery-backend'].map((name) => ({
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name, namespace: 'longhorn-system' },
    spec: { podSelector: {}, ingress: [rule] },
  }));
  const fetch = () => [longhornRelease(), ...policies.map((policy) => JSON.stringify(policy))].join('\n---\n');
  const rulesOf = async (name: string, ...live: any[]) => {
    const result = await testPlan((platform) => new Longhorn(platform, 'longhorn'), new TestCluster(live), { fetch });
    return (result.manifest('NetworkPolicy', name) as any).spec.ingress;
  };

  test("admit the nodes' iSCSI initiators, and nothing else is opened", async () => {
    expect(await rulesOf('instance-manager')).toEqual([rule, { ports: [{ protocol: 'TCP', port: 3260 }] }]);
    expect(await rulesOf('longhorn-recovery-backend')).toEqual([rule]);
  });

  test("admit Istio's tunnel from the same pods, in an ambient mesh", async () => {
    const ambient = namespace('longhorn-system', { 'istio.io/dataplane-mode': 'ambient' });
    expect(await rulesOf('longhorn-recovery-backend', ambient)).toEqual([
      { ...rule, ports: [...rule.ports, { protocol: 'TCP', port: 15008 }] },
    ]);
  });
});

test('Windows nodes are named, unless a selector or a taint keeps Longhorn off them', async () => {
  const windows = (spec = {}) =>
    new TestCluster([...nodes(3), node('win', { 'kubernetes.io/os': 'windows' }, '', spec)]);
  expect(problem(await plan({}, windows()), 'windows-nodes').message).toContain('win');
  expect((await plan({ nodeSelector: { 'kubernetes.io/os': 'linux' } }, windows())).codes).toEqual(['multipathd']);
  expect((await plan({}, windows({ taints: [{ key: 'os', effect: 'NoSchedule' }] }))).codes).toEqual(['multipathd']);
});
