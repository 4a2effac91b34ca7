import { join } from 'node:path';
import fc from 'fast-check';
import { loadAll } from 'js-yaml';
import { cli } from '../support/cli';
import { configMap, deployment, secret } from '../support/objects';
import { readFiles, scratch } from '../support/scratch';

async function synth(config: any, files: object = {}, ...flags: string[]) {
  for (const cluster of config.clusters ?? []) cluster.context = cluster.name;
  const folder = scratch({
    'brownfield.yaml': typeof config === 'string' ? config : { name: 'p', ...config },
    ...files,
  });
  const out = join(folder, 'out');
  const result = await cli('synth', '-f', join(folder, 'brownfield.yaml'), '--assume-empty', '-o', out, ...flags);
  const objects = (cluster: string): any[] =>
    Object.entries(readFiles(join(out, cluster))).flatMap(([path, text]) =>
      path.endsWith('.k8s.yaml') ? loadAll(text) : [],
    );
  const named = (cluster: string, name: string) => objects(cluster).find(({ metadata }) => metadata.name === name);
  return { ...result, stderr: result.stderr.replaceAll(`${folder}/`, ''), named };
}

const labelled = (value: unknown) => ({ use: 'namespaces', with: { names: ['team'], labels: { value } } });
const manifests = (path: string, rest: object = {}) => ({ use: 'manifests', with: { paths: [path] }, ...rest });

test("a cluster's variable wins over a profile's, a later profile's over an earlier one's, and all over the top's", () =>
  fc.assert(
    fc.asyncProperty(fc.subarray(['top', 'first', 'second', 'cluster'], { minLength: 1 }), async (places) => {
      const vars = (place: string) => (places.includes(place) ? { vars: { value: place } } : {});
      const { named } = await synth({
        ...vars('top'),
        addons: [labelled({ $var: 'value' })],
        profiles: [
          { selector: { env: 'a' }, ...vars('first') },
          { selector: { env: 'a' }, ...vars('second') },
          { selector: { env: 'b' }, vars: { value: 'other' } },
        ],
        clusters: [
          { name: 'a', labels: { env: 'a' }, ...vars('cluster') },
          { name: 'b', labels: { env: 'b' } },
        ],
      });
      expect(['a', 'b'].map((cluster) => named(cluster, 'team').metadata.labels.value)).toEqual([
        places.at(-1),
        'other',
      ]);
    }),
    { numRuns: 15 },
  ));

test('a variable has any type, switches an addon off, and is shown in a plan', async () => {
  const { named, stdout } = await synth(
    {
      vars: { names: ['one', 'two'], debug: false, password: 'shown-in-the-plan' },
      addons: [
        { use: 'namespaces', with: { names: { $var: 'names' }, labels: { value: { $var: 'password' } } } },
        manifests('debug.json', { enabled: { $var: 'debug' } }),
      ],
    },
    { 'debug.json': configMap('debug') },
  );
  expect(['one', 'two', 'debug'].map((name) => named('.', name)?.kind)).toEqual(['Namespace', 'Namespace', undefined]);
  expect(named('.', 'one').metadata.labels.value).toBe('shown-in-the-plan');
  expect(stdout).not.toContain('(secret)');
});

test('{cluster} picks a file for each cluster, and stays text anywhere but in a path', async () => {
  const { named } = await synth(
    {
      addons: [
        manifests('./env/{cluster}.json'),
        { use: 'namespaces', with: { names: ['team'], annotations: { note: '{cluster}' } } },
      ],
      clusters: [{ name: 'a' }, { name: 'b' }],
    },
    { 'env/a.json': configMap('env', { of: 'a' }), 'env/b.json': configMap('env', { of: 'b' }) },
  );
  expect(['a', 'b'].map((cluster) => named(cluster, 'env').data.of)).toEqual(['a', 'b']);
  expect(named('a', 'team').metadata.annotations.note).toBe('{cluster}');
});

