import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { main } from '../../lib/cli/main';
import { Api, ApiError } from '../../lib/cluster/client/api';
import { plan as planOf } from '../../lib/commands/plan/platform';
import { loadConfig } from '../../lib/config/load-platform';
import { emptyCluster } from '../../lib/model/snapshot';
import { Platform } from '../../lib/outputs/cdk8s/platform';
import { cli } from '../support/cli';
import { FakeApi } from '../support/fake-api';
import { configMap, namespace } from '../support/objects';
import { listOf, readFiles, scratch } from '../support/scratch';

// The fake server has no Leases.
jest.mock('../../lib/cluster/lock', () => ({
  Lock: class {
    api: unknown;
    signal = new AbortController().signal;
    constructor(api: unknown) {
      this.api = api;
    }
    async acquire() {}
    async confirm() {}
    async release() {}
  },
}));

const WARNING = 'unused-object-rule';
const ADDONS = 'addons: [{ use: manifests, with: { paths: [objects.json] } }]';
const OWN = 'addons: [{ use: ./mine.js }]';
const FLEET = 'clusters: [{ name: east, context: east }, { name: west, context: west }]';
const QUIET = `quiet: [${WARNING}]`;

/** A config whose plan has one warning. */
function project(lines: string[] = [ADDONS], objects: object[] = [configMap('web')]) {
  const folder = scratch({
    'brownfield.yaml': ['name: test', 'objects: { ConfigMap/default/gone: { ignore: [data.a] } }', ...lines].join('\n'),
    'objects.json': listOf(...objects),
    'mine.js': `module.exports = { contract: 1, name: 'mine', description: 'Mine.',
      options: require(${JSON.stringify(require.resolve('zod'))}).z.strictObject({}),
      render(context) { context.warn('acme-no-backup', 'No backup.', 'Make one.'); } };`,
  });
  const file = join(folder, 'brownfield.yaml');
  const out = join(folder, 'out');
  return {
    file,
    out,
    plan: (...args: string[]) => cli('plan', '-f', file, '--assume-empty', ...args),
    synth: (...args: string[]) => cli('synth', '-f', file, '--assume-empty', '-o', out, ...args),
    run: (...args: string[]) => cli(...args, '-f', file),
  };
}

let api: FakeApi;
beforeEach(() => {
  api = Object.assign(new FakeApi(), { close: () => undefined });
  jest.spyOn(Api, 'connect').mockResolvedValue(api as any);
});
afterEach(() => jest.restoreAllMocks());

