import { CRD, type KindId, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { CONTROLLERS, CSI_DRIVER, INGRESS_CLASS, STORAGE_CLASS } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import { CLAIM } from '../../kubernetes/objects/uses';
import { entriesOf, type Inventory, isManaged, recordOf } from '../../model/inventory';
import { unique } from '../../support/collections';
import { type Cluster, kindDefinedBy } from '../snapshot/cluster';

export const ROLES: readonly KindId[] = ['Role.rbac.authorization.k8s.io', 'ClusterRole.rbac.authorization.k8s.io'];

/**
 * The kinds that the garbage collector must not take along with an object in this namespace. An object in none can own
 * anything.
 */
export function dataKinds(namespace: string | undefined, { objects }: Inventory): KindId[] {
  const retained = Object.entries(objects)
    .filter(([, entry]) => isManaged(entry) && entry.flags.includes('retained'))
    .map(([key]) => parseKey(key))
    .filter((one) => namespace === undefined || one.namespace === namespace);
  const clusterScoped = namespace === undefined ? ['PersistentVolume', NAMESPACE, CRD] : [];
  return unique([CLAIM, 'Secret', ...clusterScoped, ...retained.map(({ kind }) => kind)]);
}

export function isController(key: ObjectKey): boolean {
  return CONTROLLERS.includes(parseKey(key).kind);
}

/** The known objects that stand for a controller, and by which others ask for it. */
export function classesIn(cluster: Cluster): KubeObject[] {
  const kinds = [INGRESS_CLASS, STORAGE_CLASS, CSI_DRIVER, 'GatewayClass.gateway.networking.k8s.io'];
  return kinds.flatMap((kind) => cluster.listKnown(kind));
}

/** The kinds that an addon brought along: by a CRD that it created, adopted or reused, or at run time. */
export function kindsDefinedBy(addon: string, inventory: Inventory, cluster: Cluster): KindId[] {
  const { links, reuses = [] } = recordOf(inventory, addon);
  const listed = entriesOf(inventory, addon).map(([key]) => key);
  return unique([...kindsOfCrds([...listed, ...reuses], cluster), ...(links?.serves ?? [])]);
}

/** Of the keys that name a CRD which the cluster has. */
export function kindsOfCrds(keys: readonly ObjectKey[], cluster: Cluster): KindId[] {
  const names = new Set(keys.map(parseKey).flatMap(({ kind, name }) => (kind === CRD ? name : [])));
  return cluster
    .listKnown(CRD)
    .filter(({ metadata }) => names.has(metadata.name))
    .map(kindDefinedBy);
}

/** The addons that one requires and that have no workload, such as a chart of CRDs alone. */
export function crdAddonsOf(addon: string, inventory: Inventory): string[] {
  const isRunning = (name: string): boolean => entriesOf(inventory, name).some(([key]) => isController(key));
  return (recordOf(inventory, addon).links?.after ?? []).filter((provider) => !isRunning(provider));
}
