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
