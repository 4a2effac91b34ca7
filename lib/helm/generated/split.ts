import { AS_IS, FORMS, pemFormOf } from './forms';
import {
  agreeing,
  decode,
  type Draw,
  drawsIn,
  isWordCharacter,
  type Part,
  PATTERNS,
  type Samples,
  type Shape,
} from './parts';

type Span = readonly [start: number, end: number];

/** A shorter value could stand in another text by chance. */
const SHORTEST_SHARED = 6;
/** A shorter run of letters beside a draw counts as a part of it. */
const SHORTEST_AFFIX = 6;
const SHORTEST_BINARY = 64;
const DAY = 86_400_000;

export interface GeneratedText {
  readonly samples: Samples;
  /** It is a Secret's value. */
  readonly isBase64: boolean;
}

/**
 * Takes each text apart. A value that several of them hold, in whatever form, is one draw in all.
 * @param time At which they were rendered.
 */
export function splitTexts(texts: readonly GeneratedText[], time?: string): Part[][] {
  const now = time === undefined ? Date.now() : Date.parse(time);
  const splitAll = (known: readonly Draw[]): Part[][] =>
    texts.map(({ samples, isBase64 }) =>
      isBase64 ? (splitEncoded(samples, known, now) ?? [drawOf(samples)]) : split(samples, known, now),
    );
  const apart = drawsIn(splitAll([]).flat()).filter(
    ({ shape, samples }) => shape === 'plain' && firstOf(samples).length >= SHORTEST_SHARED,
  );
  const distinct = [...new Map(apart.map((draw) => [draw.id, draw])).values()];
  const spellings = distinct.flatMap(inEachForm);
  // One that is made of another is no draw of its own.
  const isOwn = ({ id, samples }: Draw): boolean =>
    !spellings.some((other) => other.id !== id && spansOf(other, samples));
  const own = new Set(distinct.filter(isOwn).map(({ id }) => id));
  return splitAll(spellings.filter(({ id }) => own.has(id)));
}

function inEachForm(draw: Draw): Draw[] {
  return FORMS.map((form) => ({ ...draw, form, samples: draw.samples.map((sample) => form.write(sample)) }));
}

function split(samples: Samples, known: readonly Draw[], now: number): Part[] {
  const around = (spans: readonly Span[], parts: (inner: Samples) => Part[]): Part[] => {
    const slices = (bounds: (span: Span) => Span): Samples =>
      samples.map((sample, index) => sample.slice(...bounds(spans[index] ?? [0, 0])));
    const [before, after] = [slices(([start]) => [0, start]), slices(([, end]) => [end, Infinity])];
    return joined([...split(before, known, now), ...parts(slices((span) => span)), ...split(after, known, now)]);
  };

  for (const shape of ['pem', 'bcrypt', 'time'] as const) {
    const spans = each(samples, (sample) => spanOfShape(shape, sample, now));
    // The time is the same in each render, but the live text may have been made a moment before or after it.
    if (spans)
      return around(spans, (inner) => [shape !== 'time' && isSame(inner) ? firstOf(inner) : drawOf(inner, shape)]);
  }
  if (isSame(samples)) return joined([firstOf(samples)]);
  for (const draw of known) {
    const spans = spansOf(draw, samples);
    if (spans) return around(spans, () => [{ ...draw }]);
  }

  const from = sharedFrom(
    samples,
    samples.map(() => 0),
  );
  for (const alphabet of [/[\dA-Za-z+/]/, /[\dA-Za-z+]/]) {
    const spans = samples.map((sample) => runAt(sample, from, alphabet));
    const runs = samples.map((sample, index) => sample.slice(...(spans[index] ?? [])));
    const encoded = runs.every(isReadableBase64) && !isSame(runs) ? splitEncoded(runs, known, now) : undefined;
    if (encoded) return around(spans, () => encoded);
  }
  return around(spansOfDraw(samples, from), (inner) => [drawOf(inner)]);
}

function splitEncoded(samples: Samples, known: readonly Draw[], now: number): Part[] | undefined {
  const decoded = each(samples, decode);
  return decoded && [{ samples, parts: split(decoded, known, now) }];
}

function drawOf(samples: Samples, shape: Shape = 'plain'): Draw {
  const form = shape === 'pem' ? pemFormOf(firstOf(samples)) : AS_IS;
  return { id: JSON.stringify(samples.map((sample) => form.read?.(sample))), shape, form, samples };
}

function spansOf(draw: Draw, samples: Samples): Span[] | undefined {
  return each(samples, (sample, index): Span | undefined => {
    const text = draw.samples[index];
    const start = text ? sample.indexOf(text) : -1;
    return text && start >= 0 ? [start, start + text.length] : undefined;
  });
}

