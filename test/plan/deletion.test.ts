import { TestCluster, testPlan } from 'brownfield/testing';
import fc from 'fast-check';
import { clusterWithOurs, planObjects, platformOf } from '../support/declare';
import {
  claim,
  configMap,
  crdFor,
  deployment,
  manualClass,
  namespace,
  ownedBy,
  resourceOf,
  secret,
  service,
} from '../support/objects';

const STAYS = configMap('stays');
const put = (cluster: TestCluster, object: any) => cluster.put(object).get(object.kind, object.metadata.name);
const managedBy = (manager: string, fieldsV1: object = { 'f:spec': {} }) => ({
  managedFields: [{ manager, fieldsV1 }],
});

test('whatever the graph, an object is released if it owns data, and blocked if anything else would go with it', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(
        fc.record({
          make: fc.constantFrom(claim, secret, configMap, deployment),
          owners: fc.uniqueArray(fc.nat(11), { maxLength: 2 }),
        }),
        { maxLength: 9 },
      ),
      async (nodes) => {
        const roots = ['a', 'b', 'c'].map((name) => configMap(name));
        const cluster = await clusterWithOurs([STAYS, ...roots]);
        const all = [
          ...roots.map(({ metadata }) => cluster.get('ConfigMap', metadata.name)),
          ...nodes.map(({ make }, index) => put(cluster, make(`theirs-${index}`))),
        ];
        // An owner may come later, be the object itself, or be gone.
        const gone = configMap('gone', {}, { uid: 'gone' });
        nodes.forEach(({ owners }, index) => {
          const one: any = all[index + 3];
          cluster.put({
            ...one,
            metadata: { ...one.metadata, ...ownedBy(...owners.map((owner) => all[owner] ?? gone)) },
          });
        });

        const plan = await planObjects([STAYS], cluster);
        const exists = (owner: number) => owner < all.length;
        const collected = new Set([0, 1, 2]);
        for (const owner of collected)
          nodes.forEach(({ owners }, index) => {
            const isLastOwner = owners.includes(owner) && owners.filter(exists).every((one) => collected.has(one));
            if (isLastOwner) collected.add(index + 3);
          });
        roots.forEach(({ metadata }, root) => {
          const reached = new Set([root]);
          for (const owner of reached)
            nodes.forEach(({ owners }, index) => owners.includes(owner) && reached.add(index + 3));
          const mustNotBeLost = [...reached].some((index) => [claim, secret].includes(nodes[index - 3]?.make as any));
          const takesAlong = nodes.some(({ owners }, index) => owners.includes(root) && collected.has(index + 3));
          const otherwise = takesAlong ? 'blocked' : 'delete';
          expect(plan.object('ConfigMap', metadata.name)?.action).toBe(mustNotBeLost ? 'release' : otherwise);
        });
      },
    ),
    { seed: 12, numRuns: 150 },
  ));

test("a pod's scratch claim keeps nothing, and a namespace keeps its cluster-scoped owner", async () => {
  const cluster = await clusterWithOurs([STAYS, deployment('web'), manualClass('owner')]);
  const pod = put(cluster, {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'web-1', namespace: 'default', ...ownedBy(cluster.get('Deployment', 'web')) },
  });
  cluster.put(
    claim('web-1-scratch', ownedBy(pod)),
    namespace('made', undefined, ownedBy(cluster.get('StorageClass', 'owner'))),
  );
  const plan = await planObjects([STAYS], cluster);
  expect(plan.object('Deployment', 'web')?.action).toBe('delete');
  expect(plan.object('StorageClass', 'owner')?.reason).toContain('it owns Namespace made');
});