test.each([
  ['labels: { a: { $var: domian } }', /brownfield.yaml:6.*no variable "domian"[^]*domain/],
  ['labels: { a: { $var: domain, default: x } }', /brownfield.yaml:6.*one key/],
  ['labels: { a: { $vars: domain } }', /brownfield.yaml:6[^]*\$var/],
  ['labels: { a: { $ENV: DOMAIN } }', /brownfield.yaml:6[^]*mean "\$env"/],
  ['labels: { a: {$var:domain} }', /brownfield.yaml:6[^]*space after/],
  ['labels: { a: { $var: count } }', /brownfield.yaml:[26].*(text|string)/],
])('%s is refused at its line', async (option, message) => {
  const text = `name: p\nvars: { domain: example.com, count: [3] }\naddons:\n  - use: namespaces\n    with:\n      ${option}\n      names: [team]\n`;
  expect(await synth(text)).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
});

test.each([
  ['vars: { tag: 1.10 }', /brownfield.yaml:2.*1.10 is the number 1.1/],
  ['vars: { image: { tag: 16.0 } }', /16.0 is the number 16/],
  ['vars:\n  replicas:', /brownfield.yaml:3.*blank/],
  [
    'profiles: [{ selector: { tier: prod } }]\nclusters: [{ name: a, context: a, labels: { teir: prod } }]',
    /brownfield.yaml:3[^]*mean "tier"/,
  ],
  ["delivery: { flux: { path: './clusters/{cluster}' } }", /brownfield.yaml:2.*folder of each cluster/],
  ['vars: { files: [./env/{cluster}.yaml] }', /brownfield.yaml:2[^]*\{cluster\}/],
])('the slip in %j is refused', async (text, message) => {
  expect(await synth(`name: p\n${text}\naddons: []\n`)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(message),
  });
});

test('a number, a quoted version and null are values', async () => {
  expect((await synth(`name: p\nvars: { a: 1.5, b: '1.10', c: null, d: 10, e: 1.10.0 }\naddons: []\n`)).status).toBe(0);
});

test('synth warns if its folder is not the one that delivery names', async () => {
  const warns = async (path: string) =>
    (await synth({ addons: [], delivery: { flux: { path } } })).stderr.includes('delivery.flux.path');
  expect([await warns('./clusters'), await warns('infra/out/')]).toEqual([true, false]);
});

test('a variable that one cluster lacks is an error that names that cluster', async () => {
  const clusters = [{ name: 'a', vars: { value: 'x' } }, { name: 'b' }];
  expect(await synth({ addons: [labelled({ $var: 'value' })], clusters })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no variable "value" for the cluster b'),
  });
});

test('{cluster} without a fleet is refused', async () => {
  const { status, stdout, stderr } = await synth({ addons: [manifests('./env/{cluster}.json')] });
  expect([status > 0, stdout + stderr]).toEqual([true, expect.stringMatching(/\{cluster\}[^]*clusters/)]);
});

test("an addon's registry wins over its cluster's, and that over the platform's", async () => {
  const { named } = await synth(
    {
      registry: 'platform.example.com',
      addons: [manifests('web.json'), manifests('own.json', { name: 'own', registry: 'own.example.com' })],
      clusters: [{ name: 'a' }, { name: 'b', registry: 'b.example.com' }],
    },
    { 'web.json': deployment('web'), 'own.json': deployment('own') },
  );
  const registryOf = (cluster: string, name: string) =>
    named(cluster, name).spec.template.spec.containers[0].image.split('/')[0];
  expect([registryOf('a', 'web'), registryOf('b', 'web'), registryOf('b', 'own')]).toEqual([
    'platform.example.com',
    'b.example.com',
    'own.example.com',
  ]);
});

test("plan --addon needs only that addon's secret inputs", async () => {
  const patches = [{ target: { kind: 'Secret' }, patch: { stringData: { password: { $env: 'NOT_SET' } } } }];
  const addons = [manifests('web.json', { name: 'web' }), manifests('db.json', { name: 'db', patches })];
  const folder = scratch({
    'brownfield.yaml': { name: 'p', addons },
    'web.json': configMap('web'),
    'db.json': secret('db'),
  });
  const plan = (...flags: string[]) => cli('plan', '-f', join(folder, 'brownfield.yaml'), '--assume-empty', ...flags);
  expect(await plan('--addon', 'web')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('ConfigMap default/web'),
  });
  for (const flags of [[], ['--addon', 'db']]) {
    const { status, stdout, stderr } = await plan(...flags);
    expect([status > 0, stdout + stderr]).toEqual([true, expect.stringContaining('NOT_SET')]);
  }
});
