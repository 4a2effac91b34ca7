import fc from 'fast-check';
import { EMPTY_INVENTORY, type Entry, FLAGS, isManaged } from '../../lib/model/inventory';
import { addonsIn, mayBeGone } from '../../lib/status/listed';
import { troubleWith } from '../../lib/status/object-health';
import { whyStopped } from '../../lib/status/scaled-to-zero';
import { versionsOf } from '../../lib/status/versions';
import { configMap, deployment, namespace, widgetCrd } from '../support/objects';

const entry = (given: Partial<Entry>): Entry => ({
  addonId: 'a',
  addon: 'a',
  order: 0,
  origin: 'created',
  flags: [],
  ...given,
});
const labelled = (chart: string, version: string) => ({
  labels: { 'helm.sh/chart': chart, 'app.kubernetes.io/version': version },
});

test.each([
  ['the tag of its image', [deployment('web', { image: 'example.com:5000/shop:2.1' })], { version: '2.1' }],
  ["a tool's image by name", [deployment('web', { image: 'alpine:3.22' })], { version: 'alpine:3.22' }],
  ['nothing for a digest', [deployment('web', { image: 'shop@sha256:00' })], {}],
  ['no chart whose label lacks a version', [deployment('web', {}, labelled('shop', 'dev'))], { version: 'dev' }],
  [
    'a bundle of CRDs',
    [widgetCrd(undefined, { annotations: { 'example.com/bundle-version': 'v1.4.0' } })],
    { version: 'v1.4.0' },
  ],
  [
    'the chart, and not its larger subchart',
    [
      deployment('shop-db', {}, labelled('shop-db-9.0.0', '17')),
      configMap('shop-db', {}, labelled('shop-db-9.0.0', '17')),
      deployment('shop-web', {}, labelled('shop-1.3.0', '2.4.0')),
    ],
    { version: '2.4.0', chart: 'shop-1.3.0' },
  ],
])('the version is %s', (_, objects, expected) => {
  expect(versionsOf('shop', objects)).toEqual(expected);
});

test('every managed entry is checked under exactly one addon, and no other entry is', () => {
  const entries = fc.record({
    addonId: fc.constantFrom('a', 'helm:x/y', '(platform)'),
    isAddonReused: fc.boolean(),
    addon: fc.constantFrom('a', 'b', 'constructor'),
    unnamed: fc.constantFrom(undefined, 'unknown' as const),
    flags: fc.subarray([...FLAGS]),
  });
  fc.assert(
    fc.property(fc.array(entries), (all) => {
      const objects = Object.fromEntries(all.map((one, index) => [`ConfigMap/n/${index}`, entry(one)]));
      const checked = addonsIn({ ...EMPTY_INVENTORY, objects }, 'p').flatMap(({ managed }) => managed);
      expect(checked.sort()).toEqual(
        Object.entries(objects)
          .flatMap(([key, one]) => (isManaged(one) ? key : []))
          .sort(),
      );
    }),
  );
});

test('an inventory without summaries still tells of a reused addon that added something', () => {
  const objects = Object.fromEntries([
    ['ConfigMap/n/ports', entry({ addonId: 'proxy', isAddonReused: true, unnamed: 'unknown' })],
  ]);
  expect(addonsIn({ ...EMPTY_INVENTORY, objects }, 'p')).toMatchObject([{ name: 'proxy', isReused: true }]);
});

test("only a hook's Job or Pod may be gone", () => {
  const objects = Object.fromEntries([
    ['Job.batch/n/hook', entry({ addon: 'a', order: -1 })],
    ['Job.batch/n/plain', entry({ addon: 'a' })],
    ['Secret/n/hook', entry({ addon: 'a', order: -1 })],
  ]);
  expect(Object.keys(objects).filter((key) => mayBeGone(key, { ...EMPTY_INVENTORY, objects }))).toEqual([
    'Job.batch/n/hook',
  ]);
});

describe('beyond what apply waits for', () => {
  const metadata = { name: 'x', namespace: 'n', generation: 1 };
  const manual = (readyReplicas: number) => ({
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata,
    spec: { replicas: 2, updateStrategy: { type: 'OnDelete' } },
    status: { observedGeneration: 1, replicas: 2, readyReplicas },
  });
  const claim = (storageClassName: string, annotations = {}) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { ...metadata, annotations },
    spec: { storageClassName },
    status: { phase: 'Pending' },
  });
  const unavailable = { conditions: [{ type: 'Available', status: 'False', reason: 'MissingEndpoints' }] };

  test.each([
    [manual(1), '1 of 2 ready'],
    [manual(2), undefined],
    [claim('WaitForFirstConsumer'), undefined],
    [claim('WaitForFirstConsumer', { 'volume.kubernetes.io/selected-node': 'a' }), 'not bound'],
    [claim('Immediate'), 'not bound'],
    [namespace('x', {}, { deletionTimestamp: '2026-01-01T00:00:00Z' }), 'being deleted'],
    [
      { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', metadata, status: unavailable },
      'Available=False (MissingEndpoints)',
    ],
  ])('case %#', async (object, message) => {
    const live: any = { list: async ({ name }) => ({ resources: [{ volumeBindingMode: name }] }) };
    const api: any = { request: async () => ({ items: [] }) };
    expect((await troubleWith(object, false, live, api))?.message).toBe(message);
  });
});

describe('a workload of ours with no replicas', () => {
  const entryOf = (manager: string, field: string) => ({ manager, fieldsV1: { 'f:spec': { [`f:${field}`]: {} } } });
  const autoscaler = (name: string, minReplicas: number, ownerReferences: object[] = []) => ({
    metadata: { ownerReferences },
    spec: { minReplicas, scaleTargetRef: { kind: 'Deployment', name } },
  });
  const stopped = 'scaled to zero since it was applied';

  test.each([
    ['brownfield-p', [], undefined],
    ['kube-downscaler', [], undefined],
    ['kubectl-edit', [], 'scaled to zero by kubectl-edit'],
    [undefined, [], stopped],
    [undefined, [autoscaler('app', 1), autoscaler('other', 0)], stopped],
    [undefined, [autoscaler('app', 0)], undefined],
    [undefined, [autoscaler('app', 1, [{ kind: 'ScaledObject' }])], undefined],
  ])('set by %s, case %#', async (manager, resources, message) => {
    const managedFields = [entryOf('brownfield-p', 'template'), ...(manager ? [entryOf(manager, 'replicas')] : [])];
    const live: any = { list: async () => ({ resources }) };
    expect(await whyStopped(deployment('app', {}, { managedFields }), 'p', live)).toBe(message);
  });
});
