// Paths as text: `spec.ports[0].name`, `data["a.conf"]`, `spec.ports[port=80]`, and `spec.ports[*]` for every item.

import { at, type FieldPath, listAt } from './object';

/** The items of a list that have these values. With none, every item. */
interface Items {
  readonly keys: readonly (readonly [field: string, value: string])[];
}

type Step = string | number | Items;

const NAME = /[A-Za-z_][\w-]*/;
const IN_BRACKETS = /\[("(?:[^"\\]|\\.)*")\]|\[(\d+|\*)\]|\[(\w+=[^\]]+)\]/;
const PLAIN_NAME = new RegExp(`^${NAME.source}$`);
/** An addon may also write any name without quotes, and `[]` for `[*]`. */
const STEP = new RegExp(`([^.[]+)|${IN_BRACKETS.source}|\\[\\]`, 'g');

/** What a user may write. */
export const FIELD_PATTERN = new RegExp(`^(?:(?:^|\\.)(${NAME.source})|${IN_BRACKETS.source})+$`);

export function formatPath(path: readonly Step[]): string {
  return path.reduce(withStep, '');
}

/** A printed path, one step longer. */
export function withStep(path: string, step: Step): string {
  if (typeof step === 'object') return `${path}[${step.keys.map((pair) => pair.join('=')).join(',') || '*'}]`;
  if (typeof step === 'number' || !PLAIN_NAME.test(step)) return `${path}[${JSON.stringify(step)}]`;
  return path === '' ? step : `${path}.${step}`;
}

export function parsePath(text: string): Step[] {
  return [...text.matchAll(STEP)].map(([, name, quoted, position, keys]): Step => {
    if (name !== undefined) return name;
    if (quoted !== undefined) return JSON.parse(quoted) as string;
    if (position !== undefined && position !== '*') return Number(position);
    const pairs = keys?.split(',').map((pair) => pair.split('=')) ?? [];
    return { keys: pairs.map(([field = '', ...value]) => [field, value.join('=')]) };
  });
}

/** The paths in an object that a pattern names. Their last fields need not exist. */
export function pathsMatching(pattern: string, object: unknown): FieldPath[] {
  let paths: FieldPath[] = [[]];
  for (const step of parsePath(pattern)) {
    paths = paths.flatMap((path) =>
      typeof step === 'string'
        ? [[...path, step]]
        : listAt(object, ...path).flatMap((item, index) => (isItem(step, item, index) ? [[...path, index]] : [])),
    );
  }
  return paths;
}

function isItem(step: number | Items, item: unknown, index: number): boolean {
  if (typeof step === 'number') return step === index;
  return step.keys.every(([field, value]) => String(at(item, field)) === value);
}

/** Whether a printed path is another, or leads through it. */
export function isWithin(path: string, parent: string): boolean {
  return path.startsWith(parent) && ['', '.', '['].includes(path.charAt(parent.length));
}

/**
 * For tables of fields: whether a path is one of these, whatever its positions in lists. A pattern may start or end
 * with `**`, for any number of fields.
 */
export function anyField(...patterns: readonly string[]): (path: FieldPath) => boolean {
  let parsed: (readonly Step[])[] | undefined;
  return (path) => (parsed ??= patterns.map(parsePath)).some((pattern) => fits(pattern, path));
}

/** Compares from the end, where most fields differ. */
function fits(
  pattern: readonly Step[],
  path: FieldPath,
  steps: number = pattern.length,
  length: number = path.length,
): boolean {
  const [step, last] = [pattern[steps - 1], path[length - 1]];
  if (typeof last === 'number') return fits(pattern, path, steps, length - 1);
  if (step === '**')
    return fits(pattern, path, steps - 1, length) || (length > 0 && fits(pattern, path, steps, length - 1));
  return step === last && (step === undefined || fits(pattern, path, steps - 1, length - 1));
}
