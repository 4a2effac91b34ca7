import { plan, Platform } from 'brownfield';
import { defineAddon, z } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import { parseInventory } from '../../lib/cluster/inventory/format';
import { appliedAs } from '../../lib/model/plan';
import { planOnCluster } from '../../lib/render/on-cluster';
import { configMap, helmMarks, helmRelease } from '../support/objects';

const Maps = defineAddon({
  contract: 1,
  name: 'maps',
  description: 'For tests.',
  options: z.object({
    maps: z.array(z.string()),
    labels: z.record(z.string(), z.string()).optional(),
    broken: z.boolean().optional(),
  }),
  render(context) {
    const { maps, labels, broken } = context.options;
    if (broken) context.block('broken', 'It is broken.', 'Fix it.');
    if (labels) context.namespace('default', labels);
    context.add(maps.map((name) => configMap(name)));
  },
});

function platformOf(addons: Record<string, any>) {
  const platform = new Platform('test');
  for (const [name, props] of Object.entries(addons)) new Maps(platform, name, props);
  return platform;
}

async function installed(addons: Record<string, any>) {
  const cluster = new TestCluster();
  (await testPlan(platformOf(addons), cluster)).apply();
  return cluster;
}

async function only(chosen: string, addons: Record<string, any>, cluster: TestCluster) {
  const options = { cluster: cluster.snapshot(), addons: [chosen] };
  const report = await plan(platformOf(addons), options);
  const { inventory } = (await planOnCluster(platformOf(addons), options, appliedAs('yaml', [chosen]))).plan;
  return {
    actions: report.objects
      .filter(({ name }) => name !== 'brownfield-test')
      .map(({ action, name }) => `${action} ${name}`)
      .sort(),
    codes: report.problems.map(({ code }) => code),
    listed: Object.entries(inventory.objects)
      .filter(([, { flags }]) => !flags.includes('deleted'))
      .map(([key, { addon }]) => `${addon}: ${key.split('/').at(-1)}`)
      .sort(),
    labels: inventory.labels.default,
  };
}

const BOTH = { a: { maps: ['a1', 'a2'] }, b: { maps: ['b1', 'b2'] } };

test('other addons are neither written nor pruned, and keep their entries', async () => {
  expect(
    await only('a', { a: { maps: ['a1', 'a3'] }, b: { maps: ['b1', 'b3'] } }, await installed(BOTH)),
  ).toMatchObject({
    actions: ['create a3', 'delete a2', 'unchanged a1'],
    listed: ['a: a1', 'a: a3', 'b: b1', 'b: b2'],
  });
});

test('an object that moved goes with its new addon', async () => {
  const [cluster, moved] = [await installed(BOTH), { a: { maps: ['a1'] }, b: { maps: ['a2', 'b1', 'b2'] } }];
  expect(await only('a', moved, cluster)).toMatchObject({
    actions: ['unchanged a1'],
    listed: expect.arrayContaining(['a: a2']),
  });
  expect((await only('b', moved, cluster)).listed).toContain('b: a2');
});

test('a dropped addon is pruned by its name, a renamed one by its new name, and a typo is refused', async () => {
  const cluster = await installed(BOTH);
  expect((await only('b', {}, cluster)).actions).toEqual(['delete b1', 'delete b2']);
  expect((await only('new', { new: { maps: ['a1'] } }, cluster)).actions).toEqual(['delete a2', 'unchanged a1']);
  await expect(only('bb', BOTH, cluster)).rejects.toThrow('has no addon bb');
});

test('on a shared namespace, only the labels of the chosen addon change', async () => {
  const a = { maps: ['a1'], labels: { a: '1' } };
  const cluster = await installed({ a, b: { maps: [], labels: { b: '1' } } });
  const changed = { ...a, labels: { c: '1' } };
  expect((await only('a', { a: changed }, cluster)).labels).toEqual({ b: '1', c: '1' });
  expect((await only('a', { a, b: { maps: [], labels: { b: '2', d: '1' } } }, cluster)).labels).toEqual({
    a: '1',
    b: '1',
  });
  expect((await only('b', { a }, cluster)).labels).toEqual({ a: '1' });
});

test('a provider must be installed, and is not removed from under what requires it', async () => {
  const linked = { a: { maps: ['a1'], provides: ['db'] }, b: { maps: ['b1'], requires: ['db'] } };
  expect((await only('b', linked, new TestCluster())).codes).toEqual(['missing-capability']);
  const cluster = await installed(linked);
  expect((await only('b', linked, cluster)).codes).toEqual([]);
  expect((await only('a', { b: linked.b }, cluster)).codes).toEqual(['missing-capability']);
  expect((await only('b', linked, cluster.delete(configMap('a1')))).codes).toEqual(['missing-capability']);
});

test("another addon's blocked object or problem neither blocks nor stops pruning", async () => {
  const cluster = (await installed(BOTH)).put(helmRelease(), configMap('theirs', { other: 'x' }, helmMarks()));
  const addons = { a: { maps: ['a1'] }, b: { maps: ['theirs'], broken: true, onExisting: 'fail' } };
  expect((await only('b', addons, cluster)).actions).toContain('blocked theirs');
  expect(await only('a', addons, cluster)).toMatchObject({
    codes: [],
    actions: ['delete a2', 'unchanged a1'],
    listed: ['a: a1', 'b: b1', 'b: b2'],
  });
});

test('with a version 1 inventory, what may be of another addon of the group is left', async () => {
  const cluster = await installed(BOTH);
  const stored: any = cluster.get('ConfigMap', 'brownfield-test');
  const maps = Object.fromEntries(Object.keys(parseInventory(stored).objects).map((key) => [key, 'created']));
  cluster.put({ ...stored, data: { ...stored.data, version: '1', objects: JSON.stringify({ maps }) } });
  expect((await only('maps', { maps: BOTH.a }, cluster)).actions).toEqual(['unchanged a1', 'unchanged a2']);
});
