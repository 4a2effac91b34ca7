import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Helm, loadConfig, Platform } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { newId } from '../../lib/commands/new-platform';
import { loadFleet } from '../../lib/config/load';
import { withId } from '../../lib/config/edit/config-text';
import { parseYaml } from '../../lib/kubernetes/yaml/read';
import { homeOf } from '../../lib/render/config-home';
import { cli } from '../support/cli';
import { Objects } from '../support/declare';
import { configMap, deployment, helmRelease, namespace, secret } from '../support/objects';
import { readFiles, scratch } from '../support/scratch';

type Addons = Record<string, object[]>;

/** An addon named "ingress" provides that capability, as one that any team may declare. */
function config(id: string | undefined, addons: Addons, disabled: string[] = []) {
  const platform = new Platform('k8s', { id });
  for (const [name, objects] of Object.entries(addons))
    new Objects(platform, name, { objects, provides: name === 'ingress' ? [name] : [] });
  for (const name of disabled) new Objects(platform, name, { objects: [], enabled: false });
  return platform;
}

async function applied(platform: Platform, cluster = new TestCluster([namespace('other')])) {
  const plan = await testPlan(platform, cluster);
  expect(plan.codes).toEqual([]);
  plan.apply();
  return cluster;
}

const maps = (prefix: string, count = 1, metadata = {}) =>
  Array.from({ length: count }, (_, index) => configMap(`${prefix}-${index}`, undefined, metadata));
const inventoryOf = (cluster: TestCluster): any => cluster.get('ConfigMap', 'brownfield-k8s')?.data;
const SHARED = { namespaces: [namespace('apps')] };
const INGRESS = { ingress: maps('controller') };

describe("a second team's config is blocked", () => {
  const ids = [
    [undefined, undefined],
    [undefined, 'b'],
    ['a', undefined],
    ['a', 'b'],
    ['a', 'a'],
  ];
  const shapes: [string, Addons, Addons][] = [
    ['one object each', { shop: maps('shop') }, { blog: maps('blog') }],
    ['a shared namespace', { ...SHARED, shop: maps('shop', 2) }, { ...SHARED, blog: maps('blog') }],
    [
      'the same addon name and namespace',
      { app: [namespace('apps'), ...maps('a', 3)] },
      { app: [namespace('apps'), ...maps('b')] },
    ],
    ['only a namespace of its own', { shop: maps('shop') }, SHARED],
  ];
  describe.each(ids)('with the ids %s and %s', (first, second) => {
    test.each(shapes)('and %s', async (_, ours, theirs) => {
      const plan = await testPlan(config(second, theirs), await applied(config(first, ours)));
      const code = first === undefined || first === second ? 'mass-delete' : second ? 'other-id' : 'missing-id';
      expect(plan.codes).toEqual([code]);
      expect(plan.objects.filter(({ action }) => action === 'delete')).toEqual([]);
    });
  });

  test.each<[string, string | undefined, Addons, Addons]>([
    ['both want an ingress controller', undefined, { ...INGRESS, shop: maps('a') }, { ...INGRESS, blog: maps('b') }],
    ['its addon has the same name', undefined, { app: maps('a') }, { app: maps('b', 1, { namespace: 'other' }) }],
    ['it would set its id', 'b', { app: maps('a') }, { app: maps('b') }],
    ['it has an id and no addons', 'b', { app: maps('a') }, {}],
  ])('where the first has no id, and %s', async (_, id, ours, theirs) => {
    expect((await testPlan(config(id, theirs), await applied(config(undefined, ours)))).codes).toEqual(['mass-delete']);
  });
});

test("so is a second team's config that only reuses a release", async () => {
  const cluster = await applied(config(undefined, { shop: maps('shop') }), new TestCluster([helmRelease('blog')]));
  const second = config(undefined, {});
  new Helm(second, 'blog', { chart: './blog' });
  expect((await testPlan(second, cluster)).codes).toContain('mass-delete');
});

