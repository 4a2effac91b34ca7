// A template that prints nothing after "key:" or "- " leaves a null. This file alone decides what that means.

import { CRD, type KindId, kindOf } from './identity';
import { isBuiltIn } from './kinds';
import { type Fields, isFields, isList, type KubeObject, setField } from './object';

/** The map keys that lead to a value. List positions do not matter here. */
type Keys = readonly string[];

const METADATA_MAPS = new Set<unknown>(['labels', 'annotations']);
const DATA_MAPS = new Set<unknown>(['data', 'stringData', 'binaryData']);
const SELECTOR_MAPS = new Set<unknown>(['matchLabels', 'nodeSelector']);
/** Built-in lists of text in which "" has a meaning, for when no other item shows that they hold text. */
const TEXT_LISTS = new Set<unknown>(['args', 'command', 'apiGroups', 'resourceNames', 'values']);
/** Keywords of a CRD's schema that quote JSON values, of which null is one. */
const QUOTING_KEYWORDS = new Set<unknown>(['enum', 'default', 'example']);

/** The object with "" for each null that stands for text, and without those that stand for nothing. */
export function withoutNulls(object: KubeObject): KubeObject {
  return hasNull(object) ? (cleaned(object, [], kindOf(object)) as KubeObject) : object;
}

function hasNull(value: unknown): boolean {
  if (typeof value !== 'object') return false;
  if (value === null) return true;
  if (isList(value)) return value.some((item) => item === undefined || hasNull(item));
  for (const key in value) if (hasNull((value as Fields)[key])) return true;
  return false;
}

function cleaned(value: unknown, keys: Keys, kind: KindId): unknown {
  if (isList(value)) {
    // cdk8s turns a null item into undefined.
    return value.flatMap((item) =>
      item === null || item === undefined ? replaceNullItem(value, keys, kind) : [cleaned(item, keys, kind)],
    );
  }
  if (!isFields(value)) return value;
  const fields = {};
  for (const key of Object.keys(value)) {
    if (value[key] !== null) setField(fields, key, cleaned(value[key], [...keys, key], kind));
    else if (isTextMap(value, keys, kind)) setField(fields, key, '');
  }
  return fields;
}

function isTextMap(map: Fields, keys: Keys, kind: KindId): boolean {
  const key = keys.at(-1);
  if (kind === CRD && keys[0] !== 'metadata') return false;
  if (METADATA_MAPS.has(key)) {
    // Elsewhere in a custom resource the name proves nothing: "labels" may hold a map for each component.
    return keys.at(-2) === 'metadata' || holdsOnly(Object.values(map), isText);
  }
  if (kind === 'ConfigMap' || kind === 'Secret') return keys.length === 1 && DATA_MAPS.has(key);
  return isBuiltIn(kind) && SELECTOR_MAPS.has(key);
}

/** The items, one or none, that take a null's place. */
function replaceNullItem(list: readonly unknown[], keys: Keys, kind: KindId): unknown[] {
  if (kind === CRD && keys.some(isQuotingKeyword)) return [null];
  if (holdsOnly(list, isText)) return [''];
  const isBlank = list.every(isNothing);
  if (isBuiltIn(kind)) return isBlank && TEXT_LISTS.has(keys.at(-1)) ? [''] : [];
  // Among a custom resource's numbers or mixed values, a null may hold a position.
  return isBlank || holdsOnly(list, isFields) ? [] : [null];
}

function isQuotingKeyword(key: string, index: number, keys: Keys): boolean {
  return QUOTING_KEYWORDS.has(key) && keys[index - 1] !== 'properties';
}

/** Whether, nulls apart, there are values and all are of one sort. */
function holdsOnly(values: readonly unknown[], isOfSort: (value: unknown) => boolean): boolean {
  return values.some(isOfSort) && values.every((value) => isNothing(value) || isOfSort(value));
}

function isText(value: unknown): boolean {
  return typeof value === 'string';
}

function isNothing(value: unknown): boolean {
  return value === null || value === undefined;
}
