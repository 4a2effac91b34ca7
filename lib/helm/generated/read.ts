import {
  agreeing,
  decode,
  type Draw,
  drawsIn,
  encode,
  type Encoded,
  isEncoded,
  isWordCharacter,
  type Part,
  PATTERNS,
  steadyText,
} from './parts';

type Gap = Draw | Encoded;

/** What a live text has in the places of a generated text's draws. */
export interface Reading {
  /** Base64 that is all drawn and cannot be read further is here whole. */
  readonly texts: ReadonlyMap<Gap, string>;
  /** It has text that may be the old value of a draw which was not found. */
  readonly isDoubtful: boolean;
}

interface Candidate {
  readonly gap: Gap;
  readonly start: number;
  readonly end: number;
  readonly score: number;
}

/** The same length and whole words count for as much as this many characters of context. */
const SHAPE_SCORE = 8;
const EDGE_SCORE = 4;

/** Whether the chart says nothing in this text but what it draws. */
export function isAllDrawn(parts: readonly Part[]): boolean {
  return steadyText(parts).trim() === '';
}

export function write(parts: readonly Part[], textOf: (draw: Draw) => string, reading?: Reading): string {
  return parts
    .map((part) => {
      if (typeof part === 'string') return part;
      if (!isEncoded(part)) return textOf(part);
      return reading?.texts.get(part) ?? encode(write(part.parts, textOf, reading));
    })
    .join('');
}

/** Finds the draws in a text that an earlier render gave, whose other parts may have changed since. */
export function read(parts: readonly Part[], live: string): Reading {
  const found = inOrder(parts, live) ?? (isAllDrawn(parts) ? new Map<Gap, string>() : byContext(parts, live));
  const texts = new Map<Gap, string>();
  const isMissing = parts.some((part) => typeof part !== 'string' && !found.has(part));
  let isDoubtful = isMissing && hasUnexplainedDraw(live, [steadyText(parts), ...found.values()]);
  for (const [gap, text] of found) {
    if (!isEncoded(gap)) {
      texts.set(gap, text);
      continue;
    }
    const decoded = decode(text);
    const inner =
      decoded === undefined ? { texts: new Map<Gap, string>(), isDoubtful: true } : read(gap.parts, decoded);
    if (isAllDrawn(gap.parts) && inner.texts.size === 0) texts.set(gap, text);
    else isDoubtful ||= inner.isDoubtful;
    for (const [one, its] of inner.texts) texts.set(one, its);
  }
  return { texts, isDoubtful };
}

/** Whether the live text is this one, but for its draws. */
export function fits(parts: readonly Part[], live: string, reading: Reading = read(parts, live)): boolean {
  return write(parts, (draw) => reading.texts.get(draw) ?? '\0', reading) === live;
}

/** Undefined unless all else is as it was. */
function inOrder(parts: readonly Part[], live: string): Map<Gap, string> | undefined {
  const [only] = parts;
  if (parts.length === 1 && typeof only === 'object') return new Map([[only, live]]);
  const found = new Map<Gap, string>();
  let position = 0;
  for (const part of parts) {
    const end =
      typeof part === 'string'
        ? live.startsWith(part, position) && position + part.length
        : endOfLike(part, live, position);
    if (end === undefined || end === false) return undefined;
    if (typeof part !== 'string') found.set(part, live.slice(position, end));
    position = end;
  }
  return position === live.length ? found : undefined;
}

/** Where a value ends that starts here and looks like the samples. */
function endOfLike(gap: Gap, live: string, start: number): number | undefined {
  const pattern = patternOf(gap);
  pattern.lastIndex = start;
  return pattern.test(live) ? pattern.lastIndex : undefined;
}

const patterns = new WeakMap<Gap, RegExp>();

function patternOf(gap: Gap): RegExp {
  const source = (): string => {
    if (isEncoded(gap)) return '[\\dA-Za-z+/]{6,}={0,2}';
    if (gap.shape !== 'plain') return PATTERNS[gap.shape].source;
    const all = gap.samples.join('');
    const character = all.includes('\n') ? '[^]' : '.';
    return `${/^[\dA-Za-z]+$/.test(all) ? '[\\dA-Za-z]' : character}{${gap.samples[0]?.length ?? 0}}`;
  };
  const pattern = patterns.get(gap) ?? new RegExp(source(), 'y');
  patterns.set(gap, pattern);
  return pattern;
}

