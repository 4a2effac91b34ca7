import { type FieldPath, type Fields, isFields } from '../kubernetes/objects/object';
import { BrownfieldError } from '../support/errors';
import { suggest } from '../support/text';

/** A variable's value, and where the config sets it. */
export interface Variable {
  readonly value: unknown;
  readonly path: FieldPath;
}

/** What differs between the clusters that share a config. */
export interface Environment {
  /** The name of the fleet's entry. */
  readonly cluster?: string;
  readonly variables: ReadonlyMap<string, Variable>;
}

/** `{ $var: NAME }`. */
export function isVariableUse(value: unknown): value is Fields {
  return isFields(value) && '$var' in value;
}

/** @param parts The top of the config, the matching profiles and the cluster. A later one wins. */
export function variablesOf(parts: readonly { vars?: Fields | null; path: FieldPath }[]): Environment['variables'] {
  return new Map(
    parts.flatMap(({ vars, path }) =>
      Object.entries(vars ?? {}).map(([name, value]) => [name, { value, path: [...path, 'vars', name] }] as const),
    ),
  );
}

/**
 * The key above a path that is checked for each cluster, once its variables are filled in: one of an addon's keys, or
 * `registry`. Undefined if there is none.
 */
export function perClusterKeyAbove(path: FieldPath): FieldPath | undefined {
  const start = path[0] === 'profiles' || path[0] === 'clusters' ? 2 : 0;
  const [list, , key] = path.slice(start);
  if (list === 'registry') return path.slice(0, start + 1);
  const isOfAddon = (list === 'addons' || list === 'overrides') && key !== undefined;
  return isOfAddon && key !== 'use' && key !== 'name' ? path.slice(0, start + 3) : undefined;
}

export function faultOfVariableUse(use: Fields, path: FieldPath): BrownfieldError | undefined {
  if (typeof use.$var !== 'string' || Object.keys(use).length > 1)
    return new BrownfieldError('a variable is used with one key, and its name.', 'Write { $var: NAME }.');
  if (perClusterKeyAbove(path) !== undefined || (path[0] === 'terraform' && path.length > 3)) return undefined;
  return new BrownfieldError(
    'this cannot be a variable.',
    '$var works in an addon\'s keys except "use" and "name", in "registry", and within the blocks under "terraform".',
  );
}

export function unknownVariable(name: string, { cluster, variables }: Environment): BrownfieldError {
  const where = cluster === undefined ? '' : `, at the top, on a profile or on the cluster`;
  return new BrownfieldError(
    `there is no variable "${name}"${cluster === undefined ? '' : ` for the cluster ${cluster}`}.`,
    `Set it under "vars"${where}. ${variables.size > 0 ? suggest(name, [...variables.keys()]) : ''}`.trim(),
  );
}
