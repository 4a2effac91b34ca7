import { isPlainWord } from '../../secrets/text/known';
import { holdsCredential, SWITCH } from '../../secrets/text/names';
import { MASK } from '../../secrets/text/shapes';
import type { Line } from '../../secrets/text/text-lines';
import { unique } from '../../support/collections';

/** Less text, around a mask or in its place, is in other lines by chance. */
const SHORTEST_FRAME = 4;
const SHORTEST_PASSWORD = 6;
const NAME = /[A-Za-z][\w-]*/g;
/** An argument as it is typed: no variable, flag, path or name of a field. */
const ARGUMENT = /(?<=^|[\s"'])[^\s"'$/-][^\s"'/]*(?<![:=])(?=$|[\s"'])/g;

/**
 * The live lines, with more masked in those that go. A password that was replaced or removed is no longer in the config,
 * so only its surroundings tell: it stands where a masked one stands in another line, or beside a credential's name.
 */
export function withoutFormerSecrets(live: readonly Line[], declared: readonly Line[]): Line[] {
  const staying = new Set(declared.map(({ actual }) => actual));
  const frames = unique(
    [...live, ...declared].filter(({ actual, shown }) => actual !== shown).map(({ shown }) => shown),
  )
    .filter((shown) => shown.includes(MASK))
    .map((shown) => [shown.slice(0, shown.indexOf(MASK)), shown.slice(shown.lastIndexOf(MASK) + MASK.length)] as const)
    .filter((frame) => frame.join('').replace(/\s/g, '').length >= SHORTEST_FRAME);
  let words: ReadonlySet<string> | undefined;
  const isDeclared = (word: string): boolean =>
    (words ??= new Set(declared.flatMap(({ shown }) => shown.match(ARGUMENT) ?? []))).has(word);

  return live.map((line) => {
    const { actual, shown } = line;
    if (staying.has(actual)) return line;
    const frame = frames.find(
      ([start, end]) =>
        shown.startsWith(start) && shown.endsWith(end) && mayFill(shown.slice(start.length, shown.length - end.length)),
    );
    if (frame && !shown.includes(MASK)) return { actual, shown: frame.join(MASK) };
    const names = (shown.match(NAME) ?? []).filter((name) => holdsCredential(name));
    if (names.length === 0) return line;
    const mayBePassword = (word: string): boolean =>
      word.length >= SHORTEST_PASSWORD &&
      !isPlainWord(word.replace(/[.,;]$/, '')) &&
      !word.includes(MASK) &&
      !names.some((name) => word.includes(name)) &&
      !isDeclared(word);
    return { actual, shown: shown.replace(ARGUMENT, (word) => (mayBePassword(word) ? MASK : word)) };
  });
}

function mayFill(text: string): boolean {
  return text.length >= SHORTEST_FRAME && !SWITCH.test(text);
}