describe.each([undefined, 'a'])('with the id %s, no flag is needed', (id) => {
  test.each<[string, Addons, Addons, string[]?]>([
    ['to rename the only object', { app: maps('old') }, { app: maps('new') }],
    ['to drop the only app', { ...SHARED, app: maps('a', 5) }, SHARED],
    ['to swap one app of two', { kept: maps('kept'), old: maps('old', 5) }, { kept: maps('kept'), new: maps('new') }],
    ['to swap the only app, saying so', { old: maps('old', 5) }, { new: maps('new') }, ['old']],
    ['to add the first app', SHARED, { app: maps('a') }],
    ['to add the first app to an ingress controller', INGRESS, { ...INGRESS, app: maps('a') }],
    ['to move the only controller', INGRESS, { ingress: maps('controller', 1, { namespace: 'other' }) }],
    ['to remove everything', { app: maps('a', 5) }, {}],
  ])('%s', async (...[, before, after, disabled]) => {
    await applied(config(id, after, disabled), await applied(config(id, before)));
  });
});

describe('where the inventory has no id, and both configs have one addon in common', () => {
  const common = maps('common');
  const recordedAt = async (folder: string | undefined, shop: object[]) => {
    const cluster = await applied(config(undefined, { common, shop }));
    const inventory: any = cluster.get('ConfigMap', 'brownfield-k8s');
    if (folder) cluster.put({ ...inventory, data: { ...inventory.data, home: homeOf(folder) } });
    return cluster;
  };

  test.each([undefined, 'b'])('a config from elsewhere with the id %s replaces nothing', async (id) => {
    const cluster = await recordedAt(scratch(), maps('shop'));
    for (const name of ['blog', 'shop'])
      expect((await testPlan(config(id, { common, [name]: maps('blog') }), cluster)).codes).toEqual(['mass-delete']);
    await applied(config(id, { common, blog: maps('blog') }, ['shop']), cluster);
  });

  test.each([undefined, 'b'])('the same config with the id %s swaps an app', async (id) => {
    await applied(config(id, { common, blog: maps('blog') }), await recordedAt('.', maps('shop')));
  });

  test.each([deployment('shop'), secret('shop')])('with no record, a $kind is not lost to a swap', async (object) => {
    const cluster = await recordedAt(undefined, [object]);
    expect((await testPlan(config(undefined, { common, blog: maps('blog') }), cluster)).codes).toEqual(['mass-delete']);
    await applied(config(undefined, { common, shop: [deployment('renamed')] }), cluster);
  });
});

test('a config has one home in each clone of its repository, however that is reached', () => {
  const home = (remote: string, folder = 'k8s') => {
    const cwd = scratch({ [`${folder}/brownfield.yaml`]: '' });
    execFileSync('git', ['init', '-q'], { cwd });
    execFileSync('git', ['remote', 'add', 'origin', remote], { cwd });
    return homeOf(join(cwd, folder));
  };
  const shop = home('https://example.com/team/shop');
  for (const remote of [
    'git@example.com:team/shop.git',
    'ssh://git@example.com:22/team/shop.git/',
    'https://ci:x@example.com/Team/shop.git',
  ])
    expect(home(remote)).toBe(shop);
  const others = [
    home('https://example.com/team/blog'),
    home('https://example.com/team/shop', 'other'),
    homeOf(scratch()),
    homeOf(scratch()),
  ];
  expect(new Set([shop, ...others]).size).toBe(5);
});

