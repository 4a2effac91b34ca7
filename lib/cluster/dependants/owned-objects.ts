import { keyOf, type KindId, kindOf, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { at, type KubeObject } from '../../kubernetes/objects/object';
import { CLAIM } from '../../kubernetes/objects/uses';
import { type ManagedFieldsEntry, type ObjectView, ownerReferencesOf } from '../../kubernetes/views/common';
import { asText, items } from '../../kubernetes/views/tolerant';
import { FORBIDDEN } from '../../model/snapshot';
import type { OwnedObject, OwnedObjects } from '../../model/survey';
import { groupBy, unique } from '../../support/collections';
import { byText } from '../../support/text';
import { FEW_NAMESPACES } from '../client/api';
import { type Cluster, kindDefinedBy } from '../snapshot/cluster';
import type { Lister, Listing } from '../snapshot/source';

/** Kinds that cannot be listed, are not stored, or are many and have no owners. */
const NEVER_OWNED =
  /^(?:Binding|ComponentStatus|Event|Event\.events\.k8s\.io|\w+\.(?:authentication|authorization|(?:\w+\.)?metrics)\.k8s\.io)$/;

/** No selector finds the objects that another owns, so this lists the metadata of every kind that they could be of. */
export async function findOwnedObjects(
  keys: readonly ObjectKey[],
  cluster: Cluster,
  list: Lister,
): Promise<OwnedObjects> {
  if (keys.length === 0) return { found: [], unread: [] };
  const namespaces = unique(keys.map((key) => parseKey(key).namespace));
  const kinds = kindsIn(cluster).filter(
    (kind) => namespaces.includes(undefined) || cluster.snapshot.served[kind]?.namespaced !== false,
  );
  const listings = await Promise.all(kinds.map((kind) => listIn(namespaces, kind, list)));
  const objects = listings.flat().flatMap((listing) => ('resources' in listing ? listing.resources : []));
  return {
    found: ownedAmong(objects, new Set(keys)),
    unread: kinds.filter((_, index) => listings[index]?.some((listing) => 'unread' in listing)),
  };
}

function kindsIn(cluster: Cluster): KindId[] {
  const { served, objects, assumed } = cluster.snapshot;
  // A cluster that is only described has no discovery.
  const described = assumed ? [CLAIM, 'Secret', ...objects.flatMap((one) => [kindOf(one), ...definedBy(one)])] : [];
  return unique([...Object.keys(served), ...described]).filter((kind) => !NEVER_OWNED.test(kind));
}

function definedBy(object: KubeObject): KindId[] {
  return object.kind === 'CustomResourceDefinition' ? [kindDefinedBy(object)] : [];
}

/** An object in no namespace can own objects in any. */
async function listIn(namespaces: readonly (string | undefined)[], kind: KindId, list: Lister): Promise<Listing[]> {
  if (namespaces.includes(undefined) || namespaces.length > FEW_NAMESPACES) {
    const everywhere = await list({ kind, isMetadataOnly: true });
    if ('resources' in everywhere || everywhere.unread !== FORBIDDEN) return [everywhere];
  }
  // Someone who may not list a kind everywhere may still list it in their own namespaces.
  return Promise.all(namespaces.map((namespace) => list({ kind, namespace, isMetadataOnly: true })));
}

function ownedAmong(objects: readonly KubeObject[], keys: ReadonlySet<ObjectKey>): OwnedObject[] {
  const byUid = new Map(objects.map((object) => [uidOf(object), object]));
  const references = [...byUid.values()].flatMap((object) =>
    ownerReferencesOf(object).map(({ uid }) => ({ uid, object })),
  );
  const byOwner = groupBy(references, ({ uid }) => uid);
  const reached = new Set([...byUid.values()].filter((object) => keys.has(keyOf(object))));
  const owned = new Set<KubeObject>();
  for (const owner of reached) {
    for (const { object } of byOwner.get(uidOf(owner)) ?? []) {
      reached.add(object);
      if (object.metadata.deletionTimestamp === undefined) owned.add(object);
    }
  }
  return [...owned].map((object) => summaryOf(object, byUid)).sort((left, right) => byText(left.key, right.key));
}

function summaryOf(object: KubeObject, byUid: ReadonlyMap<string, KubeObject>): OwnedObject {
  const linkedBy = managersOf(object, ({ fieldsV1 }) => at(fieldsV1, 'f:metadata', 'f:ownerReferences') !== undefined);
  const owners = ownerReferencesOf(object).flatMap(({ apiVersion = '', kind = '', uid = '', controller }) => {
    const owner = byUid.get(uid);
    // A namespace is not among what was listed, and outlives what is in it.
    if (!owner && kind !== NAMESPACE) return [];
    const operators = owner ? managersOf(owner, ({ fieldsV1 }) => at(fieldsV1, 'f:status') !== undefined) : [];
    return {
      kind: kindOf({ apiVersion, kind }),
      uid,
      isController: controller === true || undefined,
      isSetByItsOperator: linkedBy.some((manager) => operators.includes(manager)) || undefined,
    };
  });
  const managers = managersOf(object, ({ subresource }) => subresource === undefined);
  return { key: keyOf(object), uid: uidOf(object), owners, managers, linkedBy };
}

function managersOf({ metadata }: ObjectView, isWanted: (entry: ManagedFieldsEntry) => boolean): string[] {
  return unique(items(metadata.managedFields).flatMap((entry) => (isWanted(entry) ? (entry.manager ?? []) : [])));
}

function uidOf({ metadata }: KubeObject): string {
  return asText(metadata.uid) ?? '';
}
