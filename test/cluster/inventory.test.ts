import * as fc from 'fast-check';
import { inventoryConfigMap, inventoryPatch, parseInventory } from '../../lib/cluster/inventory/format';
import { withAddonNames } from '../../lib/cluster/inventory/migrate';
import { EMPTY_INVENTORY, type Entry, type Inventory, recordOf } from '../../lib/model/inventory';
import { shareOf, without } from '../../lib/plan/inventory/share';

const PLATFORM = { name: 'shop', inventoryNamespace: 'kube-system' };
const entry = (fields: Partial<Entry>): Entry => ({
  addonId: 'manifests',
  addon: 'manifests',
  order: 0,
  origin: 'created',
  flags: [],
  ...fields,
});
const stored = (data: object): any => ({ ...inventoryConfigMap(PLATFORM, EMPTY_INVENTORY), data });
const text = (value: object) => JSON.stringify(value, null, 1);

const TIER = { namespace: 'a', key: 'tier' };
const FULL: Inventory = {
  objects: {
    'ConfigMap/a/named': entry({}),
    'ConfigMap/a/renamed': entry({ addon: 'web', order: -2 }),
    'ConfigMap/a/unnamed': entry({ unnamed: 'unknown' }),
    'ConfigMap/a/ports': entry({ addonId: 'proxy', isAddonReused: true, addon: 'proxy', flags: ['ours-until-edited'] }),
    'DaemonSet.apps/a/setup': entry({ nodeNeeds: ['package nfs-common'] }),
    'Namespace/a': entry({ addonId: 'helm:a/b', addon: 'b', origin: 'adopted', flags: ['retained', 'released'] }),
  },
  addons: {
    web: { links: { after: ['b'], serves: ['Rule.example.com'] }, reuses: ['ConfigMap/a/theirs'], labels: [TIER] },
    b: {
      summary: { isReused: true, equivalents: ['Deployment.apps/a/b'], reusedObjects: ['Namespace/a'] },
      labels: [TIER],
    },
  },
  shared: [{ addonId: 'manifests', heldBy: ['Volume.example.com'], parts: { database: ['Volume.example.com'] } }],
  labels: { a: { tier: 'web' } },
  created: { 'aws_iam_policy.csi': 'declared' },
  dependencies: [{ first: ['ConfigMap/a/named'], next: ['ConfigMap/a/renamed'] }],
  imported: { 'aws_iam_role.csi': { addonId: 'ebs-csi', isAddonReused: true } },
};

test('an inventory survives a round trip, and its text does not depend on the order of its entries', () => {
  const written = inventoryConfigMap(PLATFORM, FULL);
  expect(parseInventory(written)).toEqual(FULL);
  const objects = Object.fromEntries(Object.entries(FULL.objects).reverse());
  expect(inventoryConfigMap(PLATFORM, { ...FULL, objects })).toEqual(written);
});

test('the stored form is permanent, to the order of its keys', () => {
  const data = {
    addons: text({
      'helm:a/b as b': { group: 'helm:a/b', addon: 'b' },
      'manifests (unnamed)': { group: 'manifests' },
      'manifests as web': { group: 'manifests', addon: 'web' },
      'proxy (reused) as proxy': { group: 'proxy (reused)', addon: 'proxy' },
    }),
    created: text({ 'aws_iam_policy.csi': 'declared' }),
    dependencies: expect.stringMatching(/^\w{10}>\w{10}$/),
    heldBy: text({ manifests: ['Volume.example.com'] }),
    imported: text({ 'aws_iam_role.csi': 'ebs-csi (reused)' }),
    labelledBy: text({ a: { tier: ['b', 'web'] } }),
    labels: text({ a: { tier: 'web' } }),
    links: text({ web: { after: ['b'], serves: ['Rule.example.com'] } }),
    nodeNeeds: text({ 'DaemonSet.apps/a/setup': ['package nfs-common'] }),
    objects: text({
      'helm:a/b as b': { 'Namespace/a': 'adopted retained released' },
      manifests: { 'ConfigMap/a/named': 'created', 'DaemonSet.apps/a/setup': 'created' },
      'manifests (unnamed)': { 'ConfigMap/a/unnamed': 'created' },
      'manifests as web': { 'ConfigMap/a/renamed': 'created order=-2' },
      'proxy (reused) as proxy': { 'ConfigMap/a/ports': 'created yielding' },
    }),
    parts: text({ manifests: { database: ['Volume.example.com'] } }),
    reuses: text({ web: ['ConfigMap/a/theirs'] }),
    summaries: text({ b: { equivalents: ['Deployment.apps/a/b'], isReused: true, reusedObjects: ['Namespace/a'] } }),
    version: '2',
  };
  expect(Object.entries(inventoryConfigMap(PLATFORM, FULL).data as object)).toEqual(Object.entries(data));
});

