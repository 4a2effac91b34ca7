// What the API server would refuse or prune in a value, by its schema. CEL rules, formats and `oneOf` are left to it.

import { listOf } from '../../support/text';
import { type Fields, isFields, isList, sameJson } from '../objects/object';
import { QUANTITY } from '../objects/quantity';
import { hasReference } from '../objects/reference';
import { EMBEDDED_RESOURCE, fieldSchema, INT_OR_STRING, OPEN, RESOURCE_FIELDS, type Schema } from './schema';
import { isQuantitySchema, itemId, listKeysOf } from './structure';

/** Each is also the keyword of the schema that sets it. */
type Bound = `${'min' | 'max'}${'imum' | 'Items' | 'Length' | 'Properties'}`;
type ValueFault = 'type' | 'enum' | 'pattern' | 'quantity' | 'base64' | Bound;

/** Where a value departs from its schema. */
export interface FieldFault {
  readonly kind: ValueFault | 'unknown' | 'required' | 'repeated';
  readonly path: (string | number)[];
  readonly value: unknown;
  /** The value's schema; for the last three kinds, that of the map or list that holds it. */
  readonly schema: Schema;
}

/** How the server reads one sort of object. */
export interface Rules {
  readonly valueFault: (value: unknown, schema: Schema) => ValueFault | undefined;
  readonly missingFields: (map: Fields, schema: Schema) => readonly string[];
  readonly repeatedItems: (list: readonly unknown[], schema: Schema) => readonly number[];
  readonly isUnchecked: (key: string, schema: Schema, isRoot: boolean) => boolean;
}

type Faults = FieldFault[] | undefined;

const NONE: readonly never[] = [];
/** Beyond this length, comparing each pair of a list's items costs more than naming them. */
const SHORT_LIST = 32;
const BASE64 = /^[A-Za-z0-9+/\r\n]*(?:=[\r\n]*){0,2}$/;

/** These are decoded into Go types, and checked by code that their schemas do not describe. */
export const BUILT_IN: Rules = {
  valueFault: builtInFault,
  missingFields: () => NONE,
  repeatedItems,
  // A CRD's own schema is most of its size, and none of it is the user's writing.
  isUnchecked: (key) => key === 'openAPIV3Schema',
};

export const CUSTOM: Rules = {
  valueFault: customFault,
  missingFields: (map, { required = NONE, properties }) =>
    required.filter((key) => !Object.hasOwn(map, key) && properties?.[key]?.default === undefined),
  repeatedItems: () => NONE,
  isUnchecked: (key, schema, isRoot) => (isRoot || schema[EMBEDDED_RESOURCE] === true) && RESOURCE_FIELDS.includes(key),
};

export function faultsIn(object: unknown, schema: Schema, rules: Rules): readonly FieldFault[] {
  return walk(object, schema, rules, true) ?? NONE;
}

/** This runs for every field of every object, so paths are built only on the way back from a fault. */
function walk(value: unknown, schema: Schema, rules: Rules, isRoot: boolean): Faults {
  if (value === null || value === undefined || schema === OPEN) return undefined;
  const kind = rules.valueFault(value, schema);
  if (kind && typeof value === 'string' && hasReference(value)) return undefined;
  let faults: Faults = kind && [{ kind, path: [], value, schema }];
  if (kind === 'type' || kind === 'quantity') return faults;

  if (isList(value)) {
    for (let index = 0; index < value.length; index++)
      faults = withFaultsAt(index, walk(value[index], schema.items ?? OPEN, rules, false), faults);
    for (const index of rules.repeatedItems(value, schema))
      (faults ??= []).push({ kind: 'repeated', path: [index], value: value[index], schema });
  } else if (isFields(value) && (schema.type === 'object' || schema.properties)) {
    for (const key of rules.missingFields(value, schema))
      (faults ??= []).push({ kind: 'required', path: [key], value: undefined, schema });
    for (const key in value) {
      if (rules.isUnchecked(key, schema, isRoot)) continue;
      const inner = fieldSchema(schema, key);
      if (inner) faults = withFaultsAt(key, walk(value[key], inner, rules, false), faults);
      else (faults ??= []).push({ kind: 'unknown', path: [key], value: value[key], schema });
    }
  }
  return faults;
}

function withFaultsAt(step: string | number, found: Faults, faults: Faults): Faults {
  if (!found) return faults;
  const all = faults ?? [];
  for (const fault of found) {
    fault.path.unshift(step);
    all.push(fault);
  }
  return all;
}

function builtInFault(value: unknown, schema: Schema): ValueFault | undefined {
  if (isQuantitySchema(schema))
    return typeof value === 'number' || (typeof value === 'string' && QUANTITY.test(value.trim()))
      ? undefined
      : 'quantity';
  if (!isOfType(value, schema)) return 'type';
  // The server takes "" for a field that is not set.
  if (typeof value !== 'string' || value === '') return undefined;
  if (schema.enum && !schema.enum.includes(value)) return 'enum';
  return schema.format === 'byte' && !isBase64(value) ? 'base64' : undefined;
}

