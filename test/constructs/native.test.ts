import { BlockedError, emptyCluster, Namespaces, plan, Platform, Traefik } from 'brownfield';
import { TestCluster } from 'brownfield/testing';
import { ApiObject, App, Chart, Lazy, Testing, YamlOutputType } from 'cdk8s';
import * as kplus from 'cdk8s-plus-28';
import { parseManifests } from '../../lib/kubernetes/yaml/manifest';
import { configMap, namespace, widget, widgetCrd } from '../support/objects';
import { readFiles, scratch } from '../support/scratch';

const cluster = emptyCluster();
const add = (scope: any, object: any) => new ApiObject(scope, `${object.kind}-${object.metadata.name}`, object);
const names = (objects: any[]) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
const objectsIn = (folder: string) =>
  Object.entries(readFiles(folder)).flatMap(([path, text]) => parseManifests(text, path).map(({ object }) => object));

function shop(props = {}) {
  const app = new App({ outdir: scratch(), ...props });
  const platform = new Platform(app, 'shop');
  const namespaces = new Namespaces(platform, 'namespaces', { names: ['default', 'shop'] });
  const settings = add(platform, configMap('settings'));
  return { app, platform, namespaces, settings };
}

test.each(Object.values(YamlOutputType).filter((type) => typeof type === 'number'))(
  'app.synth() writes the plan and nothing else, with output type %s',
  async (yamlOutputType) => {
    const { app, platform } = shop({ yamlOutputType });
    const nested = new Chart(platform, 'nested');
    add(nested, namespace('default'));
    add(nested, widgetCrd());
    add(nested, widget('one'));
    await platform.resolve({ cluster });
    app.synth();
    const written = objectsIn(app.outdir);
    expect(names(written).sort()).toEqual([
      'ConfigMap/brownfield-shop',
      'ConfigMap/settings',
      'CustomResourceDefinition/widgets.example.com',
      'Namespace/shop',
      'Widget/one',
    ]);
    expect(written).toEqual(expect.arrayContaining(Testing.synth(platform)));
    expect(written.every(({ metadata }) => metadata.labels?.['brownfield/platform'] === 'shop')).toBe(true);
  },
);

test('the stages sort in order, and dependencies between a platform and other charts hold both ways', async () => {
  const { app, platform, namespaces } = shop();
  const [after, before] = [new Chart(app, 'after'), new Chart(app, 'before')];
  add(after, configMap('after')).addDependency(namespaces);
  add(before, configMap('before'));
  platform.addDependency(before);
  await platform.resolve({ cluster });
  app.synth();
  expect(Object.keys(readFiles(app.outdir))).toEqual([
    '0000-before.k8s.yaml',
    '0001-shop-1-retained.k8s.yaml',
    '0002-shop-2-addons.k8s.yaml',
    '0003-after.k8s.yaml',
  ]);
});

test("the app's resolvers and lazy values apply, and an addon's name does not depend on where the platform stands", async () => {
  const resolvers = [{ resolve: (context: any) => context.value === 'TOKEN' && context.replaceValue('resolved') }];
  const platform = new Platform(new Chart(new App({ resolvers }), 'outer'), 'shop');
  add(platform, configMap('settings', { a: 'TOKEN', b: Lazy.any({ produce: () => 'lazy' }) }));
  new Traefik(platform, 'traefik');
  expect((await platform.resolve({ cluster })).addons).toMatchObject([{ name: 'traefik' }]);
  expect(Testing.synth(platform).at(-1).data).toEqual({ a: 'resolved', b: 'lazy' });
});

