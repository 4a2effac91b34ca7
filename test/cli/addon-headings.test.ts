import { formatPlan, Platform } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { formatFleet, formatFleetAsMarkdown } from '../../lib/cli/format/fleet';
import { formatMarkdown } from '../../lib/cli/format/markdown';
import { directionOf, versionsIn } from '../../lib/plan/addon-versions';
import { clusterWithOurs, Objects, planObjects, platformOf } from '../support/declare';
import { batchJob, configMap, deployment, namespace } from '../support/objects';

const app = (image: string, labels: object = {}, name = 'web') => deployment(name, { image }, { labels });
const labelled = (version: string, name?: string) => app('web', { 'app.kubernetes.io/version': version }, name);
const headingOf = (plan) => formatPlan(plan).split('\n')[0];

test.each([
  ['install', [], [app('web:1.0')]],
  ['unchanged', [app('web:1.0')], [app('web:1.0')]],
  ['update', [app('web:1.0')], [app('web:1.0'), configMap('x')]],
  ['update', [configMap('x'), namespace('a')], [namespace('a')]],
  ['upgrade, image 1.9 -> 1.10', [app('web:1.9')], [app('web:1.10')]],
  ['downgrade, version 2.0.0 -> 1.0.0', [labelled('2.0.0')], [labelled('1.0.0')]],
  ['update, image 9fa3c01 -> 1bc77e0', [app('web:9fa3c01')], [app('web:1bc77e0')]],
  ['update', [app('web:1.0')], [app('other:2.0')]],
  ['update', [app('web:1.0'), app('db:5', {}, 'db')], [app('web:2.0'), app('db:5', {}, 'db')]],
  ['upgrade, version 1.0 -> 2.0', [labelled('1.0'), labelled('2.0', 'b')], [labelled('2.0'), labelled('2.0', 'b')]],
])('the heading says "%s"', async (expected, before, after) => {
  const cluster = before.length > 0 ? await clusterWithOurs(before) : [];
  expect(headingOf(await planObjects(after, cluster))).toBe(`objects (${expected})`);
});

test("adopting objects is a take-over, and adopting only one's namespace is not", async () => {
  const adopting = (live: object[]) => planObjects([namespace('a'), app('web:2.0')], live, { onExisting: 'adopt' });
  expect(headingOf(await adopting([app('web:1.0')]))).toBe('objects (take over, image 1.0 -> 2.0)');
  expect(headingOf(await adopting([namespace('a')]))).toBe('objects (install)');
});

test('each format says the same, and JSON keeps its action', async () => {
  const cluster = new TestCluster();
  const addons = (tag: string) => ({ web: { objects: [app(`web:${tag}`)] } });
  (await testPlan(platformOf({ ...addons('1.0'), old: { objects: [configMap('x')] } }), cluster)).apply();
  const plan = await testPlan(platformOf(addons('2.0')), cluster);
  expect(plan).toMatchObject({
    addons: [{ action: 'install', change: 'upgrade', versions: { of: 'image', from: '1.0', to: '2.0' } }],
    removedAddons: [{ name: 'old' }],
  });
  expect(formatPlan(plan)).toContain('\nold (remove)\n');
  expect(formatMarkdown(plan)).toMatch(/### web: upgrade, image 1.0 -> 2.0\n[^]*### old: remove\n/);
  const fleet = [{ name: 'lab', labels: {}, status: 'fine', plan }] as const;
  expect(formatFleet(fleet, {})).toMatch(/ {2}upgrade, image 1.0 -> 2.0 {2}remove\n$/);
  expect(formatFleetAsMarkdown(fleet, {})).toContain('| upgrade, image 1.0 -> 2.0 | remove |');
});

describe("a chart's version", () => {
  const of = (chart?: string) => configMap('x', {}, { labels: chart ? { 'helm.sh/chart': chart } : {} });
  const step = (from?: string, to?: string): any => ({
    action: 'update',
    live: of(from),
    write: { method: 'apply', body: of(to) },
  });
  const pulled = [{ type: 'chart', name: 'oci://example.com/wiki', version: '10.1.1' }] as const;
  const subchart = step('db-1.0.0', 'db-2.0.0');

  test("is its own, and never a subchart's", () => {
    expect(versionsIn('docs', [subchart, subchart, step('wiki-9.5.18_a', 'wiki-10.1.1')], pulled)).toEqual({
      of: 'chart',
      from: '9.5.18+a',
      to: '10.1.1',
    });
    expect(versionsIn('docs', [subchart, step()], pulled)).toEqual({ of: 'chart', to: '10.1.1' });
  });

  test('is read from the labels for a folder', () => {
    const folder = [{ type: 'chart', name: './chart' }] as const;
    expect(versionsIn('docs', [step('wiki-1.0.0', 'wiki-1.1.0')], folder)).toMatchObject({ to: '1.1.0' });
    expect(versionsIn('docs', [step('wiki', 'wiki')], folder)).toBeUndefined();
  });

  test.each([
    ['1.0.0-rc.9', '1.0.0-rc.10', 'upgrade'],
    ['1.0.0', '1.0.0-rc.1', 'downgrade'],
    ['1.0.0+a', '1.0.0+b', undefined],
  ])('from %s to %s: %s', (from, to, expected) => expect(directionOf({ of: 'chart', from, to })).toBe(expected));
});

test('a missing object is told from a new one, and from a hook that was cleaned up', async () => {
  const planned = (cluster: TestCluster, ...more: object[]) => {
    const platform = new Platform('test');
    new Objects(platform, 'objects', { objects: [configMap('kept'), configMap('gone'), ...more] });
    new Objects(platform, 'hooks', { objects: [batchJob('hook')], handling: { order: -1 } });
    return testPlan(platform, cluster);
  };
  const cluster = new TestCluster();
  const first = await planned(cluster);
  first.apply();
  cluster.delete(first.manifest('ConfigMap', 'gone')!);
  cluster.delete(first.manifest('Job', 'hook')!);
  const plan = await planned(cluster, configMap('new'));
  const created = plan.objects.filter(({ action }) => action === 'create');
  expect(Object.fromEntries(created.map(({ name, missing }) => [name, missing]))).toStrictEqual({
    gone: true,
    new: undefined,
    hook: undefined,
  });
  expect(formatPlan(plan)).toMatch(/default\/gone: in the inventory, but missing .* deleted, or an earlier run/);
  expect(formatPlan(plan)).toContain('ConfigMap default/new\n');
});
