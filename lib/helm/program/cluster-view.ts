import type { Cluster } from '../../cluster/snapshot/cluster';
import type { Lister } from '../../cluster/snapshot/source';
import { joinApiVersion, kindOf, splitApiVersion, splitKindId } from '../../kubernetes/objects/identity';
import { resourcesIn } from '../records/read';
import type { ClusterView } from './lookup-server';

// For a chart that is rendered outside a plan.

export function lookUpWith(list: Lister): ClusterView['lookUp'] {
  return async ({ apiVersion, kind, namespace, name }) => {
    const id = kindOf({ apiVersion, kind });
    const listing = await list({ kind: id, namespace, name, version: splitApiVersion(apiVersion).version });
    return resourcesIn(listing, `${kind} objects`);
  };
}

export function resourcesOf({ snapshot }: Cluster): ClusterView['resources'] {
  return Object.entries(snapshot.served).flatMap(([id, { plural, namespaced, versions }]) => {
    const { kind, group } = splitKindId(id);
    return versions.map((version) => ({ apiVersion: joinApiVersion(group, version), kind, plural, namespaced }));
  });
}
