import { type Fields, isFields, isList } from '../../kubernetes/objects/object';
import { QUANTITY } from '../../kubernetes/objects/quantity';
import { hasReference } from '../../kubernetes/objects/reference';
import { fieldSchema, INT_OR_STRING, OPEN, type Schema } from '../../kubernetes/schemas/schema';
import { isQuantitySchema, itemId, listKeysOf } from '../../kubernetes/schemas/structure';

/** Where a value departs from a published schema. */
export interface FieldFault {
  readonly kind: 'field' | 'enum' | 'type' | 'quantity' | 'base64' | 'repeated';
  readonly path: (string | number)[];
  readonly value: unknown;
  /** The value's schema; for `field` and `repeated`, that of the map or list that holds it. */
  readonly schema: Schema;
}

type Faults = FieldFault[] | undefined;

/** Beyond this length, comparing each pair of a list's items costs more than naming them. */
const SHORT_LIST = 32;
const BASE64 = /^[A-Za-z0-9+/\r\n]*(?:=[\r\n]*){0,2}$/;

/**
 * What the API server would refuse in a value of a built-in kind. This runs for every object, so paths are built only
 * on the way back from a fault.
 */
export function fieldFaults(value: unknown, schema: Schema): Faults {
  if (value === null || value === undefined || schema === OPEN) return undefined;
  const kind = faultOf(value, schema);
  if (kind) return typeof value === 'string' && hasReference(value) ? undefined : [{ kind, path: [], value, schema }];
  if (isList(value)) return itemFaults(value, schema);
  return isFields(value) ? mapFaults(value, schema) : undefined;
}

function faultOf(value: unknown, schema: Schema): FieldFault['kind'] | undefined {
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

function isOfType(value: unknown, schema: Schema): boolean {
  if (schema[INT_OR_STRING] === true) return typeof value === 'string' || Number.isInteger(value);
  if (schema.type === 'object') return isFields(value);
  if (schema.type === 'array') return isList(value);
  if (schema.type === 'integer') return Number.isInteger(value);
  return schema.type === undefined || typeof value === schema.type;
}

/** As Go reads it: padded, and with line breaks anywhere. */
function isBase64(text: string): boolean {
  let length = 0;
  for (let index = 0; index < text.length; index++) if (text[index] !== '\n' && text[index] !== '\r') length++;
  return length % 4 === 0 && BASE64.test(text);
}

function mapFaults(map: Fields, schema: Schema): Faults {
  let faults: Faults;
  for (const key in map) {
    const inner = fieldSchema(schema, key);
    const value = map[key];
    if (!inner) (faults ??= []).push({ kind: 'field', path: [key], value, schema });
    // A CRD's own schema is most of its size, and none of it is the user's writing.
    else if (key !== 'openAPIV3Schema') faults = withFaultsAt(key, fieldFaults(value, inner), faults);
  }
  return faults;
}

function itemFaults(list: readonly unknown[], schema: Schema): Faults {
  const isUnique = listKeysOf(schema) !== undefined || schema['x-kubernetes-list-type'] === 'set';
  const seen = isUnique && list.length > SHORT_LIST ? new Set<string>() : undefined;
  let faults: Faults;
  for (let index = 0; index < list.length; index++) {
    const value = list[index];
    faults = withFaultsAt(index, fieldFaults(value, schema.items ?? OPEN), faults);
    if (!isUnique || !isSameItem(value, value, schema)) continue;
    const isRepeated = seen ? seen.size === seen.add(itemId(value, schema)).size : repeats(list, index, schema);
    if (isRepeated) (faults ??= []).push({ kind: 'repeated', path: [index], value, schema });
  }
  return faults;
}

function repeats(list: readonly unknown[], index: number, schema: Schema): boolean {
  for (let earlier = 0; earlier < index; earlier++) if (isSameItem(list[earlier], list[index], schema)) return true;
  return false;
}

/** An item that lacks a key is the same as none, not even itself. */
function isSameItem(left: unknown, right: unknown, list: Schema): boolean {
  const keys = listKeysOf(list);
  if (!keys) return left === right;
  if (!isFields(left) || !isFields(right)) return false;
  for (const key of keys) {
    const fallback = list.items?.properties?.[key]?.default;
    const value = left[key] ?? fallback;
    if (value === undefined || value !== (right[key] ?? fallback)) return false;
  }
  return true;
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
