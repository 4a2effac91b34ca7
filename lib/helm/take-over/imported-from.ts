import type { Cluster } from '../../cluster/snapshot/cluster';
import type { Lister } from '../../cluster/snapshot/source';
import { sameJson } from '../../kubernetes/objects/object';
import { type ImportedFrom, isAnotherCluster } from '../../model/declaration';
import { error, type Problem } from '../../model/problem';
import { EJECTED, type HelmRecord, readRelease, type StoredRelease } from '../records/read';

/** Whether a record is the one that was imported. Its UID tells it from that of a release that was installed again. */
export function isOfImport(from: ImportedFrom | undefined, { revision, object }: HelmRecord): boolean {
  return from?.revision === revision && (from.record === undefined || from.record === object.metadata.uid);
}

/**
 * Why an addon's imported files are not those of the release that it would take over.
 * @param stored The newest revision.
 * @throws Unknown
 */
export async function importMismatch(
  { addon, importedFrom: from }: { readonly addon: string; readonly importedFrom?: ImportedFrom },
  stored: StoredRelease,
  history: readonly HelmRecord[],
  cluster: Cluster,
  list: Lister,
): Promise<Problem | undefined> {
  const release = `${stored.namespace}/${stored.name}`;
  if (isAnotherCluster(from, cluster.snapshot.cluster.id)) {
    return error(
      'imported-elsewhere',
      `The addon ${addon} was imported from another cluster. Here it would overwrite the Helm release ${release} with that cluster's values.`,
      `Check the kubeconfig and its context. To take over this cluster's release, give it a config of its own: brownfield import helm ${release} -f FOLDER/brownfield.yaml`,
    );
  }
  const imported = history.find((record) => isOfImport(from, record));
  // What eject stored was made from a config, and so says nothing new.
  if (from?.revision === undefined || imported === history.at(-1) || stored.body.info?.description === EJECTED)
    return undefined;
  if (imported && isSameRelease(await readRelease(imported, list), stored)) return undefined;
  const since =
    stored.revision > from.revision
      ? `is at revision ${stored.revision}, and the addon ${addon} was imported at revision ${from.revision}`
      : `was installed again after the addon ${addon} was imported`;
  return error(
    'import-outdated',
    `The Helm release ${release} ${since}. Taking it over would undo what changed since.`,
    `Bring the files up to date: brownfield import helm ${release}`,
  );
}

function isSameRelease(one: StoredRelease, other: StoredRelease): boolean {
  return one.manifest === other.manifest && sameJson(one.values, other.values);
}