describe('--fail-on', () => {
  test.each([
    [[WARNING]],
    [['take-over', WARNING]],
    [[`take-over,${WARNING}`]],
    [['take-over,', WARNING]],
    [[`take-over ${WARNING}`]],
    [[WARNING, '--fail-on', 'take-over']],
  ])('%j makes the warning an error', async (codes) => {
    const { status, stdout } = await project().plan('--json', '--fail-on', ...codes);
    expect(status).toBe(2);
    expect(JSON.parse(stdout)).toMatchObject({ blocked: true, problems: [{ severity: 'error', code: WARNING }] });
  });

  test('leaves other warnings alone', async () => {
    expect(await project().plan('--fail-on', 'take-over')).toEqual(await project().plan());
  });

  test('blocks every command, format and cluster, and nothing is written', async () => {
    const { plan, synth, run, out } = project();
    const failOn = ['--fail-on', WARNING];
    for (const result of [
      await plan(...failOn),
      await plan('--format', 'markdown', ...failOn),
      await synth(...failOn),
      await synth('--target', 'terraform', ...failOn),
      await run('plan', '--server-dry-run', ...failOn),
      await run('apply', '--yes', ...failOn),
    ])
      expect(result).toMatchObject({ status: 2, stdout: expect.stringContaining('Blocked by 1 error') });
    expect([existsSync(out), api.log]).toEqual([false, []]);

    const fleet = project([ADDONS, FLEET]);
    const { clusters } = JSON.parse((await fleet.plan('--json', ...failOn)).stdout);
    expect(clusters.map(({ status }) => status)).toEqual(['blocked', 'blocked']);
    expect([(await fleet.synth(...failOn)).status, existsSync(fleet.out)]).toEqual([2, false]);
  });

  test.each([
    [ADDONS, 'take-ovr', 'Did you mean "take-over"?'],
    [ADDONS, 'nothing-like-it-at-all', 'there is no problem code "nothing-like-it-at-all".'],
    [ADDONS, '', 'It is blank.'],
    [ADDONS, ',', 'Give the code of a warning.'],
    [OWN, 'take-ovr', 'Did you mean "take-over"?'],
    [OWN, 'acme-no-bakup', 'Did you mean "acme-no-backup"?'],
  ])('with %s, "%s" is refused', async (addons, code, message) => {
    const { synth, run, out } = project([addons]);
    for (const result of [await synth('--fail-on', code), await run('apply', '--yes', '--fail-on', code)])
      expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
    expect([existsSync(out), api.log]).toEqual([false, []]);
  });

  test("takes an outside addon's code, whether the plan has it or not", async () => {
    const { plan } = project([OWN]);
    expect((await plan('--fail-on', 'acme-no-backup')).status).toBe(2);
    expect(await plan('--fail-on', 'acme-not-checked')).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('"acme-not-checked" is not a built-in code'),
    });
  });
});

describe('quiet', () => {
  test('hides the warning from every command and format, and changes no file and no object', async () => {
    const [loud, quiet] = [project(), project([ADDONS, QUIET])];
    expect((await loud.synth()).stdout).toContain(WARNING);
    expect((await loud.run('apply', '--yes')).stdout).toContain(WARNING);
    const applied = JSON.stringify(api.objects);
    for (const result of [
      await quiet.plan(),
      await quiet.plan('--json'),
      await quiet.plan('--format', 'markdown'),
      await quiet.synth(),
      await quiet.run('plan', '--server-dry-run'),
      await project([ADDONS, QUIET, FLEET]).plan(),
    ])
      expect(result).toMatchObject({ status: 0, stdout: expect.not.stringContaining(WARNING) });
    expect(readFiles(quiet.out)).toEqual(readFiles(loud.out));

    appendFileSync(loud.file, `\n${QUIET}`);
    expect(await loud.run('apply', '--yes')).toMatchObject({ status: 0, stdout: expect.not.stringContaining(WARNING) });
    expect(JSON.stringify(api.objects)).toBe(applied);
  });

  test('holds for doctor', async () => {
    const codesWith = async (...lines: string[]) =>
      JSON.parse((await project([ADDONS, ...lines]).run('doctor', '--json')).stdout).problems.map(({ code }) => code);
    api.put({
      ...namespace('old', undefined, { deletionTimestamp: '2020-01-01T00:00:00Z' }),
      status: { phase: 'Terminating' },
    });
    expect(await codesWith()).toContain('being-deleted');
    expect(await codesWith('quiet: [being-deleted]')).not.toContain('being-deleted');
  });

  test('holds in the library, and for an outside addon', async () => {
    const cluster = emptyCluster();
    const objects = { 'ConfigMap/default/gone': { ignore: ['data.a'] } };
    expect((await new Platform('test', { objects }).resolve({ cluster })).problems).toHaveLength(1);
    expect((await new Platform('test', { objects, quiet: [WARNING] }).resolve({ cluster })).problems).toEqual([]);
    const { platform } = await loadConfig(project([OWN, 'quiet: [acme-no-backup]']).file);
    expect((await planOf(platform, { cluster })).problems.map(({ code }) => code)).toEqual([WARNING]);
    expect(() => new Platform('test', { quiet: ['take-ovr'] })).toThrow(/quiet\[0\].*Did you mean "take-over"/);
  });

  test('hides no error, and gives way to --fail-on', async () => {
    const invalid = project([ADDONS, 'quiet: [invalid-field]'], [{ ...configMap('web'), immutable: 'text' }]);
    expect(await invalid.plan()).toMatchObject({ status: 2, stdout: expect.stringContaining('invalid-field') });
    const both = await project([ADDONS, QUIET]).plan('--fail-on', WARNING);
    expect(both).toMatchObject({ status: 2, stdout: expect.stringContaining(WARNING) });
  });

  test.each([
    ['take-ovr', 'there is no problem code "take-ovr". Did you mean "take-over"?'],
    ['nothing-like-it-at-all', 'there is no problem code "nothing-like-it-at-all".'],
    ['declared-twice', '"declared-twice" is always an error'],
  ])('%s is refused at its line', async (code, message) => {
    const { status, stderr } = await project([ADDONS, 'quiet:', `  - ${WARNING}`, `  - ${code}`]).plan();
    expect(status).toBe(1);
    expect(stderr).toContain(`brownfield.yaml:6: quiet[1]: ${message}`);
  });
});

