import type { StoredRelease } from '../../helm/records/read';
import { type Fields, listAt, mapValues } from '../../kubernetes/objects/object';
import { PRIVATE_DEFAULTS, PRIVATE_VALUES } from '../../secrets/inputs/private-files';
import { filledKeys } from '../../secrets/inputs/value-keys';
import { unique } from '../../support/collections';
import type { AddonFolder } from '../project/addon-folder';
import type { AddonEntry, ImportProject } from '../project/project';
import { filesOf, type ReleaseFiles } from './release-files';
import { lackingIn, listedKeys } from './required-keys';

/** What an addon's private files have lost since they were imported. */
export interface Losses {
  /** What `import` would write from Helm's record. */
  readonly imported: ReleaseFiles;
  /** All that the record has for each private file of values. */
  readonly recorded: Readonly<Record<string, Fields>>;
  /** What each of the entry's private files of values still has. */
  readonly present: Readonly<Record<string, Fields | undefined>>;
  /** Files that are lost as a whole. */
  readonly gone: readonly string[];
  /** Those, and the files that lack a key which the record has. */
  readonly damaged: readonly string[];
  /** Required keys that have no value. */
  readonly lacking: readonly string[];
  /** Those of them for which the record has none either. */
  readonly unrecorded: readonly string[];
}

/** The private files that an entry needs, and that are missing, blank or cut off. */
export function lostFilesOf(entry: AddonEntry, folder: AddonFolder): string[] {
  const valueFiles = folder.within(listAt(entry.with, 'valueFiles'));
  const listed = folder.privateFilesOf(entry.with);
  const isRebuilt = folder.isChartOf(entry.with);
  return [
    ...valueFiles.filter((file) => [PRIVATE_VALUES, PRIVATE_DEFAULTS].includes(file)),
    ...listed.filter((file) => isRebuilt && file.startsWith('chart/')),
  ].filter((file) => folder.isLost(file));
}

/** Undefined if the entry has no private file that could need anything. */
export async function lossesOf(
  entry: AddonEntry,
  folder: AddonFolder,
  stored: StoredRelease,
  project: ImportProject,
): Promise<Losses | undefined> {
  const lost = lostFilesOf(entry, folder);
  const named = folder.within(listAt(entry.with, 'valueFiles'));
  const valueFiles = [PRIVATE_DEFAULTS, PRIVATE_VALUES].filter((file) => named.includes(file));
  if (lost.length === 0 && valueFiles.length === 0) return undefined;

  const imported = filesOf(stored, folder.isChartOf(entry.with) || named.includes(PRIVATE_DEFAULTS));
  const { own, defaults, keysOf, chartFiles } = imported;
  const gone = lost.filter((file) => !chartFiles.some(({ path, isOptional }) => path === file && isOptional));
  const recorded: Losses['recorded'] = {
    [PRIVATE_VALUES]: stored.values,
    [PRIVATE_DEFAULTS]: defaults.secret,
  };
  const present: Record<string, Fields | undefined> = {};
  for (const file of valueFiles) present[file] = await folder.values(file);
  const lacking = await lackingIn(entry, project, listedKeys(entry) ?? [defaults.secret, own.secret].flatMap(keysOf));
  const recordedKeys = mapValues(recorded, (values) => filledKeys(values));
  const isRecorded = (file: string, key: string): boolean => recordedKeys[file]?.has(key) === true;
  return {
    imported,
    recorded,
    present,
    gone,
    damaged: unique([...gone, ...valueFiles.filter((file) => lacking.some((key) => isRecorded(file, key)))]),
    lacking,
    unrecorded: lacking.filter((key) => !valueFiles.some((file) => isRecorded(file, key))),
  };
}
