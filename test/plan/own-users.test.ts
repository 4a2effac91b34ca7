import { TestCluster, testPlan } from 'brownfield/testing';
import { platformOf, type TestAddon } from '../support/declare';
import {
  claim,
  configMap,
  crdFor,
  deployment,
  ingressClass,
  manualClass,
  resourceOf,
  secret,
} from '../support/objects';

const ingress = (ingressClassName?: string) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  metadata: { name: 'web', namespace: 'default' },
  spec: { ingressClassName, defaultBackend: { resource: { kind: 'Bucket', name: 'web' } } },
});
const controller = (name: string) => ({ objects: [ingressClass(name, 'example.com/own', true)] });

async function planAfter(before: Record<string, TestAddon>, after: Record<string, TestAddon>) {
  const cluster = new TestCluster();
  (await testPlan(platformOf(before), cluster)).apply();
  return testPlan(platformOf(after), cluster);
}

test.each<[string, TestAddon, any]>([
  ['an ingress controller', controller('edge'), ingress('edge')],
  ['the default ingress controller', controller('edge'), ingress()],
  ['a storage class', { objects: [manualClass('fast')] }, claim('data', {}, 'fast')],
  ['an operator', { objects: [crdFor('Queue'), deployment('operator')] }, resourceOf('Queue', 'orders')],
])('%s is not dropped from under an object that we go on declaring', async (_, provider, user) => {
  const kept = { objects: [configMap('kept')] };
  const before = { provider, kept, app: { objects: [user] } };
  const { problems } = await planAfter(before, { kept, app: before.app });
  expect(problems.find(({ code }) => code === 'in-use')?.message).toContain(
    `${user.kind} default/${user.metadata.name}`,
  );
  expect((await planAfter(before, { kept })).codes).not.toContain('in-use');
});

test.each([
  ['names the new class', 'old', 'new'],
  ['follows the new default', undefined, undefined],
])('one apply replaces an ingress controller, if our Ingress %s', async (_, before, after) => {
  const plan = await planAfter(
    { old: controller('old'), app: { objects: [ingress(before)] } },
    { new: controller('new'), app: { objects: [ingress(after)] } },
  );
  expect(plan.object('IngressClass', 'old')?.action).toBe('delete');
});

test.each([
  [secret('key'), { envFrom: [{ secretRef: { name: 'key' } }] }],
  [configMap('key'), { env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'key', key: 'key' } } }] }],
])('what is no longer declared stays while a workload of ours names it: %#', async (used, container) => {
  const actionAfter = async (before: object, after: object) => {
    const plan = await planAfter(
      { app: { objects: [used, deployment('web', before)] } },
      { app: { objects: [deployment('web', after)] } },
    );
    return plan.object(used.kind, 'key')?.action;
  };
  expect(await actionAfter(container, container)).toBe('release');
  expect(await actionAfter({}, container)).toBe('release');
  expect(await actionAfter(container, {})).toBe('delete');
});

describe("dropping a controller's workload, while its class stays", () => {
  const running = (name: string, image: string, args?: string[]) => deployment(name, { image, args });
  const fast = { ...manualClass('fast'), provisioner: 'disk.example.com' };
  const driver = { apiVersion: 'storage.k8s.io/v1', kind: 'CSIDriver', metadata: { name: 'disk.example.com' } };
  const gatewayApi = (kind: string, metadata: object, spec: object) => ({
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind,
    metadata,
    spec,
  });
  const gatewayCrd = (kind: string, plural: string, scope: string) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.gateway.networking.k8s.io` },
    spec: {
      group: 'gateway.networking.k8s.io',
      names: { kind, plural },
      scope,
      versions: [{ name: 'v1', served: true, storage: true }],
    },
  });
  const CRDS = [
    gatewayCrd('GatewayClass', 'gatewayclasses', 'Cluster'),
    gatewayCrd('Gateway', 'gateways', 'Namespaced'),
  ];
  const own = ingressClass('edge', 'example.com/own');

  describe.each<[string, object[], any, any]>([
    [
      'a known image',
      [ingressClass('edge', 'k8s.io/ingress-nginx')],
      running('a', 'ingress-nginx/controller:1'),
      ingress('edge'),
    ],
    [
      'an argument',
      [own, deployment('ingress-ui')],
      running('a', 'proxy:1', ['--class=example.com/own']),
      ingress('edge'),
    ],
    ['its addon alone', [own], deployment('a'), ingress()],
    ['a CSI driver', [fast, driver, deployment('ui')], running('a', 'csi-provisioner:1'), claim('web', {}, 'fast')],
    [
      'a Gateway controller',
      [gatewayApi('GatewayClass', { name: 'edge' }, { controllerName: 'example.com/own' })],
      deployment('a'),
      gatewayApi('Gateway', { name: 'web', namespace: 'default' }, { gatewayClassName: 'edge' }),
    ],
  ])('%s', (_, rest, workload, user) => {
    const backend = running('default-backend', 'ingress-nginx/errors:1');
    const planWith = async (workloads: object[], users: 'ours' | 'theirs' | 'none') => {
      const cluster = new TestCluster([...CRDS, ...(users === 'theirs' ? [user] : [])]);
      const platform = (objects: object[]) =>
        platformOf({ edge: { objects: [...rest, ...objects] }, app: { objects: users === 'ours' ? [user] : [] } });
      (await testPlan(platform([workload, backend]), cluster)).apply();
      return testPlan(platform(workloads), cluster);
    };

    test.each(['ours', 'theirs'] as const)('is blocked by a user that is %s', async (users) => {
      const { problems } = await planWith([backend], users);
      expect(problems.find(({ code }) => code === 'in-use')?.message).toContain(`${user.kind} default/web`);
    });

    test('goes ahead with no user, with a successor, and for a side workload', async () => {
      const renamed = { ...workload, metadata: { ...workload.metadata, name: 'b' } };
      expect((await planWith([backend], 'none')).object('Deployment', 'a')?.action).toBe('delete');
      expect((await planWith([renamed, backend], 'theirs')).object('Deployment', 'a')?.action).toBe('delete');
      expect((await planWith([workload], 'ours')).object('Deployment', 'default-backend')?.action).toBe('delete');
    });
  });

  test('an app that only stands beside a StorageClass is no driver', async () => {
    const objects = [fast, claim('data', {}, 'fast')];
    const plan = await planAfter({ app: { objects: [...objects, deployment('web')] } }, { app: { objects } });
    expect(plan.object('Deployment', 'web')?.action).toBe('delete');
  });
});
