import { join } from 'node:path';
import { defineAddon, defineChartAddon, z } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import { BUILT_IN_NAMES, loadBuiltIn } from '../../lib/addons/catalogue';
import { checkDefinition } from '../../lib/constructs/check-definition';
import { omit } from '../../lib/kubernetes/objects/object';
import { cli } from '../support/cli';
import { configMap, deployment } from '../support/objects';
import { scratch } from '../support/scratch';

const common = { contract: 1, name: 'cache', description: 'A cache.' };
const chartAddon = (fields: object) =>
  defineChartAddon({ ...common, chart: { source: './absent' }, image: /\/cache$/, ...fields });
const addon = (fields: object) =>
  defineAddon({ ...common, options: z.strictObject({}), render: ({ add }) => add([configMap('a')]), ...fields });
const plan = (Class: any, live: any[] = [], props = {}) =>
  testPlan((platform) => new Class(platform, 'cache', props), new TestCluster(live));
const THIS_FILE = '(./test/constructs/definitions.test.ts)';

test.each(BUILT_IN_NAMES)('%s would pass the check that built-in addons skip', async (name) => {
  const { isBuiltIn, knowledge, ...definition } = (await loadBuiltIn(name))!;
  expect([isBuiltIn, checkDefinition({ ...definition, knowledge: omit({ ...knowledge }, ['signs']) })]).toEqual([
    true,
    [],
  ]);
});

describe('defineChartAddon', () => {
  test.each([
    [{ provide: ['a'] }, 'provide: unknown key. Did you mean "provides"?'],
    [{ render() {} }, 'render: unknown key.'],
    [{ contract: undefined }, 'contract: expected the number 1, but it is missing.'],
    [{ image: 'example.com/cache' }, 'image: expected a regular expression'],
    [{ image: /cache/g }, 'image: expected a regular expression without the flags g and y'],
    [{ provides: 'cache' }, "provides: expected a list of capabilities, such as ['ingress'], but got text."],
    [{ options: z.object({}) }, 'options: expected a map of zod schemas without z.object()'],
    [{ options: { size: 3 } }, 'options.size: expected a zod schema'],
    [{ options: { version: z.int() } }, 'options.version: every chart addon has an option of this name.'],
    [{ options: { registry: z.string() } }, 'options.registry: every chart addon has'],
    [{ chart: '../chart' }, "chart: expected { repo, source, version }, or for a folder { source: './chart' }"],
    [{ chart: { repo: 'http://127.0.0.1:9', source: 'a' } }, 'chart.version: expected an exact version'],
    [{ chart: { source: 'a', version: '1.0.0' } }, 'chart.version: only a chart with a repo'],
    [{ values: async () => ({}) }, 'values: expected a function that is not async'],
    [{ values: { a: 1 } }, 'values: expected a function'],
    [{ kubernetes: '>=1.30' }, 'kubernetes: expected { min, max }'],
    [{ addObjects: [] }, 'addObjects: expected a function'],
    [{ knowledge: { find: {} } }, 'knowledge.find: unknown key. Did you mean "finds"?'],
  ])('refuses %p', (fields, fault) => {
    expect(() => chartAddon(fields)).toThrow(`Addon cache ${THIS_FILE}: ${fault}`);
  });

  test('reports every fault at once, and another contract alone', () => {
    expect(() => chartAddon({ name: 'Cache', image: 'a' })).toThrow(/name: expected a name for a Helm.*\n.*image: /);
    expect(() => chartAddon({ contract: 2, more: 1 })).toThrow('was built for version 2');
  });

  const running = [deployment('theirs', { image: 'example.com/team/cache:1' })];
  test.each([
    [{ values() {} }, /values: it must return a map .* It returned nothing\./],
    [{ values: () => Promise.reject(new Error('late')) }, /values: .* It returned a promise/],
    [{ detect: () => true }, /detect: it must return undefined or \{ provider, facts \}.* It returned a boolean\./],
    [{ detect: () => ({ provider: 'It' }) }, /result\.facts: expected a map, but it is missing\./],
    [{ requires: () => 'ingress' }, /requires: it must return a list of names\. It returned text\./],
    [
      { knowledge: { finds: { cache: () => false } }, detect: ({ cluster }) => cluster.find('cache') },
      /^Addon cache: knowledge\.finds\.cache: it must return .* It returned a boolean\./,
    ],
  ])('refuses what %p returns, whether it installs or reuses', async (fields, fault) => {
    await expect(plan(chartAddon(fields))).rejects.toThrow(fault);
    await expect(plan(chartAddon(fields), running)).rejects.toThrow(fault);
  });

  test('what its chart refuses names the addon once', () =>
    expect(plan(chartAddon({}), [], { chart: 'oci://example.com/cache' })).rejects.toThrow(
      /^Addon cache: its part helm: version: this is required.*\nCheck the addon's own options/,
    ));
});

