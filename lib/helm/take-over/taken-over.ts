import { describeInheritance } from '../../cluster/owners/inheritance';
import { type Cluster, clusterOf } from '../../cluster/snapshot/cluster';
import type { Lister, Listing } from '../../cluster/snapshot/source';
import type { KubeObject } from '../../kubernetes/objects/object';
import { type Desired, outcomesOf } from '../../model/desired';
import type { Observed } from '../../model/observed';
import { type Table, unique } from '../../support/collections';
import { releaseRecordedIn } from '../records/own-objects';
import { TAKEN_OVER_BY } from '../records/read';

/** By addon id, the Helm releases whose hidden records show a take-over. They are read only if the config lacks a chart. */
export async function takenOverAndMissing(
  desired: Desired,
  observed: Observed,
  list: Lister | undefined,
): Promise<Table<string>> {
  const addons = outcomesOf(desired);
  const releases = Object.entries(observed.installation.inventory?.objects ?? {}).flatMap(([key, { addonId }]) => {
    const release = releaseRecordedIn(key);
    return release ? { ...release, addonId } : [];
  });
  const missing = releases.filter(({ addonId }) => !addons.some((addon) => addon.addonId === addonId));
  if (missing.length === 0) return {};

  const namespaces = unique(missing.map(({ namespace }) => namespace));
  const records = await hiddenRecords(desired.platform.name, namespaces, clusterOf(observed.snapshot), list);
  const found = records.flatMap(({ metadata: { namespace, labels } }) => {
    const named = releases.filter(({ name }) => name === labels?.name);
    // Flux may keep a release's records in another namespace than its objects.
    const beside = named.filter((release) => release.namespace === namespace);
    return beside.length > 0 ? beside : named;
  });
  return Object.fromEntries(found.map((release) => [release.addonId, describeInheritance(release).owner]));
}

/** @param namespaces Where to look if the whole cluster may not be listed. */
async function hiddenRecords(
  platform: string,
  namespaces: readonly string[],
  cluster: Cluster,
  list: Lister | undefined,
): Promise<KubeObject[]> {
  const ofKind = async (kind: string): Promise<readonly KubeObject[]> => {
    if (!list) return cluster.listKnown(kind).filter(({ metadata }) => metadata.labels?.[TAKEN_OVER_BY] === platform);
    const listIn = (namespace?: string): Promise<Listing> =>
      list({ kind, namespace, label: `${TAKEN_OVER_BY}=${platform}`, isMetadataOnly: true });
    const everywhere = await listIn();
    if ('resources' in everywhere) return everywhere.resources;
    // Where Secrets cannot be listed at all, the check for dependants blocks the deletion.
    const listings = await Promise.all(namespaces.map(listIn));
    return listings.flatMap((listing) => ('resources' in listing ? listing.resources : []));
  };
  return (await Promise.all(['Secret', 'ConfigMap'].map(ofKind))).flat();
}
