import type { Line } from '../../secrets/text/text-lines';
import { groupBy } from '../../support/collections';
import { runsOf } from './runs';

const CONTEXT_LINES = 3;
const CONTEXT_CHARACTERS = 30;
/** Two changes in a line are alike if this many characters before them are too, which is about a field's name. */
const SAME_LEAD = 16;
const LONG_LINE = 160;
const MASK_NOTE = '\\ A masked value changed';
/** In a larger rewrite, lines are shown whole, which bounds the time spent on comparing words. */
const MOST_PAIRED = 50;
const INVISIBLE = /[^\S ]|[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}]/gu;
const SYMBOLS: Readonly<Record<string, string>> = { '\t': '→', '\r': '␍' };

/** A unified diff. Each line starts with `-`, `+`, a space, `@@` for a position, or `\` for a note. */
export function lineDiff(before: readonly Line[], after: readonly Line[]): string[] {
  const actual = (lines: readonly Line[]): string[] => lines.map((line) => line.actual);
  const runs = runsOf(actual(before), actual(after));
  return runs.flatMap((run, index) => {
    const [old, next] = [before.slice(...run.before), after.slice(...run.after)];
    if (!run.isSame) return changedLines(old, next);
    // A line may be part of a credential in one version only.
    const context = (start: number, end: number): string[] =>
      next.slice(start, end).map(({ shown, actual: text }, row) => {
        return ` ${visible(cut(shown === text ? (old[start + row]?.shown ?? shown) : shown))}`;
      });
    const leading = index > 0 ? CONTEXT_LINES : 0;
    const trailing = index < runs.length - 1 ? CONTEXT_LINES : 0;
    if (next.length <= leading + trailing) return context(0, next.length);
    const position = trailing > 0 ? [`@@ line ${run.after[1] - trailing + 1} @@`] : [];
    return [...context(0, leading), ...position, ...context(next.length - trailing, next.length)];
  });
}

export function hasInvisible(text: string): boolean {
  return text.search(INVISIBLE) >= 0;
}

function changedLines(old: readonly Line[], next: readonly Line[]): string[] {
  const [removed, added] = [old.map(({ shown }) => shown), next.map(({ shown }) => shown)];
  const note = removed.length === added.length && removed.every((line, row) => line === added[row]) ? [MASK_NOTE] : [];
  const whole = (row: number, end?: number): string[] => [
    ...removed.slice(row, end).map((line) => `-${visible(line)}`),
    ...added.slice(row, end).map((line) => `+${visible(line)}`),
  ];
  const parts: string[][] = [];
  let start = 0;
  for (let row = 0; row < Math.min(removed.length, added.length, MOST_PAIRED); row++) {
    const [from = '', to = ''] = [removed[row], added[row]];
    if (Math.min(from.length, to.length) <= LONG_LINE) continue;
    parts.push(whole(start, row), changedParts(from, to));
    start = row + 1;
  }
  return [...parts, whole(start), note].flat();
}

/** Two long lines as a pair of excerpts for each place where they differ. Like changes are shown once. */
function changedParts(from: string, to: string): string[] {
  if (from === to) return [`-${visible(cut(from))}`, `+${visible(cut(to))}`];
  const words = (text: string): string[] => text.match(/\w{1,16}|[^]/gu) ?? [];
  const [before, after] = [words(from), words(to)];
  const places: { lead: string; removed: string; added: string; trail: string }[] = [];
  let shared = '';
  for (const run of runsOf(before, after)) {
    const [removed, added] = [before.slice(...run.before).join(''), after.slice(...run.after).join('')];
    const last = places.at(-1);
    if (run.isSame) {
      shared = added;
      if (last) last.trail = shared.length > CONTEXT_CHARACTERS ? `${shared.slice(0, CONTEXT_CHARACTERS)}…` : shared;
    } else if (last && shared.length <= CONTEXT_CHARACTERS) {
      last.removed += shared + removed;
      last.added += shared + added;
      last.trail = '';
    } else {
      const lead = shared.length > CONTEXT_CHARACTERS ? `…${shared.slice(-CONTEXT_CHARACTERS)}` : shared;
      places.push({ lead, removed, added, trail: '' });
    }
  }
  const alike = groupBy(places, ({ lead, removed, added }) => JSON.stringify([lead.slice(-SAME_LEAD), removed, added]));
  return [...alike.values()].flatMap((group) => [
    ...group
      .slice(0, 1)
      .flatMap(({ lead, removed, added, trail }) => [
        `-${visible(lead + removed + trail)}`,
        `+${visible(lead + added + trail)}`,
      ]),
    ...(group.length > 1 ? [`\\ The same in ${group.length} places of this line`] : []),
  ]);
}

function cut(line: string): string {
  return line.length > LONG_LINE ? `${line.slice(0, LONG_LINE)}…` : line;
}

function visible(line: string): string {
  const marked = line.replace(INVISIBLE, (one) => SYMBOLS[one] ?? `\\u{${(one.codePointAt(0) ?? 0).toString(16)}}`);
  return marked.trimEnd().padEnd(marked.length, '·');
}
