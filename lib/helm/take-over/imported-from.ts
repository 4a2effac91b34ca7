import type { Cluster } from '../../cluster/snapshot/cluster';
import type { Lister } from '../../cluster/snapshot/source';
import { type KubeObject, sameJson } from '../../kubernetes/objects/object';
import { type ImportedFrom, isAnotherCluster } from '../../model/declaration';
import { error, type Problem, warning } from '../../model/problem';
import type { HelmRelease } from '../../model/snapshot';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';
import {
  EJECTED,
  firstUidOf,
  type HelmRecord,
  isUninstalled,
  readRelease,
  recordsOf,
  type StoredRelease,
} from '../records/read';

/** An addon, and the release that its options name. */
interface Entry extends HelmRelease {
  readonly addon: string;
  readonly importedFrom?: ImportedFrom;
}

/** Whether a record is the one that was imported. Its UID tells it from that of a release that was installed again. */
export function isOfImport(from: ImportedFrom | undefined, { revision, object }: HelmRecord): boolean {
  return (
    from?.revision === revision &&
    (from.record === undefined || [object.metadata.uid, firstUidOf(object)].includes(from.record))
  );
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

/**
 * Why an entry would not take over the release that was imported, which is still there: it names another.
 * @param history Of the release that it names.
 * @throws Unknown
 */
export async function misnamedImport(
  entry: Entry,
  history: readonly HelmRecord[],
  platform: string,
  cluster: Cluster,
  list: Lister,
): Promise<Problem | undefined> {
  const { addon, importedFrom: from } = entry;
  if (from?.record === undefined || isAnotherCluster(from, cluster.snapshot.cluster.id)) return undefined;
  if (history.some((record) => isOfImport(from, record))) return undefined;
  const records = await recordsOfRevision(entry, cluster, list);
  const { namespace, labels } = records.find(({ metadata }) => metadata.uid === from.record)?.metadata ?? {};
  if (namespace === undefined || labels?.name === undefined) return undefined;
  const newest = (await recordsOf({ name: labels.name, namespace }, list)).at(-1);
  if (!newest || isUninstalled(newest) || newest.takenOverBy === platform) return undefined;
  const imported = await readRelease(newest, list);
  return error(
    'cannot-take-over',
    `The addon ${addon} names the Helm release ${entry.namespace}/${entry.name}, but was imported from ${imported.namespace}/${imported.name}, which is still there. It would make a second copy.`,
    `Set "release: ${imported.name}" and "namespace: ${imported.namespace}" in its options. If you want a second copy, remove its "importedFrom" and "takeOver".`,
  );
}

/** For a take-over that finds no release. The imported record may not tell why: a snapshot has none, and Helm drops old ones. */
export function noReleaseWarning(
  { addon, name, namespace, importedFrom: from }: Entry,
  { snapshot }: Cluster,
): Problem {
  const alike = snapshot.helmReleases.filter((one) => (one.name === name) !== (one.namespace === namespace));
  const remedy =
    alike.length > 0
      ? `If you meant a release that is there (${listOf(alike.map((one) => `${one.namespace}/${one.name}`))}), correct "release" and "namespace" in its options.`
      : 'If you meant a release that is there, check "release" and "namespace" against "helm list -A".';
  return alike.length > 0 && from?.cluster !== undefined && from.cluster === snapshot.cluster.id
    ? warning(
        'import-not-found',
        `The addon ${addon} was imported from this cluster, which has no Helm release ${namespace}/${name}, so the chart is installed anew.`,
        remedy,
      )
    : warning(
        'release-not-found',
        `The addon ${addon} has "takeOver", but there is no Helm release ${namespace}/${name}, so the chart is installed anew.`,
        remedy,
      );
}

/** The records of all releases that have the imported revision's number, as far as they may be listed. */
async function recordsOfRevision(entry: Entry, { snapshot }: Cluster, list: Lister): Promise<KubeObject[]> {
  const query = { label: `version=${entry.importedFrom?.revision}`, isMetadataOnly: true };
  const known = unique([entry, ...snapshot.helmReleases].map(({ namespace }) => namespace));
  const ofKind = async (kind: string): Promise<KubeObject[]> => {
    const everywhere = await list({ ...query, kind });
    const listings =
      'resources' in everywhere
        ? [everywhere]
        : await Promise.all(known.map((namespace) => list({ ...query, kind, namespace })));
    return listings.flatMap((listing) => ('resources' in listing ? listing.resources : []));
  };
  return (await Promise.all(['Secret', 'ConfigMap'].map(ofKind))).flat();
}

function isSameRelease(one: StoredRelease, other: StoredRelease): boolean {
  return one.manifest === other.manifest && sameJson(one.values, other.values);
}
