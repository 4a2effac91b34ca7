import { isInexact, isInteger } from '../../../helm/values/integers';
import type { StoredRelease } from '../../../helm/records/read';
import { storedChartOf } from '../../../helm/records/stored-chart';
import { pathsMatching } from '../../../kubernetes/objects/field-path';
import { at, type FieldPath, type Fields, isFields, sameJson, withValueAt } from '../../../kubernetes/objects/object';
import { filledPaths } from '../../../secrets/inputs/value-keys';
import { unique } from '../../../support/collections';

/** Something that the chart may have been given, although the release's values do not say so. */
export interface Correction {
  readonly kind: 'integer' | 'text' | 'default';
  readonly path: FieldPath;
  readonly value: unknown;
}

export function corrected(values: Fields, corrections: readonly Correction[]): Fields {
  return corrections.reduce((all, { path, value }) => withValueAt(all, path, value), values);
}

/**
 * The record has one kind of number, and the chart saw two.
 * @returns Those to try first, and those to try next.
 */
export function numberCorrections(values: Fields, isPrivate: (path: FieldPath) => boolean): Correction[][] {
  const [first, next] = [[] as Correction[], [] as Correction[]];
  for (const path of filledPaths(values)) {
    const value = at(values, ...path);
    const integer: Correction[] = isInteger(value) ? [{ kind: 'integer', path, value }] : [];
    const text: Correction = { kind: 'text', path, value: asText(value) };
    // An integer goes on Helm's command line, which other users can read.
    if (!isPrivate(path)) first.push(...integer);
    else if (typeof value === 'number' && integer.length > 0) first.push(text);
    if (typeof value === 'string' && isInexact(Number(value)) && !isPrivate(path)) next.push(text);
  }
  return [first, next];
}

/** After `--reuse-values`, the record's chart has the defaults of the one before, in place of its own. */
export function defaultCorrections(
  recorded: Fields,
  defaults: Fields,
  values: unknown,
  above: FieldPath = [],
): Correction[] {
  return unique([recorded, defaults].flatMap(Object.keys)).flatMap((key): Correction[] => {
    const [old, own, given] = [recorded, defaults, values].map((one) => at(one, key));
    const path = [...above, key];
    if (sameJson(old ?? null, own ?? null) || (given !== undefined && !isFields(given))) return [];
    const isMap = isFields(old) && (isFields(own) || Object.keys(old).length > 0);
    if (isMap || (given !== undefined && isFields(own)))
      return defaultCorrections(isFields(old) ? old : {}, isFields(own) ? own : {}, given, path);
    return given === undefined && !isInexact(old) ? [{ kind: 'default', path, value: old ?? null }] : [];
  });
}

/** A release with the values that an import wrote for it, by the keys that it corrected. */
export function asImported(stored: StoredRelease, keys: readonly string[] = []): StoredRelease {
  if (keys.length === 0) return stored;
  const { defaults } = storedChartOf(stored);
  const values = keys
    .flatMap((key) => pathsMatching(key, stored.values))
    .reduce((all, path) => {
      const given = at(stored.values, ...path);
      return withValueAt(all, path, given === undefined ? (at(defaults, ...path) ?? null) : asText(given));
    }, stored.values);
  return { ...stored, values };
}

/** An integer as it prints. The digits of a number that is too large for our files are printed as a float's. */
function asText(value: unknown): string {
  return typeof value === 'number' ? String(value) : Number(value).toExponential();
}
