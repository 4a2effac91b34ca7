import { digestOf } from '../../../kubernetes/objects/digest';
import { listAt, sameJson } from '../../../kubernetes/objects/object';
import { filledKeys } from '../../../secrets/inputs/value-keys';
import { unique } from '../../../support/collections';
import type { AddonFolder, FolderChange } from '../../project/addon-folder';
import type { AddonEntry } from '../../project/project';
import type { Proof } from '.';
import { ADDED_FILES, PRIVATE_PATCHES } from './post-rendered';

export interface ProvenEntry extends FolderChange {
  readonly entry: AddonEntry;
  readonly notes: readonly string[];
}

/**
 * An entry with what a proof found. It lists what import added, so that the next import can tell that from the user's
 * own patches, and does not bring back what the user has removed or changed.
 * @param before What `importedFrom` was, if the entry is not new.
 */
export function withProof(
  entry: AddonEntry,
  proof: Proof | undefined,
  folder: AddonFolder,
  before?: AddonEntry['importedFrom'],
): ProvenEntry {
  if (!proof) {
    const importedFrom = { ...entry.importedFrom, corrected: before?.corrected, added: before?.added };
    return { entry: { ...entry, importedFrom }, written: [], removed: [], edited: [], notes: [] };
  }
  const isSameRevision = before !== undefined && before.record === entry.importedFrom?.record;
  const wasAdded = (item: unknown): boolean => before?.added?.includes(idOf(item)) === true;
  /** What import adds comes first, so that the user's own wins. */
  const merged = (present: readonly unknown[], found: readonly unknown[]): unknown[] => {
    const isIn = (list: readonly unknown[], item: unknown): boolean => list.some((other) => sameJson(other, item));
    return [
      ...found.filter((item) => !wasAdded(item) && !isIn(present, item)),
      ...present.filter((item) => !wasAdded(item) || isIn(found, item)),
    ];
  };

  const manifests = proof.files.flatMap(({ path }) => (ADDED_FILES.includes(path) ? folder.spell(path) : []));
  const extraManifests = merged(listAt(entry.with, 'extraManifests'), manifests);
  // An object's patches build on each other, so they keep their order.
  const patches = merged(listAt(entry, 'patches'), proof.patches).toSorted(
    (one, other) => rankOf(one, proof) - rankOf(other, proof),
  );
  const helms = filledKeys(proof.release.values);
  const listed = entry.with?.integers === undefined ? undefined : listAt(entry.with, 'integers').map(String);
  const integers =
    isSameRevision && listed ? listed : unique([...(listed ?? []).filter((key) => !helms.has(key)), ...proof.integers]);

  const isNamed = (file: string): boolean => JSON.stringify([patches, extraManifests]).includes(folder.spell(file));
  const written = proof.files.filter(
    ({ path, content }) =>
      isNamed(path) && (!before || (!folder.holds(path, content) && (!isSameRevision || folder.isLost(path)))),
  );
  const removed = before
    ? [...ADDED_FILES, ...folder.filesUnder(PRIVATE_PATCHES)].filter(
        (file) => folder.read(file) && !isNamed(file) && JSON.stringify(entry).includes(folder.spell(file)),
      )
    : [];
  const count = patches.filter((patch) => !listAt(entry, 'patches').includes(patch)).length;
  const lead = 'Helm applied more than the chart renders, as with a post-renderer';
  return {
    entry: {
      ...entry,
      with: {
        ...entry.with,
        integers: unlessEmpty(integers, listed),
        extraManifests: unlessEmpty(extraManifests, entry.with?.extraManifests),
      },
      patches: unlessEmpty(patches, entry.patches),
      importedFrom: {
        ...entry.importedFrom,
        corrected: unlessEmpty(proof.correctedKeys),
        added: unlessEmpty([...proof.patches, ...manifests].map(idOf)),
      },
    },
    written,
    removed,
    edited: [...written.map(({ path }) => path), ...removed].filter((file) => !folder.isLost(file)),
    notes: [
      ...(isSameRevision && sameJson([before.corrected ?? [], listed ?? []], [proof.correctedKeys, integers])
        ? []
        : proof.notes),
      ...(count > 0 ? [`${lead}. The entry's "patches" keep that, also through upgrades, so read them.`] : []),
      ...(written.some(({ path }) => ADDED_FILES.includes(path))
        ? ['The release has objects that the chart does not render. The entry\'s "extraManifests" keep them.']
        : []),
    ],
  };
}

function idOf(item: unknown): string {
  return digestOf(item, 8);
}

function rankOf(patch: unknown, { patches }: Proof): number {
  const index = patches.findIndex((other) => sameJson(other, patch));
  return index < 0 ? patches.length : index;
}

/** @param present An empty list that the user wrote stays. */
function unlessEmpty<Item>(list: readonly Item[], present?: unknown): readonly Item[] | undefined {
  return list.length > 0 || sameJson(present, []) ? list : undefined;
}
