import { isPlainWord, secretInputMask, withoutValues } from '../../secrets/text/known';
import { holdsCredential, SWITCH } from '../../secrets/text/names';
import { MASK } from '../../secrets/text/shapes';
import type { Line } from '../../secrets/text/text-lines';
import { groupBy, unique } from '../../support/collections';

/** Less text, around a mask or in its place, is in other lines by chance. */
const SHORTEST_FRAME = 4;
const SHORTEST_PASSWORD = 6;
/** It bounds the time that a rewritten file takes. */
const MOST_COMPARED = 50;
const NAME = /[A-Za-z][\w-]*/g;
/** An argument as it is typed: no variable, flag, path or name of a field. */
const ARGUMENT = /(?<=^|[\s"'])[^\s"'$/-][^\s"'/]*(?<![:=])(?=$|[\s"'])/g;
const WORD = /[^\s"']+/g;
/** A flag, a variable or an operator. */
const HARMLESS = /^(?:--[a-z]+(?:-[a-z]+)*|\$\{?[A-Z_]+\}?|\W{1,3}|-\w)$/;

/**
 * The live lines of a text that has secret inputs. Their last values are unknown and may be anywhere, so a line that
 * goes shows only what the declared text shows too. If every input is where it was, an edited word is shown as well.
 */
export function withoutFormerInputs(live: readonly Line[], declared: readonly Line[]): Line[] {
  const mask = secretInputMask() ?? String;
  const staying = new Map(declared.map((line) => [line.actual, line]));
  const existing = new Set(live.map(({ actual }) => actual));
  const added = declared.filter(({ actual }) => !existing.has(actual));
  const going = live.filter(({ actual }) => !staying.has(actual));
  const moves = added
    .filter(({ actual }) => mask(actual) !== actual)
    .map(({ actual, shown }) => {
      const frame = mask(actual);
      const fillings = going.flatMap((line) => {
        const values = valuesIn(line.actual, frame);
        return values ? { line, values } : [];
      });
      return { shown, fillings };
    });
  const rotated = new Map(moves.flatMap(({ shown, fillings }) => fillings.map(({ line }) => [line, shown] as const)));
  const lastValues = moves.flatMap(({ fillings }) => fillings.flatMap(({ values }) => values));
  const isInPlace = moves.every(({ fillings }) => fillings.length > 0);
  const edits = groupBy(isInPlace ? added.filter(({ actual, shown }) => actual === shown) : [], ({ shown }) =>
    shapeOf(shown),
  );
  const words = new Set(declared.flatMap(({ shown }) => wordsOf(shown)));
  const starts = new Set([...words].map(startOf));
  const known = (word: string): string =>
    words.has(word) || HARMLESS.test(word) ? word : `${starts.has(startOf(word)) ? startOf(word) : ''}${MASK}`;

  return live.map((line) => {
    const { actual, shown } = line;
    const same = staying.get(actual);
    if (same) return same.shown === actual ? line : same;
    const rest = withoutValues(mask(shown), lastValues);
    const isEdit = ({ shown: other }: Line): boolean =>
      wordsOf(other).filter((word, index) => word !== wordsOf(shown)[index]).length === 1;
    const isEdited = edits.get(shapeOf(shown))?.slice(0, MOST_COMPARED).some(isEdit);
    return { actual, shown: rotated.get(line) ?? (isEdited ? rest : rest.replace(WORD, known)) };
  });
}

function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}

/** Such as `--level=`. */
function startOf(word: string): string {
  return word.slice(0, word.indexOf('=') + 1);
}

/** The same for two texts that differ only in which letters or digits they have. */
function shapeOf(text: string): string {
  return text
    .replace(/[a-z]+/g, 'a')
    .replace(/[A-Z]+/g, 'A')
    .replace(/\d+/g, '0');
}

/** What a line has in the place of each mask of a frame. Undefined if it does not fit that. */
function valuesIn(line: string, frame: string): string[] | undefined {
  const [first = '', ...parts] = frame.split(MASK);
  const last = parts.pop() ?? '';
  if (!line.startsWith(first) || !line.endsWith(last)) return undefined;
  let rest = line.slice(first.length, line.length - last.length);
  const values: string[] = [];
  for (const part of parts) {
    const end = rest.indexOf(part);
    if (end < 0) return undefined;
    values.push(rest.slice(0, end));
    rest = rest.slice(end + part.length);
  }
  return [...values, rest];
}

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
