import { unique } from '../../support/collections';
import { withStep } from '../objects/field-path';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  forEachChild,
  isEmpty,
  isList,
  listAt,
  pick,
  sameJson,
} from '../objects/object';
import type { Schema } from './schema';
import { childSchema, isAtomic, itemId, listKeysOf } from './structure';

// A field set is the tree in managedFields: "f:name" is a field, "k:{...}" or "v:..." a list item, and "." the map or
// item itself.

/** The keys that lead to a field in a field set. */
export type FieldId = readonly string[];

/** A field of one object. */
export interface Field {
  readonly path: FieldPath;
  /** The same with list items named by their keys. */
  readonly keyedPath: string;
  /** Inside an atomic value, that of the value, since one manager holds it whole. */
  readonly id: FieldId;
  readonly isInsideAtomic: boolean;
  /** Its key is the user's choice, as a label's is. */
  readonly isMapEntry: boolean;
  readonly schema: Schema;
}

export function rootField(schema: Schema): Field {
  return { path: [], keyedPath: '', id: [], isInsideAtomic: false, isMapEntry: false, schema };
}

export function childField(parent: Field, value: unknown, step: string | number): Field {
  const { schema } = parent;
  const isInsideAtomic = parent.isInsideAtomic || (value !== undefined && isAtomic(value, schema));
  const item = at(value, step);
  const keys = typeof step === 'number' ? listKeysOf(schema)?.filter((key) => at(item, key) !== undefined) : undefined;
  const named = keys?.length ? { keys: keys.map((key) => [key, String(at(item, key))] as const) } : step;
  return {
    path: [...parent.path, step],
    keyedPath: withStep(parent.keyedPath, named),
    id: isInsideAtomic ? parent.id : [...parent.id, typeof step === 'number' ? itemId(item, schema) : `f:${step}`],
    isInsideAtomic,
    isMapEntry: typeof schema.additionalProperties === 'object',
    schema: childSchema(schema, step),
  };
}

/** The key or position in a value that a key of a field set names; undefined if the value lacks it. */
export function stepNamed(key: string, value: unknown, schema: Schema): string | number | undefined {
  if (key.startsWith('f:')) return at(value, key.slice(2)) === undefined ? undefined : key.slice(2);
  const index = listAt(value).findIndex((item) => itemId(item, schema) === key);
  return index < 0 ? undefined : index;
}

/** The part of another version of a value that stands for one of its children. */
export function counterpart(other: unknown, value: unknown, step: string | number, schema: Schema): unknown {
  if (typeof step === 'string' || isAtomic(value, schema)) return at(other, step);
  const index = stepNamed(itemId(at(value, step), schema), other, schema);
  return index === undefined ? undefined : at(other, index);
}

/** The fields that applying a value would own. */
export function fieldSetOf(value: unknown, schema: Schema): Fields {
  const set: Record<string, unknown> = {};
  if (isAtomic(value, schema)) return set;
  forEachChild(value, (child, step) => {
    const inner = fieldSetOf(child, childSchema(schema, step));
    if (typeof step === 'string') set[`f:${step}`] = inner;
    else set[itemId(child, schema)] = isEmpty(inner) ? inner : { '.': {}, ...inner };
  });
  return set;
}

/** The part of a value that a field set covers. A list item is found by its keys, so this needs no schema. */
export function partIn(set: Fields, value: unknown): unknown {
  const keys = Object.keys(set).filter((key) => key !== '.');
  if (isEmpty(set) || typeof value !== 'object' || value === null) return value;
  if (!isList(value)) {
    const held = Object.entries(value).filter(([name]) => `f:${name}` in set);
    return Object.fromEntries(held.map(([name, child]) => [name, partIn(fieldsAt(set, `f:${name}`), child)]));
  }
  return value.flatMap((item) => {
    const named = keys.filter((key) => namesItem(key, item));
    return named.length > 0 ? [partIn(unionOf(named.map((key) => fieldsAt(set, key))), item)] : [];
  });
}

function namesItem(key: string, item: unknown): boolean {
  if (!/^[kv]:/.test(key)) return false;
  const id: unknown = JSON.parse(key.slice(2));
  return key.startsWith('v:') ? sameJson(id, item) : sameJson(id, pick(fieldsAt(item), Object.keys(fieldsAt(id))));
}

export function holds(set: Fields, id: FieldId): boolean {
  return at(set, ...id) !== undefined;
}

export function unionOf(sets: readonly Fields[]): Fields {
  const keys = unique(sets.flatMap((set) => Object.keys(set)));
  return Object.fromEntries(
    keys.map((key) => [key, unionOf(sets.filter((set) => key in set).map((set) => fieldsAt(set, key)))]),
  );
}

/** A set without the fields of another. A parent that loses all its fields goes too. */
export function withoutFields(set: Fields, removed: Fields): Fields {
  const entries = Object.keys(set).flatMap((key): [string, Fields][] => {
    if (!(key in removed)) return [[key, fieldsAt(set, key)]];
    const rest = withoutFields(fieldsAt(set, key), fieldsAt(removed, key));
    return isEmpty(rest) ? [] : [[key, rest]];
  });
  return Object.fromEntries(entries);
}
