// Checks on what an addon's author wrote, which nothing has type-checked. These are plain functions, because building
// zod schemas would slow every start.
import { types } from 'node:util';
import { type FieldPath, formatPath, isFields, isList } from '../kubernetes/objects/object';
import { suggest } from '../support/text';

/** Gives each fault as "path: what is wrong". */
export type Shape = (value: unknown, path: FieldPath) => string[];

export function fault(path: FieldPath, message: string): string {
  return `${formatPath(path)}: ${message}`;
}

/** @param expected Continues "expected". */
export function shape(expected: string, fits: (value: unknown) => boolean): Shape {
  return (value, path) => {
    if (fits(value)) return [];
    return [
      fault(path, `expected ${expected}, but ${value === undefined ? 'it is missing' : `got ${typeOf(value)}`}.`),
    ];
  };
}

/** For text that must follow a rule, where naming its type would not help. */
export function textShape(expected: string, fits: (text: string) => boolean): Shape {
  return (value, path) => {
    if (typeof value !== 'string') return shape(expected, () => false)(value, path);
    return fits(value) ? [] : [fault(path, `expected ${expected}.`)];
  };
}

export function optional(inner: Shape): Shape {
  return (value, path) => (value === undefined || value === null ? [] : inner(value, path));
}

export function functionShape(signature: string): Shape {
  return shape(`a function, ${signature}`, (value) => typeof value === 'function');
}

export function listShape(expected: string, item: Shape): Shape {
  return (value, path) =>
    isList(value) ? value.flatMap((one, index) => item(one, [...path, index])) : shape(expected, isList)(value, path);
}

/** A map with any keys. */
export function recordShape(expected: string, item: (key: string) => Shape): Shape {
  return (value, path) =>
    isPlainMap(value)
      ? Object.entries(value).flatMap(([key, one]) => item(key)(one, [...path, key]))
      : shape(expected, isPlainMap)(value, path);
}

/** A map with these fields, and perhaps others. */
export function mapShape(expected: string, fields: Readonly<Record<string, Shape>>): Shape {
  return (value, path) =>
    isPlainMap(value)
      ? Object.entries(fields).flatMap(([key, field]) => field(value[key], [...path, key]))
      : shape(expected, isPlainMap)(value, path);
}

export function strictMapShape(expected: string, fields: Readonly<Record<string, Shape>>): Shape {
  return (value, path) => [
    ...Object.keys(isPlainMap(value) ? value : {})
      .filter((key) => !Object.hasOwn(fields, key))
      .map((key) => fault([...path, key], `unknown key. ${suggest(key, Object.keys(fields))}`)),
    ...mapShape(expected, fields)(value, path),
  ];
}

/** For the result of the function at a path. */
export function faultsOfResult(expected: string, inner: Shape, result: unknown, path: FieldPath): string[] {
  // Nobody awaits it, and a rejection must not end the process before the fault is printed.
  if (types.isPromise(result)) result.catch(() => undefined);
  const faults = inner(result, ['result']);
  if (faults.length === 0) return [];
  const detail = faults.every((one) => /^result[.[]/.test(one)) ? faults.join(' ') : `It returned ${typeOf(result)}.`;
  return [fault(path, `it must return ${expected}. ${detail}`)];
}

export function isSchema(value: unknown): boolean {
  return isFields(value) && typeof value.safeParse === 'function';
}

export const TEXT: Shape = shape('text', (value) => typeof value === 'string');

/** With "g" or "y", a pattern remembers where its last match ended. */
export const IMAGE_PATTERN: Shape = shape(
  'a regular expression without the flags g and y, such as /\\/controller$/',
  (value) => types.isRegExp(value) && !value.global && !value.sticky,
);

function isPlainMap(value: unknown): value is Readonly<Record<string, unknown>> {
  return isFields(value) && typeOf(value) === 'a map';
}

/** Never the value itself, which may be a secret. */
function typeOf(value: unknown): string {
  if (value === undefined || value === null) return 'nothing';
  if (typeof value === 'string') return 'text';
  if (types.isAsyncFunction(value)) return 'an async function';
  if (typeof value !== 'object') return `a ${typeof value}`;
  if (isList(value)) return 'a list';
  if (types.isPromise(value)) return 'a promise, as an async function does';
  if (types.isRegExp(value)) return `the regular expression ${String(value)}`;
  if (types.isMap(value) || types.isSet(value)) return types.isMap(value) ? 'a Map' : 'a Set';
  return isSchema(value) ? 'a zod schema' : 'a map';
}