test('an output that Flux prunes is blocked until the object that must stay is protected', async () => {
  const cluster = await clusterWithOurs([STAYS, configMap('owner')]);
  const owner: any = cluster.get('ConfigMap', 'owner');
  const labels = { ...owner.metadata.labels, 'kustomize.toolkit.fluxcd.io/name': 'shop' };
  cluster.put({ ...owner, metadata: { ...owner.metadata, labels } }, claim('data', ownedBy(owner)));
  const [problem] = (await planObjects([STAYS], cluster)).problems;
  expect(problem).toMatchObject({
    code: 'would-be-pruned',
    remedy: expect.stringContaining('-n default ConfigMap/owner kustomize.toolkit.fluxcd.io/prune=disabled'),
  });

  const annotations = { ...owner.metadata.annotations, 'kustomize.toolkit.fluxcd.io/prune': 'disabled' };
  cluster.put({ ...owner, metadata: { ...owner.metadata, labels, annotations } });
  expect((await planObjects([STAYS], cluster)).object('ConfigMap', 'owner')?.action).toBe('release');
});

describe('a class', () => {
  const set = { ...deployment('my-db'), kind: 'StatefulSet' };
  test.each([
    ["someone's claim", claim('theirs', {}, 'fast'), 'blocked'],
    [
      'a claim that names it by annotation',
      { ...claim('old', { annotations: { 'volume.beta.kubernetes.io/storage-class': 'fast' } }), spec: {} },
      'blocked',
    ],
    ["a claim that someone's operator made", claim('theirs', managedBy('their-operator'), 'fast'), 'blocked'],
    ['the claim of our StatefulSet', claim('data-dir-my-db-0', {}, 'fast'), 'delete'],
    ['a claim that is being deleted', claim('theirs', { deletionTimestamp: '2026-01-01T00:00:00Z' }, 'fast'), 'delete'],
    ['a claim of another class', claim('theirs', {}, 'slow'), 'delete'],
  ])('with %s', async (_, user, action) => {
    const cluster = (await clusterWithOurs([STAYS, manualClass('fast'), set])).put(user);
    expect((await planObjects([STAYS], cluster)).object('StorageClass', 'fast')?.action).toBe(action);
  });
});

describe('a load balancer', () => {
  const controller = (name: string, ...args: string[]) =>
    deployment(name, { image: 'quay.io/metallb/controller:v0.16.1', args });
  const exposed = (spec: object = {}, ingress = [{ ip: '192.0.2.1' }]) => ({
    ...service('shop', { namespace: 'team' }, { type: 'LoadBalancer', ...spec }),
    status: { loadBalancer: { ingress } },
  });
  const [classless, classed] = [controller('lb'), controller('lb', '--lb-class=example.com/lan')];
  const ofClass = exposed({ loadBalancerClass: 'example.com/lan' });

  test.each([
    ["someone's Service", classless, [], exposed(), 'blocked'],
    ['a Service of its class', classed, [], ofClass, 'blocked'],
    ['a Service of another class', classless, [], ofClass, 'delete'],
    ['a Service that names no class, while it serves one', classed, [], exposed(), 'delete'],
    ['a Service that has no address', classless, [], exposed({}, []), 'delete'],
    ['a successor', classless, [controller('renamed')], exposed(), 'delete'],
    ['a successor of another class', classless, [controller('renamed', '--lb-class=other')], exposed(), 'blocked'],
    ['an image that is no load balancer', deployment('lb'), [], exposed(), 'delete'],
  ])('with %s', async (_, ours, after, theirs, action) => {
    const cluster = (await clusterWithOurs([STAYS, ours])).put(theirs);
    expect((await planObjects([STAYS, ...after], cluster)).object('Deployment', 'lb')?.action).toBe(action);
  });
});