test('an addon, a namespace or a label may have any name', () => {
  const names = fc.constantFrom('constructor', '__proto__', 'toString', '123', 'a');
  fc.assert(
    fc.property(names, names, names, names, (addon, namespace, key, other) => {
      const record = { reuses: ['ConfigMap/a/theirs'], labels: [{ namespace, key }] };
      const written = inventoryConfigMap(PLATFORM, {
        ...EMPTY_INVENTORY,
        objects: { 'ConfigMap/a/one': entry({ addonId: addon, addon }) },
        addons: { [addon]: record },
        labels: { [namespace]: { [key]: 'x' } },
      });
      const read = JSON.parse(JSON.stringify(parseInventory(written)));
      expect(inventoryConfigMap(PLATFORM, read)).toEqual(written);
      expect(recordOf(read, other)).toEqual(other === addon ? record : {});
      const share = shareOf([addon], read, 'shop', undefined, []);
      expect(without(share, new Set(share.keys), [])).toEqual(EMPTY_INVENTORY);
    }),
  );
});

test('forgetting an addon keeps the labels that others asked for, and passes its providers on', () => {
  const inventory: Inventory = {
    ...EMPTY_INVENTORY,
    objects: Object.fromEntries(['a', 'b', 'c'].map((addon) => [`ConfigMap/n/${addon}`, entry({ addon })])),
    addons: {
      b: { links: { after: ['a'], serves: [] }, labels: [TIER, { namespace: 'a', key: 'own' }] },
      c: { links: { after: ['b'], serves: [] }, labels: [TIER] },
    },
    labels: { a: { tier: 'web', own: 'b' } },
  };
  const share = shareOf(['b'], inventory, 'shop', undefined, []);
  expect(without(share, new Set(share.keys), [])).toEqual({
    ...EMPTY_INVENTORY,
    objects: { 'ConfigMap/n/a': entry({ addon: 'a' }), 'ConfigMap/n/c': entry({ addon: 'c' }) },
    addons: { c: { links: { after: ['a'], serves: [] }, labels: [TIER] } },
    labels: { a: { tier: 'web' } },
  });
});

describe('version 1', () => {
  const dataOf = (objects: object) => ({ objects: text(objects), labels: '{}', heldBy: '{}', imported: '{}' });

  test('is read without names, and patched as version 1', () => {
    const data = dataOf({ manifests: { 'Namespace/a': 'adopted retained' } });
    const first = stored({ ...data, version: '1' });
    const inventory = parseInventory(first);
    expect(inventory.objects).toEqual({
      'Namespace/a': entry({ unnamed: 'unknown', origin: 'adopted', flags: ['retained'] }),
    });
    expect(inventoryPatch(inventory, first)).toEqual(data);
  });

  const WIKI = { name: 'wiki', addonId: 'helm:a/b' };
  test.each([
    ['helm:a/b', [WIKI], 'wiki', 'inferred'],
    ['helm:a/b', [WIKI, { ...WIKI, name: 'other' }], 'helm:a/b', 'unknown'],
    ['helm:a/b', [], 'helm:a/b', 'inferred'],
    ['proxy (reused)', [], 'proxy', 'inferred'],
    ['(platform)', [], 'shop', 'inferred'],
    ['manifests', [{ name: 'app', addonId: 'manifests' }], 'manifests', 'unknown'],
    ['manifests', undefined, 'manifests', 'unknown'],
  ])('names the objects of %s, with the addons %j, as of %s (%s)', (group, addons, addon, unnamed) => {
    const read = parseInventory(stored({ ...dataOf({ [group]: { 'ConfigMap/a/b': 'created' } }), version: '1' }));
    const migrated = withAddonNames(read, 'shop', addons);
    expect(migrated.objects['ConfigMap/a/b']).toMatchObject({ addon, unnamed });
    expect(inventoryConfigMap(PLATFORM, migrated)).toEqual(inventoryConfigMap(PLATFORM, read));
  });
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
