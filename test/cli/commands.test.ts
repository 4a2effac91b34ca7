import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli } from '../support/cli';
import { configMap } from '../support/objects';
import { readFiles, ROOT, scratch } from '../support/scratch';

const EXAMPLE = ['-f', join(ROOT, 'apps/k3s/brownfield.yaml')];
const SNAPSHOT = join(ROOT, 'apps/k3s/snapshot.json');

/** Plans a config, and gives what was said without the folder's name. */
async function planConfig(config: string, files = {}, ...args: string[]) {
  const folder = scratch({ 'brownfield.yaml': config, ...files });
  const { status, stderr } = await cli(
    'plan',
    '-f',
    join(folder, 'brownfield.yaml'),
    ...(args.length ? args.map((arg) => arg.replace('./', `${folder}/`)) : ['--assume-empty']),
  );
  return { status, stderr: stderr.replaceAll(`${folder}/`, '') };
}

test('plan --json has the fields of the contract', async () => {
  const { status, stdout } = await cli('plan', ...EXAMPLE, '--cluster', SNAPSHOT, '--json');
  const plan = JSON.parse(stdout);
  expect([status, plan.version]).toEqual([0, 1]);
  expect(plan.objects).toContainEqual(
    expect.objectContaining({
      apiVersion: 'v1',
      kind: 'Namespace',
      name: 'team-1',
      action: 'adopt',
      reason: expect.any(String),
    }),
  );
  expect(plan.addons.map(({ name, action }) => `${name} ${action}`)).toEqual([
    'namespaces install',
    'traefik reuse',
    'routes install',
  ]);
  expect(Object.keys(plan.problems[0])).toEqual(['severity', 'code', 'message', 'remedy', 'addon', 'place']);
});

test.each(['yaml', 'terraform'])('a blocked plan exits 2 and writes no %s', async (target) => {
  const folder = scratch({
    'brownfield.yaml': { name: 'p', addons: [{ use: 'manifests', with: { paths: ['a.json'] } }] },
    'a.json': configMap('a', {}, { namespace: 'absent' }),
  });
  const result = await cli(
    'synth',
    '-f',
    join(folder, 'brownfield.yaml'),
    '--assume-empty',
    '--target',
    target,
    '-o',
    join(folder, 'out'),
  );
  expect(result).toMatchObject({ status: 2, stdout: expect.stringContaining('the namespace absent does not exist') });
  expect(Object.keys(readFiles(folder))).toEqual(['a.json', 'brownfield.yaml']);
});

test.each([[[]], [['--target', 'terraform']]])('the same input gives the same bytes %j', async (flags) => {
  const [first, second] = [scratch(), scratch()];
  for (const folder of [first, second])
    expect((await cli('synth', ...EXAMPLE, '--cluster', SNAPSHOT, '-o', folder, ...flags)).status).toBe(0);
  expect(readFiles(first)).toEqual(readFiles(second));
});

test('each stack gets a backend key of its own, and a shared one is refused', async () => {
  const config = (key: string) =>
    `name: p\naddons: []\nterraform:\n  providers: { kubernetes: { config_context: prod } }\n  backend: { s3: { key: "${key}" } }\n`;
  const folder = scratch({ 'brownfield.yaml': config('{stack}.tfstate') });
  await cli('synth', '-f', join(folder, 'brownfield.yaml'), '--assume-empty', '--target', 'terraform', '-o', folder);
  expect(JSON.parse(readFiles(folder)['stacks/p-addons/cdk.tf.json'])).toMatchObject({
    terraform: { backend: { s3: { key: 'p-addons.tfstate' } } },
    provider: { kubernetes: { config_context: 'prod' } },
  });
  expect((await planConfig(config('one.tfstate'))).stderr).toContain(
    'brownfield.yaml:5: terraform.backend: each stack needs a state of its own',
  );
});

describe('bad input exits 1 with the file, the place and the remedy', () => {
  test.each([
    [
      'name: p\naddons:\n  - use: traefik\n    with:\n      namespace: a\n      entrypoints: {}\n',
      'brownfield.yaml:6: addons[0].with.entrypoints: unknown key. Did you mean "entryPoints"?',
    ],
    [
      'name: p\naddons:\n  - use: namespaces\n    with: { names: [a] }\n  # next\n  - use: treafik\n',
      'brownfield.yaml:6: addons[1]: there is no addon "treafik". Did you mean "traefik"?',
    ],
    [
      'name: p\nonExisting: adpot\naddons: []\n',
      'brownfield.yaml:2: onExisting: "adpot" is not allowed. Did you mean "adopt"?',
    ],
    [
      'name: p\naddons:\n  - use: traefik\n    with: { entryPoints: { ssh: 70000 } }\n',
      'brownfield.yaml:4: addons[0].with.entryPoints.ssh: a port is from 1 to 65535.',
    ],
    [
      'name: p\naddons:\n  - use: namespaces\n    with:\n      names: [a]\n      labels: { a: 1 }\n',
      'brownfield.yaml:6: addons[0].with.labels.a: expected text. Put the value in quotes.',
    ],
    [
      'name: p\naddons:\n  - use: traefik\n  - use: traefik\n',
      'brownfield.yaml:4: addons[1]: there is already an addon named traefik.',
    ],
    [
      'name: p\naddons:\n  - use: manifests\n    with: { paths: [gone.yaml] }\n',
      'Addon manifests: gone.yaml does not exist.',
    ],
    ['addons: []\n', 'brownfield.yaml:1: name: this is required.'],
    ['name: p\naddons: [\n', 'brownfield.yaml:3:1: unexpected end of the stream within a flow collection.'],
  ])('%j', async (config, message) => {
    const { status, stderr } = await planConfig(config);
    expect([status, stderr.split('\n')]).toEqual([1, [`error: ${message}`, expect.stringMatching(/^\S/), '']]);
  });

  const whole = readFileSync(SNAPSHOT, 'utf8');
  test.each([
    [whole.slice(0, 900), /^error: s.json:\d+: the snapshot is truncated/],
    [whole.replace('"name":"team-1"', '"name":7'), /^error: s.json is corrupt at objects\[2\].metadata.name/],
    [whole.replace('"version": 1', '"version": 3'), /version 3 snapshot.*\nUpgrade brownfield/],
    ['', /s.json is not a brownfield snapshot/],
    ['{"apiVersion":"v1","kind":"List","items":[]}', /"kubectl get".*\n.*brownfield inspect/],
    ['apiVersion: v1\nitems: []\nkind: List\n', /"kubectl get".*\n.*brownfield inspect/],
  ])('snapshot %#', async (content, message) => {
    expect(await planConfig('name: p\naddons: []\n', { 's.json': content }, '--cluster', './s.json')).toEqual({
      status: 1,
      stderr: expect.stringMatching(message),
    });
  });

  test('flags that contradict each other', async () => {
    expect(await cli('plan', '--cluster', SNAPSHOT, '--assume-empty')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('cannot be used with'),
    });
  });
});
