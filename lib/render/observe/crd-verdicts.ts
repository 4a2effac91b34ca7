import pMap from 'p-map';
import type { Ownership } from '../../cluster/owners/ownership';
import { type Cluster, clusterOf, unlessUnknown } from '../../cluster/snapshot/cluster';
import type { ClusterSource, Listing } from '../../cluster/snapshot/source';
import { forObject } from '../../kubernetes/objects/failure';
import { CRD, keyOf, kindOf } from '../../kubernetes/objects/identity';
import type { CrdVerdict } from '../../model/crd-verdict';
import type { Declaration } from '../../model/declaration';
import { needsVerdict } from '../../plan/crd/evidence';
import { checkLiveResources, type Replacement, versionsToRead } from '../../plan/crd/live-resources';
import { withSharedCrds } from '../../plan/crd/shared';

/** Each holds every resource of its kind in memory while it is checked. */
const KINDS_AT_ONCE = 4;

/** Adds a verdict on each declared CRD change that the schemas cannot prove harmless. A saved snapshot keeps its own. */
export async function withCrdVerdicts(
  cluster: Cluster,
  source: ClusterSource,
  declarations: readonly Declaration[],
  ownership: Ownership,
): Promise<Cluster> {
  const list = source.resourcesOf?.bind(source);
  if (!list) return cluster;
  const replacements = withSharedCrds(declarations)
    .filter(({ object }) => kindOf(object) === CRD)
    .flatMap((one) => forObject(keyOf(one.object), one.place, () => replacementToCheck(one, cluster, ownership)) ?? []);
  if (replacements.length === 0) return cluster;
  const verdicts = await pMap(
    replacements,
    async (one) => [one.from.metadata.name, await verdictOn(one, (version) => list(one.from, version))] as const,
    { concurrency: KINDS_AT_ONCE },
  );
  return clusterOf({ ...cluster.snapshot, crdVerdicts: Object.fromEntries(verdicts) });
}

export async function verdictOn(
  replacement: Replacement,
  list: (version: string) => Promise<Listing>,
): Promise<CrdVerdict> {
  const listings = new Map<string, Listing>();
  for (const version of versionsToRead(replacement)) listings.set(version, await list(version));
  return checkLiveResources(replacement, listings);
}

function replacementToCheck(declaration: Declaration, cluster: Cluster, ownership: Ownership): Replacement | undefined {
  // The planner meets what is unknown too, and reports it.
  return unlessUnknown(() => {
    const live = cluster.get(CRD, declaration.object.metadata.name);
    return live && needsVerdict({ declaration, live, ownership }) ? { from: live, to: declaration.object } : undefined;
  });
}