function spanOfShape(shape: keyof typeof PATTERNS, sample: string, now: number): Span | undefined {
  for (const { 0: text, index } of sample.matchAll(PATTERNS[shape]))
    if (shape !== 'time' || isNear(text, now)) return [index, index + text.length];
  return undefined;
}

function isNear(text: string, now: number): boolean {
  const date = /^(\d{4})-?(\d\d)-?(\d\d)/.exec(text)?.slice(1).join('-') ?? '';
  return [Date.parse(date), Number(text.slice(0, 10)) * 1000].some((time) => Math.abs(time - now) < 2 * DAY);
}

/** The run of these characters at a position, with its padding. */
function runAt(text: string, position: number, alphabet: RegExp): Span {
  let [start, end] = [position, position];
  while (alphabet.test(text[start - 1] ?? '')) start--;
  while (alphabet.test(text[end] ?? '')) end++;
  return [start, end + paddingAt(text, end)];
}

function paddingAt(text: string, position: number): number {
  return /^={1,2}(?![\w=])/.exec(text.slice(position, position + 3))?.[0].length ?? 0;
}

function isReadableBase64(run: string): boolean {
  return run.length >= 8 && !/[^\P{Cc}\s]/u.test(decode(run) ?? '\0');
}

/** From the first difference to where the samples agree again, in whole words. */
function spansOfDraw(samples: Samples, from: number): Span[] {
  const runs = samples.map((sample) => runAt(sample, from, /[\dA-Za-z+/]/));
  // Binary data has steady stretches that are not text.
  const isBinary = runs.every(([start, end]) => end - from >= SHORTEST_BINARY && (end - start) % 4 === 0);
  if (isBinary && runs.every(([start]) => start === 0)) return runs;

  const first = firstOf(samples);
  const ends = nextAgreement(samples, from);
  const [end = 0] = ends;
  const shared = first.slice(end, end + sharedFrom(samples, ends));
  const absorbed = (word = ''): number => (word.length < SHORTEST_AFFIX || /^\d+$/.test(word) ? word.length : 0);
  let start = from;
  while (isWordCharacter(first[start - 1])) start--;
  const before = absorbed(first.slice(start, from));
  const after = absorbed(/^[\dA-Za-z]*/.exec(shared)?.[0]);
  return ends.map((one) => [from - before, one + after + paddingAt(shared, after)]);
}

/** In each sample, the nearest position from which all have the same text. */
function nextAgreement(samples: Samples, from: number): number[] {
  const first = firstOf(samples);
  const tail = Math.min(
    ...samples.map((sample) =>
      Math.min(agreeing(first, first.length - 1, sample, sample.length - 1, -1), sample.length - from),
    ),
  );
  let best = samples.map((sample) => sample.length - tail);
  for (let position = from; position < Math.min(Math.max(...best), first.length - 3); position++) {
    // Letters and digits agree by chance sooner than punctuation does.
    const length = /^[\dA-Za-z]+$/.test(first.slice(position, position + 4)) ? 10 : 4;
    const anchor = first.slice(position, position + length);
    const found = samples.map((sample, index) => (index === 0 ? position : sample.indexOf(anchor, from)));
    const isNearer = Math.max(...found) < Math.max(...best) && Math.max(...found) > from;
    if (anchor.length === length && !found.includes(-1) && isNearer) best = found;
  }
  return best;
}

/** How many characters the samples share from these positions on. */
function sharedFrom(samples: Samples, positions: readonly number[]): number {
  const [first, start] = [firstOf(samples), positions[0] ?? 0];
  return Math.min(...samples.map((sample, index) => agreeing(first, start, sample, positions[index] ?? 0, 1)));
}

function joined(parts: readonly Part[]): Part[] {
  const result: Part[] = [];
  for (const part of parts.filter((one) => one !== '')) {
    const last = result.at(-1);
    if (typeof part === 'string' && typeof last === 'string') result.splice(-1, 1, last + part);
    else result.push(part);
  }
  return result;
}

/** Undefined unless each sample has a result. */
function each<Result>(
  samples: Samples,
  resultOf: (sample: string, index: number) => Result | undefined,
): Result[] | undefined {
  const results = samples.map(resultOf).filter((result) => result !== undefined);
  return results.length === samples.length ? results : undefined;
}

function firstOf([first = '']: Samples): string {
  return first;
}

function isSame(samples: Samples): boolean {
  return samples.every((sample) => sample === samples[0]);
}
