import { join } from 'node:path';
import { TestCluster } from 'brownfield/testing';
import { load, loadAll } from 'js-yaml';
import { cli } from '../support/cli';
import { configMap, theirTraefik } from '../support/objects';
import { readFiles, ROOT, scratch } from '../support/scratch';

const empty = new TestCluster().snapshot();

async function run(command: string, fleet: object, files: object = {}, ...flags: string[]) {
  const folder = scratch({ 'fleet.yaml': { name: 'p', ...fleet }, 'empty.json': empty, ...files });
  const result = await cli(
    command,
    '-f',
    join(folder, 'fleet.yaml'),
    ...(command === 'synth' ? ['-o', join(folder, 'out')] : []),
    ...flags,
  );
  return { ...result, stderr: result.stderr.replaceAll(`${folder}/`, ''), files: readFiles(folder) };
}
const cluster = (name: string, rest: object = {}) => ({ name, snapshot: 'empty.json', ...rest });
const traefik = [{ use: 'traefik', with: { entryPoints: { ssh: 22 } } }];

test('a blocked cluster and a failed one stop no other, and show in the table and the exit status', async () => {
  const clusters = [
    cluster('fine'),
    cluster('taken', { snapshot: 'taken.json' }),
    cluster('off', { overrides: { traefik: { enabled: false } } }),
  ];
  const files = { 'taken.json': new TestCluster([theirTraefik()]).snapshot() };
  expect((await run('plan', { addons: traefik, clusters }, files)).status).toBe(2);

  const result = await run(
    'synth',
    { addons: traefik, clusters: [...clusters, cluster('lost', { snapshot: 'lost.json' })] },
    files,
  );
  expect(result.status).toBe(1);
  expect(result.stdout.split('\n').slice(-6)).toEqual([
    'cluster  status   traefik',
    'fine     changes  install',
    'taken    blocked  blocked',
    'off      changes  -',
    'lost     failed   ?',
    '',
  ]);
  expect(result.stderr).toContain('error: lost: lost.json does not exist.');
  expect([...new Set(Object.keys(result.files).flatMap((path) => /^out\/(\w+)/.exec(path)?.[1] ?? []))]).toEqual([
    'fine',
    'off',
  ]);
});

test('each cluster gets its own Terraform state, and a shared one is refused', async () => {
  const fleet = (key: string) => ({ clusters: [cluster('a'), cluster('b')], terraform: { backend: { s3: { key } } } });
  const { files } = await run('synth', fleet('{cluster}/{stack}'), {}, '--target', 'terraform', '--only', 'b');
  expect(Object.keys(files).filter((path) => path.startsWith('out/a'))).toEqual([]);
  expect(JSON.parse(files['out/b/stacks/p-addons/cdk.tf.json']).terraform.backend.s3.key).toBe('b/p-addons');
  expect((await run('synth', fleet('{stack}'))).stderr).toContain('put {cluster} in its key');
});

test("a team's list has paths of its own, and is held to the catalogue before anything is loaded", async () => {
  const fleet = { clusters: [cluster('a', { addonsFrom: 'team/list.yaml', catalogue: ['manifests'] })] };
  const allowed = await run('plan', fleet, {
    'team/list.yaml': 'addons: [{ use: manifests, with: { paths: [x.json] } }]',
    'team/x.json': configMap('x'),
  });
  expect(allowed.stdout).toContain('ConfigMap default/x');
  const refused = await run('plan', fleet, {
    'team/list.yaml': 'addons:\n  - use: ./mine.js\n',
    'team/mine.js': 'throw new Error("loaded")',
  });
  expect(refused.stderr).toBe(
    'error: team/list.yaml:2: addons[0].use: ./mine.js is not in the catalogue.\nChoose from: manifests.\n',
  );
});

test('a path in the catalogue means one file, from wherever a team names it', async () => {
  const fleet = { clusters: [cluster('a', { addonsFrom: 'team/list.yaml', catalogue: ['./ours.js'] })] };
  const files = { 'ours.js': 'throw new Error("ours was loaded")', 'team/ours.js': 'throw new Error("theirs")' };
  const using = async (use: string) =>
    (await run('plan', fleet, { ...files, 'team/list.yaml': { addons: [{ use }] } })).stderr;
  expect(await using('./ours.js')).toContain('./ours.js is not in the catalogue.\nChoose from: ../ours.js.');
  expect(await using('../ours.js')).toContain('ours was loaded');
});

test.each([
  [{ overrides: { treafik: {} } }, 'clusters[0].overrides.treafik: no addon has this name. Did you mean "traefik"?'],
  [
    { overrides: { traefik: { with: { replicas: 'two' } } } },
    'clusters[0].overrides.traefik.with.replicas: expected a number.',
  ],
  [{ context: 'both' }, 'clusters[0]: give either "context"'],
  [{ name: '../up' }, 'clusters[0].name: "../up" must be'],
])('a fault in %j is placed', async (rest, message) => {
  expect(await run('plan', { addons: traefik, clusters: [cluster('a', rest)] })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
});

test('the example gives each cluster its own settings, and orders the stages for Flux and Argo CD', async () => {
  const out = scratch();
  expect((await cli('synth', '-f', join(ROOT, 'apps/fleet/brownfield.yaml'), '--assume-empty', '-o', out)).status).toBe(
    0,
  );
  const files = readFiles(out);
  const objects = (name: string): any[] =>
    Object.entries(files).flatMap(([path, text]) => (path.startsWith(`${name}/2-`) ? loadAll(text) : []));
  const specOf = (name: string, kind: string) => objects(name).find((object) => object.kind === kind).spec;
  expect(
    ['lab', 'edge', 'cloud'].map((name) => [
      specOf(name, 'Deployment').replicas,
      specOf(name, 'ResourceQuota').hard.pods,
    ]),
  ).toEqual([
    [1, '50'],
    [2, '50'],
    [3, '200'],
  ]);

  expect(
    loadAll(files['lab/flux/kustomizations.yaml']).map(({ spec }: any) => [
      spec.path,
      spec.prune,
      spec.dependsOn?.[0].name,
    ]),
  ).toEqual([
    ['./clusters/lab/1-retained', false, undefined],
    ['./clusters/lab/2-addons', true, 'company-retained'],
    ['./clusters/lab/3-resources', true, 'company-addons'],
  ]);
  const { spec }: any = load(files['argocd/applicationset.yaml']);
  expect(Object.keys(files).filter((path) => path.includes('argocd/'))).toEqual(['argocd/applicationset.yaml']);
  expect(files['lab/1-retained/inventory.k8s.yaml']).toContain('IgnoreExtraneous');
  expect(
    spec.generators[0].list.elements.map(({ path }) => `${path.replace('clusters/', '')}/kustomization.yaml` in files),
  ).toEqual(Array(9).fill(true));
});