describe('manage(chart)', () => {
  function managed() {
    const { app, platform } = shop();
    const chart = new Chart(app, 'web');
    new kplus.Deployment(chart, 'web', { containers: [{ image: 'example.com/web:1' }] });
    return { app, platform, chart };
  }

  test('plans a chart where it stands, with the same names and selectors', async () => {
    const plain = new Chart(new App(), 'web');
    new kplus.Deployment(plain, 'web', { containers: [{ image: 'example.com/web:1' }] });
    const { app, platform, chart } = managed();
    add(chart, namespace('kube-system'));
    platform.manage(chart);
    await platform.resolve({ cluster });

    expect(Testing.synth(chart)).toMatchObject(Testing.synth(plain));
    expect(Testing.synth(chart)[0].metadata.labels['brownfield/platform']).toBe('shop');
    app.synth();
    expect(Object.keys(readFiles(app.outdir)).at(-1)).toBe('0002-web.k8s.yaml');
    expect(objectsIn(app.outdir)).toHaveLength(4);
    expect((await plan(platform, { cluster })).objects).toContainEqual(
      expect.objectContaining({ name: 'kube-system', action: 'reuse' }),
    );
  });

  test('a namespace that other charts need moves to the first stage', async () => {
    const { app, platform, chart } = managed();
    add(chart, namespace('shared'));
    add(chart, namespace('own'));
    add(platform, configMap('guest', {}, { namespace: 'shared' }));
    platform.manage(chart);
    await platform.resolve({ cluster });
    expect(names(Testing.synth(chart))).toEqual([expect.stringMatching(/^Deployment/), 'Namespace/own']);
    app.synth();
    expect(readFiles(app.outdir)['0000-shop-1-retained.k8s.yaml']).toContain('name: shared');
  });

  test('refuses a chart that is planned already', () => {
    const { app, platform, chart } = managed();
    platform.manage(chart);
    expect(() => new Platform(app, 'other').manage(chart)).toThrow('web is planned already');
    expect(() => platform.manage(new Chart(platform, 'inner'))).toThrow('shop is planned already');
  });

  test('an edit after resolve() is an error', async () => {
    const { platform, chart } = managed();
    platform.manage(chart);
    await platform.resolve({ cluster });
    (chart.node.findChild('web') as kplus.Deployment).addContainer({ name: 'late', image: 'example.com/late:1' });
    expect(() => Testing.synth(chart)).toThrow(/web\/web\/Resource was changed after platform shop was resolved/);
  });
});

describe('errors say what to do', () => {
  test('an unresolved platform', () => {
    const { app, platform } = shop();
    for (const synth of [() => app.synth(), () => app.synthYaml(), () => Testing.synth(platform)])
      expect(synth).toThrow('await platform.resolve()');
    expect(readFiles(app.outdir)).toEqual({});
  });

  test('an addon outside a platform', () => {
    expect(() => new Traefik(Testing.chart(), 'traefik')).toThrow(/outside any Platform[^]*new Platform\(app/);
  });

  test.each([
    ['a new object', ({ platform }) => add(platform, configMap('late'))],
    ['a new addon', ({ platform }) => new Traefik(platform, 'traefik')],
    ['a label', ({ settings }) => settings.metadata.addLabel('late', 'yes')],
    ['a dependency', ({ settings, namespaces }) => settings.addDependency(namespaces)],
    ['a removal', ({ platform }) => platform.node.tryRemoveChild('namespaces')],
  ])('%s after resolve()', async (_, change) => {
    const parts = shop();
    await parts.platform.resolve({ cluster });
    change(parts);
    for (const synth of [() => parts.app.synth(), () => Testing.synth(parts.platform)])
      expect(synth).toThrow('after the last change');
  });

  test('a blocked plan, which leaves the platform open to correction', async () => {
    const { app, platform, settings } = shop();
    const taken = new TestCluster([configMap('settings', { key: 'theirs' })]).snapshot();
    await expect(platform.resolve({ cluster: taken })).rejects.toThrow(BlockedError);
    expect(() => app.synth()).toThrow('has not been planned');
    platform.node.tryRemoveChild(settings.node.id);
    await platform.resolve({ cluster: taken });
    await expect(platform.resolve({ cluster: taken })).rejects.toThrow('resolved already');
  });

  test('two objects that cdk8s would write to one file', async () => {
    const { platform } = shop({ yamlOutputType: YamlOutputType.FILE_PER_RESOURCE });
    new ApiObject(platform, 'twin', configMap('settings', {}, { namespace: 'shop' }));
    await expect(platform.resolve({ cluster })).rejects.toThrow('to the same file');
  });
});

test("text that cdk8s's own writer corrupts arrives as written", async () => {
  const { app, platform } = shop();
  const data = { octal: '0o755', tab: '\tfirst\nsecond\n', line: 'a\u2028b', last: 'ends\nhere\n' };
  add(platform, configMap('odd', data));
  await platform.resolve({ cluster });
  app.synth();
  expect(objectsIn(app.outdir).find(({ metadata }) => metadata.name === 'odd')?.data).toEqual(data);
});