/** Gives each draw the place whose surroundings are most like its own. With a choice of several, it gets none. */
function byContext(parts: readonly Part[], live: string): Map<Gap, string> {
  const steady = parts.filter((part) => typeof part === 'string').join('\0');
  const textOf = ({ start, end }: Candidate): string => live.slice(start, end);
  // What the chart still says itself was not drawn.
  const isSteady = (text: string): boolean => text.length >= 6 && steady.includes(text);
  let open = parts
    .flatMap((_, index) => candidatesFor(parts, index, live))
    .filter((one) => !isSteady(textOf(one)))
    .sort((left, right) => right.score - left.score);
  const found = new Map<Gap, string>();
  for (let [best] = open; best; [best] = open) {
    const { gap, start, end, score } = best;
    const tied = open.filter((one) => one.score === score);
    // The items of a list all look alike, and are paired in order.
    const isClear =
      new Set(tied.filter((one) => one.gap === gap).map(textOf)).size <= new Set(tied.map((one) => one.gap)).size;
    if (isClear) found.set(gap, textOf(best));
    open = open.filter((one) => one.gap !== gap && !(isClear && one.start < end && start < one.end));
  }
  return found;
}

function candidatesFor(parts: readonly Part[], index: number, live: string): Candidate[] {
  const gap = parts[index];
  if (typeof gap !== 'object') return [];
  const [before = '', after = ''] = [parts[index - 1], parts[index + 1]].map((one) =>
    typeof one === 'string' ? one : '',
  );
  const [isFirst, isLast] = [index <= Math.sign(before.length), index >= parts.length - 1 - Math.sign(after.length)];
  const lineBefore = before.length - before.lastIndexOf('\n') - 1;
  const lineAfter = after.split('\n', 1)[0]?.length ?? 0;
  const isEdge = (position: number): boolean =>
    !isWordCharacter(live[position - 1]) || !isWordCharacter(live[position]);

  const candidates: Candidate[] = [];
  for (let start = 0; start < live.length; start++) {
    const left = agreeing(before, before.length - 1, live, start - 1, -1);
    const fromStart = isFirst && left === before.length && left === start;
    const consider = (end: number, isLike: boolean): void => {
      const right = agreeing(after, 0, live, end, 1);
      const toEnd = isLast && right === after.length && end + right === live.length;
      const hasLeft = fromStart || left >= Math.max(lineBefore, 3);
      const hasRight = toEnd || right >= Math.max(lineAfter, 3);
      const isShaped = isLike && isEdge(start) && isEdge(end);
      // A value of another length was set by hand, or by an older chart, and only its line can vouch for it.
      const isLikely = isLike
        ? isShaped || (hasLeft && isWordCharacter(after[0])) || (hasRight && isWordCharacter(before.at(-1)))
        : hasLeft && (right > 0 || toEnd);
      const score = left + right + (isShaped ? SHAPE_SCORE : 0) + (Number(fromStart) + Number(toEnd)) * EDGE_SCORE;
      if (isLikely && end > start && isOfItsKind(gap, live.slice(start, end), left + right > 0))
        candidates.push({ gap, start, end, score });
    };
    const end = endOfLike(gap, live, start);
    if (end !== undefined) consider(end, true);
    if (left === 0 && !fromStart) continue;
    const [line = ''] = live.slice(start, start + 4096).split('\n', 1);
    const delimiter = after === '' || isWordCharacter(after[0]) ? -1 : line.indexOf(after[0] ?? '');
    consider(start + (delimiter < 0 ? line.length : delimiter), false);
  }
  return candidates;
}

/** Without any context, only a text that looks drawn is taken. */
function isOfItsKind(gap: Gap, text: string, hasContext: boolean): boolean {
  if (isEncoded(gap)) return decode(text) !== undefined && (hasContext || drawsIn([gap]).length === 1);
  if (gap.shape === 'plain') return hasContext || hasUnexplainedDraw(text, []);
  return new RegExp(`^(?:${PATTERNS[gap.shape].source})$`).test(text);
}

function hasUnexplainedDraw(live: string, explained: readonly string[]): boolean {
  const looksDrawn = (word: string): boolean => /\d/.test(word) || /[a-z][A-Z].*[A-Z]/.test(word);
  const words = live.replace(PATTERNS.bcrypt, '').match(/[\dA-Za-z]{8,}/g) ?? [];
  return words.some((word) => looksDrawn(word) && !explained.some((text) => text.includes(word)));
}
