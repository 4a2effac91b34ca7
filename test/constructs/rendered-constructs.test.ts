import { join } from 'node:path';
import { emptyCluster, plan, Platform } from 'brownfield';
import { TestCluster } from 'brownfield/testing';
import { ApiObject, App, Chart, Include, JsonPatch, Lazy, Testing, YamlOutputType } from 'cdk8s';
import * as kplus from 'cdk8s-plus-28';
import { loadAll } from 'js-yaml';
import { configMap, namespace } from '../support/objects';
import { listOf, readFiles, scratch } from '../support/scratch';

const cluster = emptyCluster();
const OUTPUT_TYPES = Object.values(YamlOutputType).filter((type) => typeof type === 'number');
const bare = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { a: 'b' } });
const written = ({ outdir }: App): any[] =>
  Object.values(readFiles(outdir))
    .flatMap((text) => loadAll(text))
    .filter(Boolean);
const keys = (objects: any[]) =>
  objects
    .map((one) => [one.kind, (one.metadata ?? one).namespace, (one.metadata ?? one).name].filter(Boolean).join('/'))
    .filter((key) => !key.endsWith('brownfield-shop'))
    .sort();

function project(isManaged: boolean, appProps = {}, chartProps = {}) {
  const app = new App({ outdir: scratch(), ...appProps });
  const platform = new Platform(app, 'shop');
  const chart = new Chart(isManaged ? app : platform, 'web', chartProps);
  if (isManaged) platform.manage(chart);
  return { app, platform, chart };
}

describe.each([false, true])('in a managed chart: %s', (isManaged) => {
  test.each(OUTPUT_TYPES)('the items of lists are planned and written, with output type %s', async (yamlOutputType) => {
    const { app, platform, chart } = project(isManaged, { yamlOutputType });
    const documents = [
      listOf(
        configMap('one', {}, { namespace: 'own' }),
        listOf(bare('nested')),
        namespace('own'),
        namespace('default'),
      ),
      { apiVersion: 'v1', kind: 'ConfigMapList', items: [{ metadata: { name: 'typed' } }] },
      listOf(),
      { ...listOf(), items: null },
    ];
    const folder = scratch({ 'all.yaml': documents.map((one) => JSON.stringify(one)).join('\n---\n') });
    new Include(chart, 'all', { url: join(folder, 'all.yaml') });
    const report = await platform.resolve({ cluster });
    app.synth();
    expect(keys(written(app))).toEqual([
      'ConfigMap/default/nested',
      'ConfigMap/default/typed',
      'ConfigMap/own/one',
      'Namespace/own',
    ]);
    expect(keys([...(await plan(platform, { cluster })).objects])).toEqual(keys([...report.objects]));
  });

  test("a list's items get the chart's namespace, wait as a whole, and may not change late", async () => {
    const { app, platform, chart } = project(isManaged, {}, { namespace: 'kube-public' });
    const list = new ApiObject(chart, 'list', listOf(bare('one'), bare('two')));
    list.addDependency(new ApiObject(chart, 'first', bare('zero')));
    const { objects } = await platform.resolve({ cluster });
    const [zero, one, two] = ['zero', 'one', 'two'].map((name) => objects.find((object) => object.name === name)!);
    expect([one.namespace, two.namespace]).toEqual(['kube-public', 'kube-public']);
    expect(Math.min(one.wave!, two.wave!)).toBeGreaterThan(zero.wave!);
    list.addJsonPatch(JsonPatch.add('/items/1/data/late', 'yes'));
    expect(() => app.synth()).toThrow('list was changed');
  });

  test('a workload that grows with each rendering has each term once, and a real edit is still seen', async () => {
    const { app, platform, chart } = project(isManaged);
    const containers = [{ image: 'example.com/web:1', args: ['-v', '-v'] }];
    const web = new kplus.Deployment(chart, 'web', { containers, spread: true, isolate: true });
    let count = 0;
    new ApiObject(chart, 'count', configMap('count', { count: Lazy.any({ produce: () => String(count++) }) }));
    await plan(platform, { cluster });
    await platform.resolve({ cluster });
    app.synth();
    app.synth();
    const pod = written(app).find(({ kind }) => kind === 'Deployment').spec.template.spec;
    const terms = pod.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution;
    expect(terms.map(({ topologyKey }) => topologyKey)).toEqual([
      'kubernetes.io/hostname',
      'topology.kubernetes.io/zone',
    ]);
    expect(pod.containers[0].args).toEqual(['-v', '-v']);
    web.scheduling.spread({ topology: kplus.Topology.REGION });
    expect(() => Testing.synth(platform)).toThrow('was changed after');
  });
});

describe('a managed chart without a namespace, planned from a snapshot', () => {
  async function planned(live: any[]) {
    const { platform, chart } = project(true);
    new ApiObject(chart, 'settings', bare('settings'));
    const snapshot = { ...new TestCluster([namespace('team'), ...live]).snapshot(), assumed: false };
    const { problems, blocked } = await plan(platform, { cluster: snapshot });
    return { blocked, problems: problems.filter(({ code }) => code === 'namespace-unknown') };
  }

  test('is blocked if it may run elsewhere', async () => {
    expect(await planned([configMap('settings', { a: 'b' }, { namespace: 'team' })])).toMatchObject({
      blocked: true,
      problems: [{ severity: 'error', message: expect.stringContaining('team/settings') }],
    });
  });

  test('is found in default', async () => {
    expect((await planned([configMap('settings', { a: 'b' })])).problems).toEqual([]);
  });

  test('says so if it runs nowhere', async () => {
    expect((await planned([])).problems).toMatchObject([{ severity: 'warning' }]);
  });
});