test('a team adds an id, and a checkout without it works while it has most of each addon', async () => {
  const cluster = await applied(config(undefined, { app: maps('a', 2) }));
  await applied(config('12345678', { app: maps('a', 2) }), cluster);
  expect(inventoryOf(cluster).id).toBe('12345678');

  const same = await testPlan(config(undefined, { app: maps('a', 2) }), cluster);
  expect(same.problems).toMatchObject([{ severity: 'warning', remedy: expect.stringContaining('id: "12345678"') }]);
  same.apply();
  expect(inventoryOf(cluster).id).toBe('12345678');
  expect((await testPlan(config(undefined, { app: maps('a', 3) }), cluster)).problems).toMatchObject([
    { severity: 'warning' },
  ]);
  await applied(config('12345678', { app: maps('a', 2), later: maps('later') }), cluster);
  for (const addons of [{ app: maps('a', 2) }, { app: maps('a'), later: maps('later') }, {}] as Addons[])
    expect((await testPlan(config(undefined, addons), cluster)).problems).toMatchObject([{ severity: 'error' }]);
});

test.each([undefined, 'b'])('once all is removed, a new platform with the id %s may have the name', async (id) => {
  const cluster = await applied(config('a', {}), await applied(config('a', { ...SHARED, app: maps('a') })));
  await applied(config(id, { blog: maps('blog') }), cluster);
  await applied(config(id, { blog: maps('blog', 2) }), cluster);
  expect(inventoryOf(cluster).id).toBe(id ?? '');
});

test('a lost inventory gets its id back', async () => {
  const cluster = await applied(config('a', { app: maps('a') }));
  cluster.delete(cluster.get('ConfigMap', 'brownfield-k8s')!);
  expect(inventoryOf(await applied(config('a', { app: maps('a') }), cluster)).id).toBe('a');
});

test("a renamed addon is stored under its new name, which is no change to the cluster's objects", async () => {
  const cluster = await applied(config('a', { old: maps('a', 3) }));
  const plan = await testPlan(config('a', { new: maps('a', 3) }), cluster);
  expect(plan.hasChanges).toBe(false);
  plan.apply();
  expect(JSON.stringify(inventoryOf(cluster))).toContain('as new');
  expect(JSON.stringify(inventoryOf(cluster))).not.toContain('old');
});

describe('an id in a file', () => {
  test.each(['12345678', '01234567', '12e4', '1e234567', '1.50', '0x1f'])(
    'is the text %s, with or without quotes',
    async (id) => {
      for (const typed of [id, `"${id}"`]) {
        const folder = scratch({ 'brownfield.yaml': `name: k8s\nid: ${typed} # ours\naddons: []\n` });
        const { platform }: any = await loadConfig(join(folder, 'brownfield.yaml'));
        expect(platform.settings.id).toBe(id);
      }
    },
  );

  test.each([
    ['12e45', /at id .*\nQuote it/],
    ['', /:2: id: /],
  ])('cannot be %j', async (id, message) => {
    const folder = scratch({ 'brownfield.yaml': `name: k8s\nid: ${id}\naddons: []\n` });
    await expect(loadConfig(join(folder, 'brownfield.yaml'))).rejects.toThrow(message);
  });

  test('that we make is never read as a number', () => {
    for (const id of Array.from({ length: 500 }, newId)) expect(parseYaml(`- ${id}`, 'id')[0].value).toEqual([id]);
  });

  test.each(['name: p # ours\r\naddons: []\r\n', '{"addons": [], "name": "p"}', 'addons: []\nname: p'])(
    'is added to %j',
    (text) => expect(parseYaml(withId(text, 'a1'), 'config')[0].value).toEqual({ name: 'p', id: 'a1', addons: [] }),
  );

  test.each(['yaml', 'cdk8s', 'cdktf'])('is written by the template %s', async (template) => {
    const folder = scratch();
    expect((await cli('init', folder, '--template', template, '--assume-empty')).status).toBe(0);
    const files = readFiles(folder);
    const [, id] = /\bid: '?([a-f\d]{8})\b/.exec(files['brownfield.yaml'] ?? files['platform.ts'])!;
    if (template !== 'yaml') expect(files['__snapshots__/platform.test.ts.snap']).toContain(id);
  });
});

