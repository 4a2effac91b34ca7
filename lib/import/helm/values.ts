import { at, type FieldPath, type Fields, isFields, isList, withValueAt } from '../../kubernetes/objects/object';
import type { Passwords } from '../../secrets/passwords';
import { only } from './merge-values';

export interface SplitValues {
  readonly open: Fields;
  /** Helm's merge of these over the open ones gives the whole again. */
  readonly secret: Fields;
  readonly secretPaths: readonly FieldPath[];
}

export function splitValues(values: Fields, passwords: Passwords): SplitValues {
  const secretPaths = movablePaths(passwords.pathsInValues(values));
  return {
    open: secretPaths.reduce((rest, path) => withValueAt(rest, path, undefined), values),
    secret: only(values, secretPaths),
    secretPaths,
  };
}

/**
 * Blanks the passwords among a chart's defaults, where `--reuse-values` also leaves the user's earlier ones.
 * The secret part has those that the user's values do not override.
 * @param ownPaths Where the user's values have passwords.
 */
export function splitDefaults(
  defaults: Fields,
  values: Fields,
  ownPaths: readonly FieldPath[],
  passwords: Passwords,
): SplitValues {
  const found = movablePaths(passwords.pathsInDefaults(defaults));
  const earlier = ownPaths.filter((path) => at(defaults, ...path) && !isFields(at(defaults, ...path)));
  const secretPaths = found.filter((path) => !isOverridden(values, path));
  // Blank and not absent: Helm keeps a user's null where there is no default for it to delete.
  const blank = (rest: Fields, path: FieldPath): Fields => withValueAt(rest, path, isList(at(rest, ...path)) ? [] : '');
  return { open: [...earlier, ...found].reduce(blank, defaults), secret: only(defaults, secretPaths), secretPaths };
}

/** Helm merges maps and replaces lists, so a list moves as a whole. */
function movablePaths(paths: readonly FieldPath[]): FieldPath[] {
  const cut = paths.map((path) => {
    const index = path.findIndex((step) => typeof step === 'number');
    return index < 0 ? path : path.slice(0, index);
  });
  return [...new Map(cut.map((path) => [JSON.stringify(path), path])).values()];
}

function isOverridden(values: Fields, path: FieldPath): boolean {
  return path.some((_, index) => {
    const given = at(values, ...path.slice(0, index + 1));
    return given !== undefined && (!isFields(given) || index === path.length - 1);
  });
}
