import type * as JsDiff from 'diff';

/** A stretch that two sequences share, or that differs: `[start, end)` in each. */
export interface Run {
  readonly isSame: boolean;
  readonly before: readonly [number, number];
  readonly after: readonly [number, number];
}

/** The search costs up to length times edits. A limit on steps, unlike one on time, gives the same plan everywhere. */
const MOST_STEPS = 20_000_000;
const MOST_EDITS = 1500;

/** Shared and differing stretches in turn. Past the limit, all from the first difference to the last is one stretch. */
export function runsOf(before: readonly string[], after: readonly string[]): Run[] {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [left, right] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];

  const runs: Run[] = [];
  const add = (isSame: boolean, removed: number, added: number): void => {
    if (removed + added === 0) return;
    const [from, to] = [runs.at(-1)?.before[1] ?? 0, runs.at(-1)?.after[1] ?? 0];
    const joined = runs.at(-1)?.isSame === isSame ? runs.pop() : undefined;
    runs.push({
      isSame,
      before: [joined?.before[0] ?? from, from + removed],
      after: [joined?.after[0] ?? to, to + added],
    });
  };
  const maxEditLength = Math.min(MOST_EDITS, Math.ceil(MOST_STEPS / (left.length + right.length)));
  const changes = left.length > 0 && right.length > 0 ? jsDiff().diffArrays(left, right, { maxEditLength }) : undefined;
  add(true, head, head);
  if (!changes) add(false, left.length, right.length);
  for (const { added, removed, count } of changes ?? [])
    add(!added && !removed, added ? 0 : count, removed ? 0 : count);
  add(true, tail, tail);
  return runs;
}

/** Most plans compare no text, so it is loaded on first use. */
function jsDiff(): typeof JsDiff {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- import() would make the planner asynchronous
  return require('diff') as typeof JsDiff;
}