describe('a fleet', () => {
  const ADDONS = [{ use: 'manifests', with: { paths: ['a.json'] } }];
  const fleetFile = (clusters: object[], rest = {}) =>
    join(scratch({ 'f.yaml': { name: 'k8s', addons: ADDONS, clusters, ...rest }, 'a.json': configMap('a') }), 'f.yaml');
  const first = async (clusters: object[], rest = {}) => (await loadFleet(fleetFile(clusters, rest)))[0].platform;
  const STAGING = { name: 'staging', context: 'one' };

  test('keeps an entry to its cluster, until it is renamed on purpose', async () => {
    const cluster = await applied(await first([STAGING]));
    expect((await testPlan(await first([{ name: 'prod', context: 'one' }]), cluster)).codes).toEqual(['other-cluster']);
    await applied(await first([{ name: 'test', renamedFrom: 'staging', context: 'one' }]), cluster);
    await applied(await first([{ name: 'test', context: 'one' }]), cluster);
    expect((await testPlan(await first([STAGING]), cluster)).codes).toEqual(['other-cluster']);
    await expect(first([{ name: 'prod', renamedFrom: 'staging', context: 'one' }, STAGING])).rejects.toThrow(
      'still has',
    );
  });

  test('records its entry in an older inventory as no change, unless two entries lead there', async () => {
    const cluster = await applied(await first([STAGING]));
    const inventory: any = cluster.get('ConfigMap', 'brownfield-k8s');
    const { fleetEntry, ...data } = inventory.data;
    expect(fleetEntry).toBe('staging');
    cluster.put({ ...inventory, data });
    const twins = await testPlan(await first([{ name: 'prod', context: 'one' }, STAGING]), cluster);
    expect(twins.problems).toMatchObject([{ severity: 'error', code: 'same-cluster' }]);
    expect((await testPlan(await first([STAGING]), cluster)).hasChanges).toBe(false);
  });

  test('installs nothing where two entries lead to one empty cluster', async () => {
    const twins = await first([STAGING, { name: 'prod', context: 'one' }]);
    expect((await testPlan(twins, new TestCluster())).problems).toMatchObject([
      { severity: 'error', code: 'same-cluster' },
    ]);
  });

  test('deletes nothing where a mistyped label leaves a cluster with no addons', async () => {
    const rest = { addons: [], profiles: [{ selector: { tier: 'web' }, addons: ADDONS }] };
    const cluster = await applied(await first([{ ...STAGING, labels: { tier: 'web' } }], rest));
    const mistyped = { ...STAGING, labels: { tier: 'wbe' } };
    expect((await testPlan(await first([mistyped], rest), cluster)).codes).toEqual(['mass-delete']);
    await applied(await first([{ ...mistyped, addons: [] }], rest), cluster);
  });

  const OWN = [{ name: 'a', kubeconfig: 'admin.yaml' }];
  test.each<[string[], object[], string]>([
    ...['plan', 'synth', 'inspect', 'status', 'apply', 'destroy', 'forget ns/a', 'eject a'].map(
      (command): [string[], object[], string] => [
        [...command.split(' '), '--only', 'a', '--kubeconfig', 'reader.yaml'],
        OWN,
        'names a kubeconfig itself for a',
      ],
    ),
    [
      ['plan', '--kubeconfig', 'reader.yaml'],
      [{ name: 'a', snapshot: 'a.json' }],
      'gives each of these clusters a snapshot',
    ],
    [['plan', '--kubeconfig', ''], [STAGING], 'It is blank'],
    [['plan', '--context', ''], [STAGING], 'It is blank'],
    [['plan'], [{ name: 'a', context: '' }], 'it is blank'],
    [['doctor', '--cluster', 'a.json', '--context', 'a'], [STAGING], 'cannot be used with'],
  ])('refuses %j, and does not ignore it', async (args, clusters, message) => {
    expect(await cli(...args, '-f', fleetFile(clusters))).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(message),
    });
  });
});
