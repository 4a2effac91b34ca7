import type { Ownership } from '../../cluster/owners/ownership';
import type { Cluster } from '../../cluster/snapshot/cluster';
import type { ClusterFacts } from '../../constructs/contract';
import { formatKey, joinApiVersion, keyOf, type ObjectKey, splitKindId } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { findIn } from '../../plan/capabilities';
import type { KnownAddons } from '../../plan/capabilities/knowledge';
import { type ClusterState, stateWithoutPlatform } from '../../plan/planned-cluster';
import { unique } from '../../support/collections';

/** A snapshot as addons see it. */
export function factsOf(
  cluster: Cluster,
  ownership: Ownership,
  knownAddons: KnownAddons,
  state: ClusterState = stateWithoutPlatform(cluster, knownAddons, ownership),
): ClusterFacts {
  const { snapshot } = cluster;
  let marked: ReadonlyMap<ObjectKey, KubeObject> | undefined;
  const markedAsOurs = (): ReadonlyMap<ObjectKey, KubeObject> =>
    (marked ??= new Map(snapshot.objects.filter((one) => ownership.isUnlisted(one)).map((one) => [keyOf(one), one])));
  return {
    version: snapshot.cluster.version,
    distribution: state.distribution,
    assumed: snapshot.assumed ?? false,
    apiVersions: () =>
      unique(
        Object.entries(snapshot.served).flatMap(([id, { versions }]) => {
          const { kind, group } = splitKindId(id);
          return versions
            .map((version) => joinApiVersion(group, version))
            .flatMap((apiVersion) => [apiVersion, `${apiVersion}/${kind}`]);
        }),
      ),
    apiResources: () =>
      Object.entries(snapshot.served).flatMap(([id, { versions, plural, namespaced }]) => {
        const { kind, group } = splitKindId(id);
        return versions.map((version) => ({ apiVersion: joinApiVersion(group, version), kind, plural, namespaced }));
      }),
    get: (kind, name, namespace) => cluster.get(kind, name, namespace),
    list: (kind, namespace) => cluster.list(kind, namespace),
    isOurs: (object) => ownership.isOurs(object),
    ours: (kind, name, namespace) => {
      const entry = ownership.inventory.objects[formatKey({ kind, namespace, name })];
      const isListed = entry !== undefined && !entry.flags.includes('released');
      const live = isListed ? cluster.get(kind, name, namespace) : undefined;
      if (!entry && ownership.isInventoryMissing) return markedAsOurs().get(formatKey({ kind, namespace, name }));
      return live && ownership.isOurs(live) ? live : undefined;
    },
    ownerOf: (object) => (ownership.isOurs(object) ? undefined : ownership.ownerOf(object)),
    hasHelmRelease: (name, namespace) => cluster.hasHelmRelease(name, namespace),
    running: (repository) => state.running(repository),
    find: (capability) => findIn(state, capability),
  };
}
