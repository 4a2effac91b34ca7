// Schemas for what an addon's author wrote, which nothing has type-checked. Each fault says what was expected.
import { types } from 'node:util';
import { z } from 'zod';
import { formatPath } from '../kubernetes/objects/field-path';
import { type FieldPath, isFields, isList } from '../kubernetes/objects/object';
import { faultsIn, type OptionFault } from './options';

/** @param expected Continues "expected". */
function expecting(expected: string): { error: (issue: { input?: unknown }) => string } {
  return {
    error: ({ input }) =>
      `expected ${expected}, but ${input === undefined ? 'it is missing' : `got ${typeOf(input)}`}.`,
  };
}

export function aValue(expected: string, fits: (value: unknown) => boolean): z.ZodType {
  return z.custom(fits, expecting(expected));
}

export function aText(expected: string = 'text', fits: (text: string) => boolean = (): boolean => true): z.ZodType {
  return z.string(expecting(expected)).refine(fits, `expected ${expected}.`);
}

export function aFunction(signature: string): z.ZodType {
  return aValue(`a function, ${signature}`, (value) => typeof value === 'function');
}

export function aList(expected: string, item: z.ZodType = aText()): z.ZodType {
  return z.array(item, expecting(expected));
}

/** To zod, a promise, a Set and a schema are objects too. */
export function aMap(expected: string, fields: z.ZodType = z.unknown()): z.ZodType {
  return aValue(expected, (value) => typeOf(value) === 'a map').pipe(fields);
}

export function aMapOf(expected: string, item: z.ZodType): z.ZodType {
  return aMap(expected, z.object({}).catchall(item));
}

export function aSchema(example: string): z.ZodType {
  return aValue(`a zod schema, such as ${example}`, isSchema);
}

/** With "g" or "y", a pattern remembers where its last match ended. */
export function anImagePattern(): z.ZodType {
  return aValue(
    'a regular expression without the flags g and y, such as /\\/controller$/',
    (value) => types.isRegExp(value) && !value.global && !value.sticky,
  );
}

export function describeFault({ path, message }: OptionFault): string {
  return `${formatPath(path)}: ${message}`;
}

/** For the result of the function at a path. */
export function faultsOfResult(expected: string, schema: z.ZodType, result: unknown, path: FieldPath): string[] {
  // Nobody awaits it, and a rejection must not end the process before the fault is printed.
  if (types.isPromise(result)) result.catch(() => undefined);
  const faults = faultsIn(schema, result);
  if (faults.length === 0) return [];
  const detail = faults.every((fault) => fault.path.length > 0)
    ? faults.map((fault) => describeFault({ ...fault, path: ['result', ...fault.path] })).join(' ')
    : `It returned ${typeOf(result)}.`;
  return [describeFault({ path, message: `it must return ${expected}. ${detail}` })];
}

function isSchema(value: unknown): boolean {
  return isFields(value) && typeof value.safeParse === 'function';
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
