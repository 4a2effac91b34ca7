import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { TestCluster } from 'brownfield/testing';
import { loadAll } from 'js-yaml';
import { declaredDigest } from '../../lib/cluster/owners/declared-digest';
import { digestOf } from '../../lib/kubernetes/objects/digest';
import { registerSecretInputs } from '../../lib/secrets/text/known';
import { cli } from '../support/cli';
import { configMap } from '../support/objects';
import { readFiles, ROOT, scratch } from '../support/scratch';

process.env.BF_COLOUR = 'ultramarine-7731';
process.env.BF_EMPTY = '';

async function synth(config: object, files: object = {}, ...flags: string[]) {
  const folder = scratch({
    'brownfield.yaml': { name: 'p', ...config },
    'empty.json': new TestCluster().snapshot(),
    'map.json': configMap('settings', {}),
    ...files,
  });
  const source = 'clusters' in config ? [] : ['--cluster', join(folder, 'empty.json')];
  const result = await cli(
    'synth',
    '-f',
    join(folder, 'brownfield.yaml'),
    '-o',
    join(folder, 'out'),
    ...source,
    ...flags,
  );
  const written = Object.entries(readFiles(folder)).filter(([path]) => path.startsWith('out/'));
  const objects = written.filter(([path]) => path.endsWith('.k8s.yaml')).flatMap(([, text]) => loadAll(text) as any[]);
  return {
    ...result,
    output: (result.stdout + result.stderr).replaceAll(`${folder}/`, ''),
    written,
    data: objects.find(({ metadata }) => metadata.name === 'settings')?.data,
    modesOf: (text: string) =>
      written.filter(([, all]) => all.includes(text)).map(([path]) => statSync(join(folder, path)).mode & 0o777),
  };
}
const patches = (data: object) => [{ target: { kind: 'ConfigMap' }, patch: { data } }];
const settings = (data: object, path = 'map.json') => ({
  use: 'manifests',
  with: { paths: [path] },
  patches: patches(data),
});
const cluster = (name: string, rest: object) => ({ name, snapshot: 'empty.json', ...rest });

test.each([
  ['one-line-1', 'one-line-1'],
  ['one-line-2\n', 'one-line-2'],
  ['\uFEFFone-line-3\r\n', 'one-line-3'],
  [Buffer.from('\uFEFFone-line-4\r\n', 'utf16le'), 'one-line-4'],
  [' spaced out \n', ' spaced out '],
  ['first-1\r\nsecond-2\r\n', 'first-1\nsecond-2\n'],
])('the file %j gives %j', async (content, value) => {
  const { data } = await synth({ addons: [settings({ a: { $file: 'private/a' } })] }, { 'private/a': content });
  expect(data).toEqual({ a: value });
});

test('an output that holds an input is private, and is blocked if it is for Git', async () => {
  const addons = [settings({ colour: { $env: 'BF_COLOUR' } })];
  expect((await synth({ addons })).modesOf('ultramarine')).toEqual([0o600]);
  const forGit = await synth({ addons, delivery: {} });
  expect(forGit).toMatchObject({ status: 2, written: [], output: expect.stringMatching(/settings unencrypted/) });
  expect(forGit.output).not.toContain('ultramarine');
  const terraform = { providers: { kubernetes: { username: { $env: 'BF_COLOUR' } } } };
  const stacks = await synth({ addons: [], terraform }, {}, '--target', 'terraform');
  expect(stacks.modesOf('ultramarine')).toEqual([0o600, 0o600, 0o600]);
});

test.each([
  ['a private manifest', { paths: ['secret-manifests'] }, []],
  ['a private manifest, in stacks', { paths: ['secret-manifests'] }, ['--target', 'terraform']],
])('what %s holds is an input, whatever it is called', async (_, options, flags) => {
  const digests = new Set();
  for (const colour of ['teal-1', 'teal-2']) {
    const files = { 'secret-manifests/map.json': configMap('settings', { colour }) };
    const { modesOf, written } = await synth({ addons: [{ use: 'manifests', with: options }] }, files, ...flags);
    expect(modesOf(colour)).toEqual([0o600]);
    digests.add(written.map(([, text]) => text.replace(colour, '')).join());
  }
  expect(digests.size).toBe(1);
});

test('all missing inputs are named at once, and nothing is written', async () => {
  const other = { use: 'namespaces', with: { names: [{ $env: 'BF_EMPTY' }] }, registry: { $file: 'gone' } };
  const { status, output, written } = await synth({ addons: [settings({ a: { $env: 'BF_UNSET' } }), other] });
  expect({ status, written }).toEqual({ status: 1, written: [] });
  expect(output).toMatch(/brownfield.yaml:\d+: addons\[0\].patches\[0\].patch.data.a: .* BF_UNSET is not set/);
  expect(output).toMatch(/addons\[1\].with.names\[0\]: .* BF_EMPTY is empty/);
  expect(output).toContain('addons[1].registry: gone does not exist');
  expect(output).toContain('Set BF_UNSET');
});

test('what is not used is not demanded', async () => {
  const unset = { $env: 'BF_UNSET' };
  const config = {
    'x-spare': unset,
    addons: [{ ...settings({ a: unset }), enabled: false }],
    terraform: { providers: { kubernetes: { token: unset } } },
  };
  expect((await synth(config)).status).toBe(0);
  expect((await synth(config, {}, '--target', 'terraform')).output).toContain('kubernetes.token: the environment');
});