describe('apply --json', () => {
  async function apply(file: string, args: string[], answer?: string) {
    const printed = { stdout: '', stderr: '', beforeQuestion: '' };
    const status = await main(['apply', '--json', '-f', file, ...args], {
      out: (text) => void (printed.stdout += text),
      err: (text) => void (printed.stderr += text),
      hasColour: () => false,
      ask: async () => ((printed.beforeQuestion = printed.stderr), answer),
    });
    return { status, ...printed, ...JSON.parse(printed.stdout) };
  }

  test('is the plan, with the result', async () => {
    const { file, run } = project();
    const plan = JSON.parse((await run('plan', '--json', '--server-dry-run')).stdout);
    const { status, stdout } = await apply(file, ['--yes']);
    expect([status, JSON.parse(stdout)]).toEqual([0, { ...plan, result: 'applied' }]);
    expect(api.get('ConfigMap default/web')).toBeDefined();
    expect(await apply(file, [])).toMatchObject({ status: 0, result: 'nothing-to-do', hasChanges: false });
  });

  test('shows the plan before it asks, and says why nothing was written', async () => {
    const { file } = project();
    expect(await apply(file, [], 'n')).toMatchObject({
      status: 1,
      result: 'cancelled',
      hasChanges: true,
      beforeQuestion: expect.stringContaining('ConfigMap default/web'),
    });
    expect(await apply(file, [])).toMatchObject({
      status: 1,
      result: 'failed',
      error: { remedy: 'Pass --yes to go ahead.' },
    });
    expect(await apply(file, ['--fail-on', WARNING])).toMatchObject({ status: 2, result: 'blocked', blocked: true });
    expect(api.log).toEqual([]);
    expect(await apply(file, [], 'y')).toMatchObject({ status: 0, result: 'applied' });
  });

  test('masks a failure', async () => {
    const password = ['correct', 'horse', 'battery'].join('-');
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData: { password } };
    api.admit = ({ subject }) => {
      if (subject === 'Secret default/db') throw new ApiError(403, `${password} is weak`);
    };
    const failed = await apply(project([ADDONS], [secret]).file, ['--yes']);
    expect(failed).toMatchObject({
      status: 1,
      result: 'failed',
      hasChanges: true,
      error: { message: expect.stringContaining('*** is weak'), remedy: expect.any(String) },
    });
    expect(failed.stdout + failed.stderr).not.toContain(password);
  });

  test('is a document too when there is no plan', async () => {
    const failed = { status: 1, version: 1, result: 'failed' };
    expect(await apply(project([ADDONS, FLEET]).file, [])).toMatchObject(failed);
    jest.spyOn(Api, 'connect').mockRejectedValue(new Error('boom'));
    expect(await apply(project().file, [])).toMatchObject({ ...failed, platform: 'test', error: { message: 'boom' } });
  });
});
