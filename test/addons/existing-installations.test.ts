import { join } from 'node:path';
import { Helm, MetricsServer, Traefik } from 'brownfield';
import { defineAddon, defineChartAddon, provisionBy, z } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import { cli } from '../support/cli';
import { managedByHelm } from '../support/managed-by-helm';
import { configMap, deployment, theirTraefik } from '../support/objects';
import { scratch } from '../support/scratch';

const base = { contract: 1, name: 'cache', description: '' };
const paused = (workload: any) => ({ ...workload, spec: { ...workload.spec, replicas: 0 } });
const cache = (name = 'theirs', namespace = 'default') =>
  deployment(name, { image: 'example.com/team/cache:2' }, { namespace });
const plan = (Class: any, live: any[] | TestCluster, props = {}) =>
  testPlan((platform) => new Class(platform, 'one', props), Array.isArray(live) ? new TestCluster(live) : live);

describe('an installation that is scaled to zero', () => {
  const Cache = defineAddon({
    ...base,
    options: z.strictObject({}),
    detect: ({ cluster }) => cluster.running(/\/cache$/).map((one) => provisionBy('Cache', one))[0],
    render: (context) => context.add([cache('ours')]),
  });

  test('is named before a second copy is installed, and not afterwards', async () => {
    const cluster = new TestCluster([paused(cache())]);
    const first = await plan(Cache, cluster);
    expect(first.problems).toMatchObject([
      {
        severity: 'warning',
        code: 'paused-installation',
        message:
          'The addon one installs a second copy beside Cache 2 in default, because Deployment default/theirs is scaled to zero.',
      },
    ]);
    first.apply();
    expect(await plan(Cache, cluster)).toMatchObject({ hasChanges: false, codes: [] });
  });

  test('is named by a built-in addon too', async () => {
    expect((await plan(Traefik, [paused(theirTraefik())])).codes).toContain('paused-installation');
  });

  test.each([
    ['of another product', paused(deployment('other'))],
    ['that the addon itself declares', paused(cache('ours'))],
  ])('is not named if it is a workload %s', async (_, workload) => {
    expect((await plan(Cache, [workload])).codes).not.toContain('paused-installation');
  });
});

describe('a chart addon', () => {
  const fields = {
    ...base,
    chart: { repo: 'http://127.0.0.1:9', source: 'cache', version: '1.0.0' },
    options: { size: z.int(), note: z.string().optional() },
    values: ({ size }) => ({ size }),
    addObjects: (context) => context.add([configMap('extra')]),
  };
  const Cache = defineChartAddon({ ...fields, image: /\/cache$/ });

  test('reuses a paused release of its name, and names only what the user set', async () => {
    const cluster = new TestCluster(managedByHelm('cache', 'cache', [paused(cache('cache', 'cache'))]));
    const result = await plan(Cache, cluster, { size: 2 });
    expect(result.addon('one')).toMatchObject({ action: 'reuse', owner: 'Helm release cache/cache' });
    expect(result.problems.map(({ message }) => message)).toEqual([
      'The addon one reuses the release cache/cache, but Deployment cache/cache is scaled to zero.',
      'The addon one reuses the release cache/cache, so it ignores size.',
    ]);
    expect(JSON.stringify(result.problems)).not.toContain('takeOver');
    result.apply();
    expect(await plan(Cache, cluster, { size: 2 })).toMatchObject({ hasChanges: false, addons: [{ action: 'reuse' }] });
  });

  test('without an image reuses a running release of its name, and doubts nothing', async () => {
    const live = managedByHelm('cache', 'cache', [cache('cache', 'cache')]);
    expect((await plan(defineChartAddon(fields), live, { size: 2 })).codes).toEqual(['options-ignored']);
  });

  test.each([
    [{ namespace: 'other' }, 'size and namespace'],
    [{ namespace: 'cache' }, 'size and namespace'],
    [{ namespace: 'default', note: 'a', values: {}, chart: './mirror' }, 'size'],
    [{ version: '1.1.0', values: { a: 1 } }, 'size, version and values'],
  ])('with %j ignores %s', async (props, ignored) => {
    expect((await plan(Cache, [cache()], { size: 2, ...props })).problems).toMatchObject([
      { message: `The addon one reuses cache 2 in default, so it ignores ${ignored}.` },
    ]);
  });
});

test('a reused part does not advise options that only its includer can set', async () => {
  const Shop = defineAddon({
    ...base,
    options: z.strictObject({}),
    render: (context) => context.include(Helm as any, { chart: './db', values: { a: 1 } }),
  });
  expect((await plan(Shop, managedByHelm('db', 'default', []))).problems).toMatchObject([
    {
      message: expect.stringContaining('reuses the release default/db for its part helm'),
      remedy: expect.not.stringContaining('takeOver'),
    },
  ]);
});

test('metrics-server names a namespace that it ignores', async () => {
  const api = {
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: 'v1beta1.metrics.k8s.io' },
    spec: { service: { namespace: 'kube-system', name: 'metrics-server' } },
  };
  expect((await plan(MetricsServer, [api], { namespace: 'kube-system' })).codes).toEqual([]);
  expect((await plan(MetricsServer, [api], { namespace: 'other' })).problems).toMatchObject([
    { message: expect.stringContaining('ignores namespace') },
  ]);
});

test.each([
  ['{ use: traefik, name: edge }', 'The addon edge of your config provides it once it is applied.'],
  ['{ use: traefik, enabled: false }', 'The addon traefik of your config provides it once it is enabled and applied.'],
  ['', 'Declare an addon that provides it, such as "use: traefik".'],
])('doctor, with the addons [%s], names the paused workload and says: %s', async (entry, remedy) => {
  const snapshot = new TestCluster([paused(theirTraefik())]).snapshot();
  const folder = scratch({ 'brownfield.yaml': `name: p\naddons: [${entry}]\n`, 'cluster.json': snapshot });
  const flags = ['-f', join(folder, 'brownfield.yaml'), '--cluster', join(folder, 'cluster.json'), '--json'];
  expect(JSON.parse((await cli('doctor', ...flags)).stdout).capabilities).toContainEqual({
    name: 'traefik',
    status: 'missing',
    reason: 'Deployment default/their-traefik is scaled to zero',
    remedy,
  });
});