test.each([
  [{ addons: [settings({ a: { $env: 'BF_COLOUR', default: 'x' } })] }, 'has one key'],
  [{ addons: [settings({ a: { $file: 5 } })] }, 'has one key'],
  [{ addons: [{ use: { $env: 'BF_COLOUR' } }] }, 'use: this cannot be a secret input'],
  [{ addons: [{ use: 'namespaces', with: { names: [{ $file: 'bad' }] } }] }, 'names[0]'],
])('%j is refused without a value shown', async (config, message) => {
  const { status, output } = await synth(config, { bad: 'Not_A_Label_9' });
  expect(status).toBe(1);
  expect(output).toContain(message);
  expect(output).not.toMatch(/ultramarine|Not_A_Label/);
});

describe('in a fleet', () => {
  const team = {
    'team/addons.yaml': { addons: [settings({ a: { $file: 'value' } }, '../map.json')] },
    'team/value': 'of-the-team\n',
  };
  const addonsFrom = 'team/addons.yaml';

  test("a team's file needs leave, and its paths start there", async () => {
    const refused = await synth({ clusters: [cluster('a', { addonsFrom })] }, team);
    expect(refused.output).toMatch(/team\/addons.yaml:\d+: .*may not read[^]*allowSecretInputs/);
    const allowed = await synth({ clusters: [cluster('a', { addonsFrom, allowSecretInputs: true })] }, team);
    expect(allowed.data).toEqual({ a: 'of-the-team' });
  });

  test("a team's addon may not use the operator's sops keys", async () => {
    const files = {
      [addonsFrom]: { addons: [settings({}, 'any.json')] },
      'team/any.json': { ...configMap('settings', {}), sops: { mac: 'ENC[...]' } },
    };
    const { output } = await synth({ clusters: [cluster('a', { addonsFrom })] }, files);
    expect(output).toMatch(/may not use your keys[^]*allowSecretInputs/);
  });

  test.each([
    [
      'another cluster has it',
      (input: object) => ({
        clusters: [cluster('x', {}), cluster('y', { addons: [{ ...settings({ a: input }), name: 'own' }] })],
      }),
    ],
    [
      "another cluster's profile has it",
      (input: object) => ({
        profiles: [{ selector: { tier: 'y' }, overrides: { manifests: { patches: patches({ a: input }) } } }],
        clusters: [cluster('x', {}), cluster('y', { labels: { tier: 'y' } })],
      }),
    ],
    [
      'its addon is disabled',
      (input: object) => ({
        clusters: [cluster('x', { addons: [{ ...settings({ a: input }), name: 'off', enabled: false }] })],
      }),
    ],
    [
      'an override replaces it',
      (input: object) => ({
        addons: [settings({ a: input })],
        clusters: [cluster('x', { overrides: { manifests: { patches: patches({ a: 'region-north-1' }) } } })],
      }),
    ],
  ])("an input leaves a cluster's files and their modes alone if %s", async (_, fleetWith) => {
    const outputOfX = async (value: string) => {
      process.env.BF_REGION = value;
      const config = { addons: [settings({ a: 'region-north-1' })], ...fleetWith({ $env: 'BF_REGION' }) };
      const { written } = await synth(config);
      return written.filter(([path]) => path.startsWith('out/x/'));
    };
    const apart = await outputOfX('region-south-2');
    expect(apart.map(([path]) => path)).toContain('out/x/2-addons/01-manifests.k8s.yaml');
    expect(apart.filter(([path]) => path.endsWith('.gitignore'))).toEqual([]);
    expect(JSON.stringify(apart)).toContain(digestOf(configMap('settings', { a: 'region-north-1' })));
    expect(await outputOfX('region-north-1')).toEqual(apart);
  });

  test('an override replaces an input, and a missing one fails only its cluster', async () => {
    const overrides = { manifests: { patches: patches({ a: { $env: 'BF_COLOUR' } }) } };
    const clusters = [cluster('a', { overrides }), cluster('b', {})];
    const { data, output } = await synth({ addons: [settings({ a: { $env: 'BF_UNSET' } })], clusters });
    expect(data).toEqual({ a: 'ultramarine-7731' });
    expect(output).toMatch(/error: b: .*BF_UNSET/);
  });
});

test('a digest tells nothing of an input, and is as before for other objects', () => {
  registerSecretInputs(['first-value-1', 'second-value-2']);
  const holding = (value: string, host = 'db') => configMap('a', { dsn: `${host}?p=${value}`, coded: btoa(value) });
  expect(declaredDigest(holding('first-value-1'))).toBe(declaredDigest(holding('second-value-2')));
  expect(declaredDigest(holding('first-value-1'))).not.toBe(declaredDigest(holding('first-value-1', 'other')));
  expect(declaredDigest(holding('ordinary'))).toBe(digestOf(holding('ordinary')));
});

test('the JSON schema allows an input for text, and only where it works', () => {
  const schema = JSON.parse(readFileSync(join(ROOT, 'schema/brownfield.json'), 'utf8'));
  const isValid = new Ajv({ strict: false, unicodeRegExp: false }).compile(schema);
  const names = (name: unknown) => ({ name: 'p', addons: [{ use: 'namespaces', with: { names: [name] } }] });
  expect(isValid(names({ $env: 'A' }))).toBe(true);
  expect(isValid(names({ $env: 'A', $file: 'b' }))).toBe(false);
  expect(isValid({ name: { $env: 'A' }, addons: [] })).toBe(false);
});
