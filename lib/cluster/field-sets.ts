import { at, type FieldPath, type Fields, fieldsAt, isEmpty, listAt, sameJson } from '../kubernetes/object';

// A field set is the tree in managedFields: "f:name" is a field, and "k:{...}" the list item with those keys.

/** The fields of a set that no other manager holds too. Those are what an apply removes by leaving them out. */
export function heldAlone(set: Fields, others: readonly Fields[]): Fields {
  const entries = Object.keys(set).flatMap((key): [string, Fields][] => {
    const sharers = others.filter((other) => key in other).map((other) => fieldsAt(other, key));
    if (sharers.length === 0) return [[key, fieldsAt(set, key)]];
    const inner = heldAlone(fieldsAt(set, key), sharers);
    return isEmpty(inner) ? [] : [[key, inner]];
  });
  return Object.fromEntries(entries);
}

/** The paths, in the live object, of a set's fields that a declaration lacks. */
export function fieldsLeftOut(set: Fields, declared: unknown, live: unknown, path: FieldPath = []): FieldPath[] {
  return Object.keys(set).flatMap((key) => {
    const [inDeclared, inLive] = [declared, live].map((parent) => stepInto(parent, key));
    if (inLive === undefined || at(live, inLive) === undefined) return [];
    const inner = fieldsAt(set, key);
    const value = inDeclared === undefined ? undefined : at(declared, inDeclared);
    // "." says that the set holds the map or item itself, and not only some of what is in it.
    if (value === undefined && (isEmpty(inner) || '.' in inner)) return [[...path, inLive]];
    return fieldsLeftOut(inner, value, at(live, inLive), [...path, inLive]);
  });
}

function stepInto(parent: unknown, key: string): string | number | undefined {
  if (key.startsWith('f:')) return key.slice(2);
  if (!key.startsWith('k:')) return undefined;
  // A declaration may leave a key, such as a port's protocol, to its default.
  const fits = (item: unknown, [name, value]: [string, unknown]): boolean => sameJson(at(item, name) ?? value, value);
  const index = listAt(parent).findIndex((item) => keysIn(key).every((pair) => fits(item, pair)));
  return index < 0 ? undefined : index;
}

function keysIn(item: string): [string, unknown][] {
  try {
    return Object.entries(fieldsAt(JSON.parse(item.slice('k:'.length))));
  } catch {
    return [];
  }
}