function customFault(value: unknown, schema: Schema): ValueFault | undefined {
  if (!isOfType(value, schema)) return 'type';
  if (schema.enum && !schema.enum.some((allowed) => sameJson(allowed, value))) return 'enum';
  if (typeof value === 'number') return brokenBound(value, schema, 'minimum', 'maximum');
  if (isList(value)) return brokenBound(value.length, schema, 'minItems', 'maxItems');
  // Defaults may yet bring a map to its minProperties.
  if (isFields(value))
    return Object.keys(value).length > Number(schema.maxProperties ?? Infinity) ? 'maxProperties' : undefined;
  if (typeof value !== 'string') return undefined;
  if (schema.pattern && matchesPattern(value, schema.pattern) === false) return 'pattern';
  return brokenBound(Array.from(value).length, schema, 'minLength', 'maxLength');
}

function isOfType(value: unknown, schema: Schema): boolean {
  if (schema[INT_OR_STRING] === true) return typeof value === 'string' || Number.isInteger(value);
  if (schema.type === 'object') return isFields(value);
  if (schema.type === 'array') return isList(value);
  if (schema.type === 'integer') return Number.isInteger(value);
  return !schema.type || typeof value === schema.type;
}

function brokenBound(size: number, schema: Schema, lower: Bound, upper: Bound): Bound | undefined {
  const [low, high] = [schema[lower], schema[upper]];
  if (typeof low === 'number' && (size < low || (size === low && schema.exclusiveMinimum === true))) return lower;
  if (typeof high === 'number' && (size > high || (size === high && schema.exclusiveMaximum === true))) return upper;
  return undefined;
}

/** Patterns are Go's. Undefined for one that JavaScript would read differently, or not at all. */
export function matchesPattern(text: string, pattern: string): boolean | undefined {
  if (/\[:\w+:\]|\\[AzpPQ]/.test(pattern)) return undefined;
  try {
    return new RegExp(pattern).test(text);
  } catch {
    return undefined;
  }
}

/** As Go reads it: padded, and with line breaks anywhere. */
function isBase64(text: string): boolean {
  let length = 0;
  for (let index = 0; index < text.length; index++) if (text[index] !== '\n' && text[index] !== '\r') length++;
  return length % 4 === 0 && BASE64.test(text);
}

/** The positions of the items that repeat an earlier one, in a list that is a set or has keys. */
export function repeatedItems(list: readonly unknown[], schema: Schema): readonly number[] {
  if (list.length < 2 || (!listKeysOf(schema) && schema['x-kubernetes-list-type'] !== 'set')) return NONE;
  const seen = list.length > SHORT_LIST ? new Set<string>() : undefined;
  let repeated: number[] | undefined;
  list.forEach((item, index) => {
    if (!isSameItem(item, item, schema)) return;
    const isRepeated = seen
      ? seen.size === seen.add(itemId(item, schema)).size
      : list.findIndex((other) => isSameItem(other, item, schema)) < index;
    if (isRepeated) (repeated ??= []).push(index);
  });
  return repeated ?? NONE;
}

/** An item that lacks a key is the same as none, not even itself. */
function isSameItem(left: unknown, right: unknown, list: Schema): boolean {
  const keys = listKeysOf(list);
  if (!keys) return sameJson(left, right);
  if (!isFields(left) || !isFields(right)) return false;
  for (const key of keys) {
    const fallback = list.items?.properties?.[key]?.default;
    const value = left[key] ?? fallback;
    if (value === undefined || value !== (right[key] ?? fallback)) return false;
  }
  return true;
}

/** It follows the field's path, and never quotes the value, which may be a secret. */
export function describeFault({ kind, schema }: Pick<FieldFault, 'kind' | 'schema'>): string {
  switch (kind) {
    case 'unknown':
      return 'is not in the schema, and would be dropped';
    case 'required':
      return 'is required';
    case 'repeated':
      return `repeats the ${listOf(listKeysOf(schema) ?? ['value'])} of an earlier item`;
    case 'type':
      return `must be of type ${schema[INT_OR_STRING] === true ? 'integer or string' : (schema.type ?? '')}`;
    case 'enum':
      return `must be one of ${(schema.enum ?? []).map((allowed) => JSON.stringify(allowed)).join(', ')}`;
    case 'pattern':
      return `must match ${schema.pattern ?? ''}`;
    case 'quantity':
      return 'must be a quantity';
    case 'base64':
      return 'must be base64';
    default:
      return `breaks ${kind} ${String(schema[kind])}`;
  }
}