test.each([
  ['metrics.k8s.io', undefined, 'blocked'],
  ['metrics.k8s.io', 'ContainerResource', 'blocked'],
  ['metrics.k8s.io', 'External', 'delete'],
  ['external.metrics.k8s.io', 'External', 'blocked'],
  ['custom.metrics.k8s.io', 'Pods', 'blocked'],
  ['custom.metrics.k8s.io', 'Resource', 'delete'],
])("the API %s, with someone's autoscaler on %s metrics: %s", async (group, type, action) => {
  const name = `v1beta1.${group}`;
  const spec = { group, version: 'v1beta1', groupPriorityMinimum: 100, versionPriority: 100 };
  const api = { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', metadata: { name }, spec };
  const cluster = (await clusterWithOurs([STAYS, api])).put({
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'shop', namespace: 'team' },
    spec: { metrics: type && [{ type }] },
  });
  expect((await planObjects([STAYS], cluster)).object('APIService', name)?.action).toBe(action);
});

describe('an operator', () => {
  const [crd, operator] = [crdFor('Queue'), deployment('operator')];
  const actionAfter = async (before: any, after: any, theirs: any, live: any[] = []) => {
    const cluster = new TestCluster(live);
    (await testPlan(platformOf({ base: { objects: [STAYS] }, ...before }), cluster)).apply();
    const plan = await testPlan(platformOf({ base: { objects: [STAYS] }, ...after }), cluster.put(theirs));
    return plan.object('Deployment', 'operator')?.action;
  };
  const whole = { queues: { objects: [crd, operator] } };
  const theirs = resourceOf('Queue', 'theirs');

  test.each([
    ['is dropped', whole, {}, 'blocked'],
    ['is dropped, and its CRD is not', whole, { queues: { objects: [crd] } }, 'blocked'],
    ['is renamed', whole, { queues: { objects: [crd, deployment('renamed')] } }, 'delete'],
    ['moves to another addon', whole, { other: { objects: [crd, deployment('renamed')] } }, 'delete'],
    [
      'is dropped with its addon of CRDs',
      { crds: { objects: [crd] }, queues: { objects: [operator], requires: ['crds'] } },
      {},
      'blocked',
    ],
    [
      'only used the kind',
      { queues: { objects: [crd, deployment('real')] }, app: { objects: [operator], requires: ['queues'] } },
      { queues: { objects: [crd, deployment('real')] } },
      'delete',
    ],
  ])("with others' resources, that %s", async (_, before, after, action) => {
    expect(await actionAfter(before, after, theirs)).toBe(action);
  });

  test('is held by the resources of a CRD that it reused', async () => {
    const kapps = crdFor('Queue');
    kapps.metadata.labels = { 'kapp.k14s.io/app': '1' };
    expect(await actionAfter(whole, {}, theirs, [kapps])).toBe('blocked');
  });

  test('is not held by what it made for itself', async () => {
    expect(await actionAfter(whole, {}, resourceOf('Queue', 'settings', managedBy('queue-operator')))).toBe('delete');
  });
});

test.each([
  ['two objects', 2, [configMap('other')], []],
  ['three objects', 3, [configMap('other')], ['mass-delete']],
  ['three objects, with one still declared', 4, [configMap('old-0')], []],
  ['three objects of an addon that yields nothing', 3, [], ['mass-delete']],
])('deleting %s', async (_, count, declared, codes) => {
  const cluster = await clusterWithOurs(Array.from({ length: count }, (__, index) => configMap(`old-${index}`)));
  expect((await planObjects(declared, cluster)).codes).toEqual(codes);
});

test("a controller's copy under a name that we list is neither written to nor deleted", async () => {
  const cluster = await clusterWithOurs([STAYS, configMap('mirrored')]);
  const { metadata }: any = cluster.get('ConfigMap', 'mirrored');
  const marks = managedBy('reflector', { 'f:metadata': { 'f:labels': { 'f:brownfield/platform': {} } } });
  cluster.put(configMap('mirrored', { key: 'theirs' }, { ...metadata, ...marks }));
  expect((await planObjects([STAYS, configMap('mirrored')], cluster)).codes).toEqual(['exists-and-differs']);
  expect((await planObjects([STAYS], cluster)).object('ConfigMap', 'mirrored')?.action).toBe('release');
});
