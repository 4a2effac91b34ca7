import { dirname, resolve } from 'node:path';
import { layersInFile } from '../../helm/values/file';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  isList,
  listAt,
  startsWithPath,
  textAt,
  withValueAt,
} from '../../kubernetes/objects/object';
import { isLostPrivateFile, PRIVATE_DEFAULTS } from '../../secrets/inputs/private-files';
import { filledKeys, filledPaths, keyAt, lackingKeys, printablePart } from '../../secrets/inputs/value-keys';
import type { Passwords } from '../../secrets/passwords';
import { unique } from '../../support/collections';
import type { AddonEntry, ImportProject } from '../project/project';
import { overlaid } from './merge-values';

/** What `requiredValues` lists for a private file. Of a list, which is private as a whole, only the passwords count. */
export function requiredKeysOf(values: Fields, passwords: Passwords): string[] {
  const found = passwords.pathsInValues(values);
  const isSecret = (word: string): boolean => passwords.pathsInValues({ [word]: null }).length > 0;
  const paths = filledPaths(values).flatMap((path): FieldPath[] => {
    const isInList = path.some((step) => typeof step === 'number');
    if (isInList && !found.some((above) => startsWithPath(path, above))) return [];
    // An argument's place among the others says nothing.
    return [printablePart(values, typeof path.at(-1) === 'number' ? path.slice(0, -1) : path, isSecret)];
  });
  return unique(paths.filter((path) => path.length > 0).map((path) => keyAt(values, path)));
}

/** Undefined if the entry has no such list. */
export function listedKeys(entry: AddonEntry): string[] | undefined {
  return entry.with?.requiredValues === undefined ? undefined : listAt(entry.with, 'requiredValues').map(String);
}

/** Those of the keys to which nothing of the entry gives a value. */
export async function lackingIn(entry: AddonEntry, project: ImportProject, keys: readonly string[]): Promise<string[]> {
  return lackingKeys(keys, await remainingValues(entry, project, true), fieldsAt(entry.with, 'values'));
}

/** What the entry's own `values` give, over those of its files that are not lost. */
export async function remainingValues(
  entry: AddonEntry,
  project: ImportProject,
  withDefaults: boolean,
): Promise<Fields> {
  const files = listAt(entry.with, 'valueFiles')
    .map((file) => resolve(dirname(project.path), String(file)))
    .filter((file) => (withDefaults || !file.endsWith(PRIVATE_DEFAULTS)) && !isLostPrivateFile(file));
  const layers = (await Promise.all(files.map(layersInFile))).flat();
  return [...layers, fieldsAt(entry.with, 'values')].reduce(overlaid, {});
}

/** The values, and what the source has under these keys. */
export function withKeysFrom(source: Fields, keys: readonly string[], values: Fields): Fields {
  const paths = filledKeys(source);
  return keys.reduce((all, key) => {
    const path = paths.get(key);
    return path ? fieldsAt(withPathFrom(source, path, all)) : all;
  }, values);
}

function withPathFrom(source: unknown, [step, ...rest]: FieldPath, target: unknown): unknown {
  if (step === undefined) return source;
  const child = at(source, step);
  if (typeof step === 'string')
    return withValueAt(fieldsAt(target), [step], withPathFrom(child, rest, at(target, step)));
  if (!isList(target)) return source;
  const name = textAt(child, 'name');
  const index = name === undefined ? step : target.findIndex((item) => at(item, 'name') === name);
  return target[index] === undefined
    ? target.toSpliced(step, 0, child)
    : target.with(index, withPathFrom(child, rest, target[index]));
}
