import {
  at,
  type FieldPath,
  type Fields,
  isEmpty,
  isFields,
  sameJson,
  withValueAt,
} from '../../kubernetes/objects/object';
import { unique } from '../../support/collections';

export interface MergedValues {
  readonly values: Fields;
  /** The user's edits that stay. */
  readonly kept: readonly FieldPath[];
  /** Those that gave way, because Helm's value changed too. */
  readonly lost: readonly FieldPath[];
}

/** Helm's new values with the edits that the user made to the earlier ones. Where both changed, what runs wins. */
export function mergeValues(earlier: Fields, edited: Fields, latest: Fields): MergedValues {
  const kept: FieldPath[] = [];
  const lost: FieldPath[] = [];
  const merge = (before: unknown, ours: unknown, theirs: unknown, path: FieldPath): unknown => {
    if (sameJson(before, ours) || sameJson(ours, theirs)) return theirs;
    if (isFields(ours) && isFields(theirs) && (before === undefined || isFields(before))) {
      const entries = unique([...Object.keys(theirs), ...Object.keys(ours)]).map(
        (key) => [key, merge(at(before, key), at(ours, key), at(theirs, key), [...path, key])] as const,
      );
      return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    }
    const isOursAlone = sameJson(before, theirs);
    (isOursAlone ? kept : lost).push(path);
    return isOursAlone ? ours : theirs;
  };
  return { values: merge(earlier, edited, latest, []) as Fields, kept, lost };
}

/** As Helm lays one file of values over another. */
export function overlaid(base: Fields, over: Fields): Fields {
  return leafPaths(over).reduce((all, path) => {
    const isNothingNew = isFields(at(over, ...path)) && isFields(at(all, ...path));
    return isNothingNew ? all : withValueAt(all, path, at(over, ...path));
  }, base);
}

/** Each value that is no map with content. Helm replaces a list whole, so that is one. */
export function leafPaths(values: Fields): FieldPath[] {
  return Object.entries(values).flatMap(([key, value]) =>
    isFields(value) && !isEmpty(value) ? leafPaths(value).map((path) => [key, ...path]) : [[key]],
  );
}

export function only(values: Fields, paths: readonly FieldPath[]): Fields {
  return paths.reduce<Fields>((part, path) => withValueAt(part, path, at(values, ...path)), {});
}