describe('defineAddon', () => {
  test.each([
    [{ options: { size: z.int() } }, 'options: expected a zod schema'],
    [{ render: undefined }, 'render: expected a function'],
    [{ requires: 'ingress' }, 'requires: expected a list'],
    [{ reads: 'Secret' }, 'reads: expected a list of kinds'],
    [{ provides: 'cache' }, 'provides: expected a list'],
    [{ requires: new Set() }, "requires: expected a list of capabilities, such as ['ingress'], but got a Set."],
    [{ requires: [1] }, 'requires[0]: expected text, but got a number.'],
    [{ kubernetes: '>=1.30' }, 'kubernetes: expected { min, max }'],
    [{ kubernetes: { mim: '1.30' } }, 'kubernetes.mim: unknown key. Did you mean "min"?'],
    [{ heldBy: () => [] }, 'heldBy: expected a list'],
    [{ witness: { kind: 'Service', name: 'a' } }, 'witness: expected a function'],
    [{ outputs: { a: () => 'a' } }, 'outputs.a: expected { description, value }'],
    [{ knowledge: { finds: { a: true } } }, 'knowledge.finds.a: expected a function'],
  ])('refuses %p, once it is used', async (fields, fault) => {
    const Class = addon(fields);
    await expect(plan(Class)).rejects.toThrow(`Addon cache ${THIS_FILE}: ${fault}`);
  });

  test.each([
    [{ provide: ['a'] }, 'provide: unknown key. Did you mean "provides"?'],
    [{ description: undefined }, 'description: expected text'],
  ])('still installs with %p, and warns', async (fields, fault) => {
    const result = await plan(addon(fields));
    expect(result.problems).toMatchObject([
      { severity: 'warning', code: 'addon-definition', message: expect.stringContaining(fault) },
    ]);
    expect([result.object('ConfigMap', 'a')?.action, result.addon('cache')?.provides]).toEqual(['create', []]);
  });

  test("keys of the author's own are left alone", async () => {
    expect((await plan(addon({ homepage: 'a', helper() {}, detect: () => false }))).codes).toEqual([]);
  });

  test.each([
    [{ provides: () => 'cache' }, 'provides: it must return a list of names. It returned text.'],
    [{ detect: () => true }, 'detect: it must return undefined or { provider, facts }'],
    [{ detect: () => ({ facts: {} }) }, 'result.provider: expected text, but it is missing.'],
  ])('refuses what %p returns', (fields, fault) => expect(plan(addon(fields))).rejects.toThrow(fault));

  test('detect may be async', async () => {
    const result = await plan(addon({ detect: async () => ({ provider: 'Theirs', facts: {} }) }));
    expect(result).toMatchObject({ codes: [], addons: [{ action: 'reuse', reason: 'Theirs is already installed' }] });
  });

  test('null leaves a field out', async () => {
    const fields = ['instance', 'provides', 'kubernetes', 'heldBy', 'witness', 'knowledge', 'detect', 'reuse'];
    const result = await plan(addon(Object.fromEntries(fields.map((field) => [field, null]))));
    expect(result).toMatchObject({ codes: [], addons: [{ action: 'install', reason: 'declared' }] });
  });

  test("a construct's wrong option lists the right ones", () =>
    expect(plan(addon({ options: z.strictObject({ size: z.int() }) }))).rejects.toThrow('Its options are size.'));
});

describe('in a config', () => {
  const source = (fields: string) =>
    `const { z } = require(${JSON.stringify(require.resolve('zod'))});
    exports.Mine = { name: 'mine', description: '', options: z.strictObject({ size: z.int().optional() }), render() {}, ${fields} };`;
  async function planWith(fields: string, entries = '{ use: ./mine.js }') {
    const folder = scratch({ 'brownfield.yaml': `name: p\naddons: [${entries}]\n`, 'mine.js': source(fields) });
    const { stderr } = await cli('plan', '-f', join(folder, 'brownfield.yaml'), '--assume-empty');
    return { stderr, file: join(folder, 'mine.js') };
  }

  test('a missing contract is named, with the file', async () => {
    const { stderr, file } = await planWith('');
    expect(stderr).toContain(`Addon mine (${file}): contract: expected the number 1, but it is missing.`);
  });

  test('the command that an option error suggests works', async () => {
    const { stderr } = await planWith('contract: 1', '{ use: ./mine.js, with: { sise: 1 } }');
    const [, use] = /"brownfield addons (.+)" lists its options/.exec(stderr)!;
    expect(await cli('addons', use)).toMatchObject({ status: 0, stdout: expect.stringContaining('size') });
  });

  test.each([
    ['contract: 1, render() { null.x }', undefined],
    ['contract: 1, render() { null.x }', '{ use: ./mine.js }, { use: ./mine.js, name: again }'],
    ['contract: null.x', undefined],
  ])("BROWNFIELD_DEBUG shows the author's frame: %s", async (fields, entries) => {
    process.env.BROWNFIELD_DEBUG = '1';
    const { stderr, file } = await planWith(fields, entries).finally(() => delete process.env.BROWNFIELD_DEBUG);
    expect(stderr).toContain(`${file}:2:`);
  });
});
