import { basename } from 'node:path';
import { listAt } from '../../kubernetes/objects/object';
import { PRIVATE_MANIFESTS } from '../../secrets/inputs/private-files';
import { unique } from '../../support/collections';
import type { AddonFolder } from '../project/addon-folder';
import type { ImportedFile } from '../project/imported-file';
import type { AddonEntry, ImportProject, ImportReport } from '../project/project';

/** An object of the namespace, as `import` would write it now. */
export interface CurrentFile {
  readonly file: ImportedFile;
  /** The same as a private file. */
  readonly asPrivate: ImportedFile;
  /** Nobody manages it yet, and it has been written to since it was imported. */
  readonly isOutdated: boolean;
}

/**
 * Rewrites the manifests of objects that changed before they were adopted, and private ones that are lost.
 * @returns Undefined if there are none.
 */
export function updateManifests(
  entry: AddonEntry,
  folder: AddonFolder,
  current: readonly CurrentFile[],
  importedFrom: AddonEntry['importedFrom'],
  project: ImportProject,
): ImportReport | undefined {
  const listed = folder.privateFilesOf(entry.with);
  const folders = folder.within(listAt(entry.with, 'paths'));
  const present = unique([...folders.flatMap((one) => folder.filesUnder(one)), ...listed]);
  const replaced = current.flatMap(({ file, asPrivate, isOutdated }) => {
    const old = present.find((path) => basename(path) === basename(file.path));
    if (old === undefined) return [];
    const next = listed.includes(old) ? asPrivate : file;
    const isLost = listed.includes(old) && folder.isLost(old);
    return isLost || (isOutdated && !folder.holds(old, next.content)) ? [{ old, next, isLost }] : [];
  });
  if (replaced.length === 0) return undefined;

  const written = replaced.map(({ next }) => next);
  const newlyPrivate = written.filter(({ path, holdsSecrets }) => holdsSecrets && !listed.includes(path));
  const options = {
    paths: unique([...listAt(entry.with, 'paths'), folder.spell(PRIVATE_MANIFESTS)]),
    privateFiles: [...listed, ...newlyPrivate.map(({ path }) => path)].map((path) => folder.spell(path)),
  };
  const revised = {
    ...entry,
    with: { ...entry.with, ...(newlyPrivate.length > 0 ? options : {}) },
    importedFrom: replaced.every(({ isLost }) => isLost) ? entry.importedFrom : importedFrom,
  };
  const change = {
    written,
    removed: replaced.flatMap(({ old, next }) => (old === next.path ? [] : old)),
    edited: replaced.flatMap(({ old, isLost }) => (isLost ? [] : old)),
  };
  return project.revise(entry, revised, folder, change, ['They say what is live now.']);
}
