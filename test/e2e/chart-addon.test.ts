import { defineChartAddon, z } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import { deployment } from '../support/objects';
import { scratch } from '../support/scratch';

const folder = scratch({
  'cache/Chart.yaml': 'apiVersion: v2\nname: cache\nversion: 1.0.0\n',
  'cache/values.yaml': 'server: { size: 1, mode: plain, tier: none, label: none }\n',
  'cache/templates/config.yaml':
    'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: {{ .Release.Name }} }\ndata: { server: {{ toJson .Values.server | quote }} }\n',
  'more.yaml': 'server: { size: 9, tier: gold }\n',
});
const Cache = defineChartAddon({
  contract: 1,
  name: 'cache',
  description: 'A cache.',
  chart: { source: `${folder}/cache` },
  options: { size: z.int().default(2), label: z.string().optional(), note: z.string().optional() },
  values: ({ size, label }) => ({ server: { size, label, mode: 'mapped' } }),
  image: /\/cache$/,
  provides: ['cache'],
});
const plan = (props: object, cluster = new TestCluster()) =>
  testPlan((platform) => new Cache(platform, 'one', props), cluster);

test("the real Helm gets the chart's defaults, then valueFiles, the options, and the user's values", async () => {
  const cluster = new TestCluster();
  const props = { size: 3, values: { server: { mode: 'own' } }, valueFiles: [`${folder}/more.yaml`] };
  const first = await plan(props, cluster);
  const { server } = first.manifest('ConfigMap', 'cache', 'cache')!.data as any;
  expect(JSON.parse(server)).toEqual({ size: 3, mode: 'own', tier: 'gold', label: 'none' });
  first.apply();
  expect(await plan(props, cluster)).toMatchObject({ hasChanges: false, codes: [] });
});

test('one that runs is reused, and only the options that would reach the chart are said to be ignored', async () => {
  const running = () => new TestCluster([deployment('theirs', { image: 'example.com/team/cache:2' })]);
  expect((await plan({ note: 'x' }, running())).codes).toEqual([]);
  expect((await plan({ size: 4, note: 'x' }, running())).problems).toMatchObject([
    { message: 'The addon one reuses cache 2 in default, so it ignores size.' },
  ]);
});

test("an addon's own options named release and takeOver mean only what it makes of them", async () => {
  const Own = defineChartAddon({
    contract: 1,
    name: 'own',
    description: 'A cache.',
    chart: { source: `${folder}/cache` },
    options: { release: z.enum(['Stable', 'Edge']), takeOver: z.int() },
    values: ({ release, takeOver }) => ({ server: { tier: release, size: takeOver } }),
  });
  const planned = await testPlan((platform) => new Own(platform, 'one', { release: 'Edge', takeOver: 5 }));
  expect(planned.codes).toEqual([]);
  const { server } = planned.manifest('ConfigMap', 'own', 'own')!.data as any;
  expect(JSON.parse(server)).toMatchObject({ tier: 'Edge', size: 5 });
});

test('a takeOver that finds no release says so, until the chart is installed', async () => {
  const cluster = new TestCluster();
  const props = { takeOver: true, release: 'hot' };
  const first = await plan(props, cluster);
  expect(first.problems).toMatchObject([{ code: 'release-not-found', message: expect.stringContaining('cache/hot') }]);
  first.apply();
  expect(await plan(props, cluster)).toMatchObject({ hasChanges: false, codes: [] });
});
