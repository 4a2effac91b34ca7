import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { RunContext } from '../../lib/apply/context';
import { planFleet } from '../../lib/commands/plan';
import { COMMANDS } from '../../lib/commands/registry';
import { ROOT, scratch } from '../support/scratch';

test('each folder with a command line is registered under its own name', async () => {
  const folder = join(ROOT, 'lib/commands');
  const names = readdirSync(folder).filter((name) => existsSync(join(folder, name, 'cli.ts')));
  expect(COMMANDS.map(({ syntax }) => syntax.split(' ')[0]).sort()).toEqual(names.sort());
  for (const { syntax, load } of COMMANDS)
    expect((await load()).run).toBe(jest.requireActual<any>(join(folder, syntax.split(' ')[0], 'cli')).run);
});

describe('a command as a library function', () => {
  const CONFIG = { name: 'shop', addons: [{ use: 'namespaces', with: { names: ['web'] } }] };
  const SNAPSHOT = join(ROOT, 'apps/k3s/snapshot.json');
  const fileOf = (config: object) => join(scratch({ 'brownfield.yaml': config }), 'brownfield.yaml');
  const contextWith = (more: Partial<RunContext> = {}) => ({
    connection: {},
    progress: jest.fn(),
    show: jest.fn(),
    confirm: jest.fn(),
    ...more,
  });

  test('plans the same for a config without clusters as for a fleet of one', async () => {
    const [alone] = await planFleet({ file: fileOf(CONFIG), cluster: SNAPSHOT }, contextWith());
    const fleet = fileOf({ ...CONFIG, clusters: [{ name: 'eu', snapshot: SNAPSHOT }] });
    const [member] = await planFleet({ file: fleet }, contextWith());
    const actionsOf = ({ result }: typeof alone) => result.objects.map(({ name, action }) => `${action} ${name}`);
    expect([alone.name, member.name]).toEqual([undefined, 'eu']);
    expect(actionsOf(alone)).toContain('create web');
    expect(actionsOf(member)).toEqual(actionsOf(alone));
  });

  test('starts on no further cluster once it is aborted', async () => {
    const [stopping, reason] = [new AbortController(), new Error('Called off.')];
    const clusters = ['a', 'b'].map((name) => ({ name, snapshot: 'missing.json' }));
    const context = contextWith({ signal: stopping.signal, progress: jest.fn(() => stopping.abort(reason)) });
    await expect(planFleet({ file: fileOf({ ...CONFIG, clusters }), concurrency: 1 }, context)).rejects.toBe(reason);
    expect((context.progress as jest.Mock).mock.calls).toEqual([[expect.stringMatching(/^error: a: .*missing\.json/)]]);
  });
});
