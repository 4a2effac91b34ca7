import { formatPath } from '../../kubernetes/objects/field-path';
import { at, type FieldPath, type Fields, isFields, isList, textAt } from '../../kubernetes/objects/object';

// A key names a place in Helm values, or in an object: `db.password`, or `extraEnv[name=TOKEN].value`.

/** An item of a list goes by its name if it has one, so that its key does not depend on the order. */
export function keyAt(root: unknown, path: FieldPath): string {
  return formatPath(
    path.map((step, index) => {
      const name = typeof step === 'number' ? textAt(root, ...path.slice(0, index + 1), 'name') : undefined;
      return name === undefined ? step : { keys: [['name', name]] };
    }),
  );
}

/** The path of each value that is neither null nor empty, and no map or list. */
export function filledPaths(value: unknown): FieldPath[] {
  if (!isFields(value) && !isList(value)) return isVoid(value) ? [] : [[]];
  return Object.entries(value).flatMap(([step, child]) =>
    filledPaths(child).map((path) => [isList(value) ? Number(step) : step, ...path]),
  );
}

/** Each key under which there is a value, at any depth. */
export function filledKeys(values: Fields): Map<string, FieldPath> {
  const paths = filledPaths(values).flatMap((path) => path.map((_, index) => path.slice(0, index + 1)));
  return new Map(paths.map((path) => [keyAt(values, path), path]));
}

/**
 * Those of the keys that have no value.
 * @param inline The config's own `values`. Git has them, so what they set to null or leave empty is meant.
 */
export function lackingKeys(keys: readonly string[], values: Fields, inline: Fields): string[] {
  const filled = filledKeys(values);
  const emptied = voidPaths(inline).map((path) => keyAt(inline, path));
  const isEmptied = (key: string): boolean =>
    emptied.some((above) => key === above || key.startsWith(`${above}.`) || key.startsWith(`${above}[`));
  return keys.filter((key) => !filled.has(key) && !isEmptied(key));
}

/** A key is printed and committed, so a path ends before a step, or an item's name, that is a secret itself. */
export function printablePart(root: unknown, path: FieldPath, isSecret: (word: string) => boolean): FieldPath {
  const end = path.findIndex((step, index) => {
    const word = typeof step === 'string' ? step : at(root, ...path.slice(0, index + 1), 'name');
    return typeof word === 'string' && isSecret(word);
  });
  return end < 0 ? path : path.slice(0, end);
}

function voidPaths(value: unknown): FieldPath[] {
  if (isVoid(value) || (isList(value) && value.length === 0)) return [[]];
  if (!isFields(value)) return [];
  return Object.entries(value).flatMap(([step, child]) => voidPaths(child).map((path) => [step, ...path]));
}

function isVoid(value: unknown): boolean {
  return value === null || value === undefined || (typeof value === 'string' && value.trim() === '');
}
