import { inventoryConfigMap, inventoryPatch, parseInventory } from '../../lib/cluster/inventory/format';
import { EMPTY_INVENTORY, type Entry, type Inventory } from '../../lib/model/inventory';

const PLATFORM = { name: 'shop', inventoryNamespace: 'kube-system' };
const entry = (fields: Partial<Entry>): Entry => ({
  addonId: 'manifests',
  order: 0,
  origin: 'created',
  flags: [],
  ...fields,
});
const stored = (data: object): any => ({ ...inventoryConfigMap(PLATFORM, EMPTY_INVENTORY), data });

const FULL: Inventory = {
  objects: Object.fromEntries([
    ['ConfigMap/a/named', entry({ addon: 'manifests' })],
    ['ConfigMap/a/renamed', entry({ addon: 'web', order: -2 })],
    ['ConfigMap/a/unnamed', entry({})],
    ['Namespace/a', entry({ addonId: 'helm:a/b', addon: 'b', origin: 'adopted', flags: ['retained', 'released'] })],
  ]),
  links: Object.fromEntries([['web', { after: ['b'], serves: ['Rule.example.com'] }]]),
  labels: Object.fromEntries([['a', { tier: 'web' }]]),
  labelledBy: Object.fromEntries([['a', { tier: ['b', 'web'] }]]),
  parts: Object.fromEntries([['manifests', { database: ['Volume.example.com'] }]]),
  heldBy: Object.fromEntries([['manifests', ['Volume.example.com']]]),
  created: Object.fromEntries([['aws_iam_policy.csi', 'declared']]),
  dependencies: [{ first: ['ConfigMap/a/named'], next: ['ConfigMap/a/renamed'] }],
  reuses: Object.fromEntries([['web', ['ConfigMap/a/theirs']]]),
  summaries: Object.fromEntries([
    ['b', { isReused: true, equivalents: ['Deployment.apps/a/b'], reusedObjects: ['Namespace/a'] }],
  ]),
  nodeNeeds: Object.fromEntries([['DaemonSet.apps/a/setup', ['package nfs-common']]]),
  imported: Object.fromEntries([['aws_iam_role.csi', 'ebs-csi']]),
};

test('an inventory survives a round trip, and its text does not depend on the order of its entries', () => {
  const written = inventoryConfigMap(PLATFORM, FULL);
  expect(parseInventory(written)).toEqual(FULL);
  expect(
    inventoryConfigMap(PLATFORM, { ...FULL, objects: Object.fromEntries(Object.entries(FULL.objects).reverse()) }),
  ).toEqual(written);
});

test('version 1 is read without names, and patched as version 1', () => {
  const objects = JSON.stringify({ manifests: { 'Namespace/a': 'adopted retained' } }, null, 1);
  const data = { objects, labels: '{}', heldBy: '{}', imported: '{}' };
  const first = stored({ ...data, version: '1' });
  const inventory = parseInventory(first);
  expect(Object.entries(inventory.objects)).toEqual([
    ['Namespace/a', entry({ origin: 'adopted', flags: ['retained'] })],
  ]);
  expect(inventoryPatch(PLATFORM, inventory, first)).toEqual(data);
});

test.each([
  ['version', 'x'],
  ['objects', '{"a": {'],
  ['objects', '{"a": {"Namespace/a": "stolen"}}'],
  ['objects', '{"a": {"Namespace/a": "created order="}}'],
  ['objects', '{"a": {"Namespace/a": "created order=x"}}'],
  ['addons', '{"a": {}}'],
  ['links', '{"a": {"after": "b"}}'],
  ['labels', '[]'],
  ['labelledBy', '{"a": {"tier": "web"}}'],
  ['parts', undefined],
  ['heldBy', '{"a": [1]}'],
  ['imported', '{"a": 1}'],
])('a corrupt data.%s is named: %s', (field, text) => {
  const { data }: any = inventoryConfigMap(PLATFORM, FULL);
  expect(() => parseInventory(stored({ ...data, [field]: text }))).toThrow(`unreadable at data.${field}`);
});

test('a later version asks for an upgrade', () => {
  expect(() => parseInventory(stored({ version: '3' }))).toThrow('has version 3');
});
