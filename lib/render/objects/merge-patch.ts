import { formatPath } from '../../kubernetes/objects/field-path';
import {
  at,
  type FieldPath,
  isFields,
  isList,
  mapValues,
  omit,
  sameJson,
  textAt,
} from '../../kubernetes/objects/object';
import type { Schema } from '../../kubernetes/schemas/schema';
import { childSchema, itemId, listKeysOf } from '../../kubernetes/schemas/structure';
import { listOf } from '../../support/text';

const DIRECTIVE = '$patch';

/** An item of a patch that does not say which item of a list it is for. */
export class AmbiguousItem extends Error {
  readonly remedy: string;

  constructor(message: string, remedy: string) {
    super(message);
    this.remedy = remedy;
  }
}

export function isDeletion(patch: unknown): boolean {
  return at(patch, DIRECTIVE) === 'delete';
}

/**
 * A JSON merge patch, except that lists with keys or names are merged item by item.
 * @throws AmbiguousItem
 */
export function mergePatch(value: unknown, patch: unknown, schema: Schema, path: FieldPath = []): unknown {
  if (isList(patch)) return mergeList(value, patch, schema, path);
  if (!isFields(patch)) return patch;
  const base = isFields(value) && patch[DIRECTIVE] !== 'replace' ? value : {};
  const changes = mapValues(omit(patch, [DIRECTIVE]), (change, key) =>
    mergePatch(at(base, key), change, childSchema(schema, key), [...path, key]),
  );
  const removed = Object.keys(changes).filter((key) => changes[key] === null);
  return omit({ ...base, ...changes }, removed);
}

function mergeList(value: unknown, patch: readonly unknown[], schema: Schema, path: FieldPath): readonly unknown[] {
  const replacement = patch.filter((item) => !sameJson(item, { [DIRECTIVE]: 'replace' }));
  // A stray "- " must not turn a merge into a replacement.
  const changes = patch.filter((item) => item !== null);
  if (replacement.length < patch.length || changes.length === 0 || !isList(value)) return replacement;

  const items = value;
  const keys = listKeysOf(schema);
  const areNamed = [...items, ...changes].every(nameOf);
  if (!keys && !areNamed) return patch;

  const mergeBy = (indexOf: (change: unknown) => number): unknown[] => {
    const merged = [...items];
    for (const change of changes) {
      const found = indexOf(change);
      const index = found < 0 ? merged.length : found;
      merged[index] = isDeletion(change)
        ? undefined
        : mergePatch(merged[index], change, childSchema(schema, index), [...path, index]);
    }
    return merged.filter((item) => item !== undefined);
  };

  // Where names tell the items apart, a patch can change a key: the number of the port "http".
  const namesakes = (list: readonly unknown[], change: unknown): number =>
    list.filter((item) => nameOf(item) === nameOf(change)).length;
  if (areNamed && changes.every((change) => namesakes(items, change) <= 1 && namesakes(changes, change) === 1)) {
    const merged = mergeBy((change) => items.findIndex((item) => nameOf(item) === nameOf(change)));
    if (!keys || new Set(merged.map((item) => itemId(item, schema))).size === merged.length) return merged;
  }
  return mergeBy((change) => indexByKeys(items, change, schema, path));
}

/** The item that agrees with the name and keys that the change gives, else the one with its keys; -1 if it is new. */
function indexByKeys(items: readonly unknown[], change: unknown, list: Schema, path: FieldPath): number {
  const keys = listKeysOf(list) ?? [];
  const given = [...new Set(['name', ...keys])].filter((key) => at(change, key) !== undefined);
  const keyIn = (item: unknown, key: string): unknown => at(item, key) ?? list.items?.properties?.[key]?.default;
  const missing = keys.filter((key) => keyIn(change, key) === undefined);
  const matches = items.filter((item) => given.every((key) => keyIn(item, key) === at(change, key)));
  if (matches.length === 1 && nameOf(change) !== undefined) return items.indexOf(matches[0]);

  const sameKeys = items.filter((item) => itemId(item, list) === itemId(change, list));
  const found = keys.length > 0 && missing.length === 0 ? sameKeys : matches;
  if (given.length > 0 && found.length <= 1) return items.indexOf(found[0]);
  throw new AmbiguousItem(
    given.length === 0
      ? `an item for ${formatPath(path)} has no ${listOf(missing)}`
      : `${found.length} items of ${formatPath(path)} have ${listOf(given.map((key) => `${key} ${JSON.stringify(at(change, key))}`))}`,
    missing.length > 0
      ? `Add ${listOf(missing)} to say which item is meant.`
      : 'Use a JSON Patch, which goes by position.',
  );
}

function nameOf(item: unknown): string | undefined {
  return textAt(item, 'name');
}
