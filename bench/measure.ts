import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ROOT, scratch } from '../test/support/scratch';

export interface Command {
  readonly argv: readonly string[];
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string>>;
  /** Removed before each run, since brownfield does not rewrite a file that is already right. */
  readonly outdir?: string;
  /** @default 0 */
  readonly exitStatus?: number;
  /** Throws unless the run did the work. It is not timed. */
  readonly check: (stdout: string) => void;
}

/** Commands whose times add up; or a function that prepares each run, and hands its commands to `run`. */
export type Side = readonly Command[] | ((run: Run) => Promise<number>);

type Run = (commands: readonly Command[]) => Promise<number>;

export interface Comparison {
  readonly work: string;
  readonly peer: string;
  readonly ours: Side;
  readonly theirs: Side;
  /** The least that could do the job in our way. */
  readonly floor?: Side;
  readonly maxRatio?: number;
  readonly maxMegabytes?: number;
  readonly maxMemoryRatio?: number;
  /** @default 11 */
  readonly pairs?: number;
}

export const brownfield = (...args: string[]): string[] => [
  process.execPath,
  join(ROOT, 'build/lib/cli/bin.js'),
  ...args,
];
export const peer = (name: string, ...args: string[]): string[] => [
  process.execPath,
  join(ROOT, 'bench/peers', name),
  ...args,
];

/** See peers/floor.cjs. */
export const floor = (...args: string[]): Command => ({
  argv: peer('floor.cjs', ...args),
  check: (stdout) => assert.match(stdout, /^(?:read|wrote) [1-9]/),
});

/** Whole-process wall time, in milliseconds. */
export async function time({
  argv: [program = '', ...args],
  cwd,
  env,
  outdir,
  exitStatus = 0,
  check,
}: Command): Promise<number> {
  if (cwd && outdir) rmSync(join(cwd, outdir), { recursive: true, force: true });
  const start = performance.now();
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr] = await Promise.all([buffer(child.stdout), buffer(child.stderr), once(child, 'close')]);
  const status = child.exitCode;
  const elapsed = performance.now() - start;
  if (status !== exitStatus)
    throw new Error(
      `${program} ${args.join(' ')} exited ${String(status)}:\n${stderr.toString()}${stdout.toString().slice(-2000)}`,
    );
  check(stdout.toString());
  return elapsed;
}

export const prepare = (command: Omit<Command, 'check'>): Promise<unknown> =>
  time({ ...command, check: () => undefined });

function median(values: readonly number[]): number {
  return values.toSorted((left, right) => left - right)[Math.floor(values.length / 2)] ?? NaN;
}

export interface Cost {
  readonly milliseconds: number;
  readonly megabytes: number;
}

/** For a program of Node's. The memory is its own peak, without that of the programs that it runs. */
export async function costOf(command: Command): Promise<Cost> {
  const file = join(scratch(), 'peak');
  const [node = '', ...args] = command.argv;
  const argv = [node, '--require', join(ROOT, 'bench/peers/peak-memory.cjs'), ...args];
  const milliseconds = await time({ ...command, argv, env: { ...command.env, PEAK_MEMORY_FILE: file } });
  return { milliseconds, megabytes: Math.round(Number(readFileSync(file, 'utf8')) / 1024) };
}

export const peakMegabytes = async (command: Command): Promise<number> => (await costOf(command)).megabytes;

function measure(side: Side, run: Run): Promise<number> {
  return typeof side === 'function' ? side(run) : run(side);
}

interface Pair {
  readonly ours: number;
  readonly theirs: number;
  readonly floor: number;
}

/** The first pair warms caches and is dropped. The sides take turns going first. */
async function timePairs(comparison: Comparison): Promise<Pair[]> {
  const total: Run = async (commands) => {
    let sum = 0;
    for (const command of commands) sum += await time(command);
    return sum;
  };
  const pairs: Pair[] = [];
  for (let index = 0; index <= (comparison.pairs ?? 11); index++) {
    const pair = { ours: 0, theirs: 0, floor: 0 };
    const sides = ['ours', 'theirs', 'floor'] as const;
    for (const side of index % 2 === 0 ? sides : sides.toReversed())
      pair[side] = await measure(comparison[side] ?? [], total);
    pairs.push(pair);
  }
  return pairs.slice(1);
}

interface Figure {
  readonly value: number;
  readonly target?: number;
  readonly unit: string;
}

async function memoryFigures({ ours, theirs, maxMegabytes, maxMemoryRatio }: Comparison): Promise<Figure[]> {
  const peak = async (side: Side): Promise<number> =>
    measure(side, async (commands) => Math.max(...(await Promise.all(commands.map(peakMegabytes)))));
  if (maxMegabytes) return [{ value: await peak(ours), target: maxMegabytes, unit: ' MB' }];
  if (!maxMemoryRatio) return [];
  return [{ value: (await peak(ours)) / (await peak(theirs)), target: maxMemoryRatio, unit: 'x memory' }];
}

/** A row of the table. */
export async function compare(comparison: Comparison): Promise<string[]> {
  const pairs = await timePairs(comparison);
  const ratio = {
    value: median(pairs.map(({ ours, theirs }) => ours / theirs)),
    target: comparison.maxRatio,
    unit: 'x',
  };
  const figures = [ratio, ...(await memoryFigures(comparison))];
  const targets = figures.flatMap(({ target, unit }) => (target === undefined ? [] : `${target}${unit}`));
  const isMet = figures.every(({ value, target = Infinity }) => value <= target);
  return [
    comparison.work,
    comparison.peer,
    ...(['ours', 'theirs'] as const).map((side) => `${Math.round(median(pairs.map((pair) => pair[side])))} ms`),
    figures.map(({ value, unit }) => `${value.toFixed(unit === ' MB' ? 0 : 2)}${unit}`).join(', '),
    comparison.floor ? `${median(pairs.map((pair) => pair.floor / pair.theirs)).toFixed(2)}x` : '',
    targets.length === 0 ? 'none' : `${targets.join(', ')}: ${isMet ? 'met' : 'MISSED'}`,
  ];
}
