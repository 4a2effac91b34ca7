// An image names things that were made for that very object: its owners' UIDs, addresses, selectors and tokens.

import { CHANGES_ANNOTATION } from '../../helm/chart/marks';
import { FIRST_UID, firstUidOf, TAKEN_OVER_BY } from '../../helm/records/read';
import { describeKey, formatKey, keyOf, kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  filterEntries,
  type KubeObject,
  listAt,
  pick,
  textAt,
  withMetadata,
  withValueAt,
} from '../../kubernetes/objects/object';
import { CLAIM } from '../../kubernetes/objects/uses';
import type { Table } from '../../support/collections';
import { isBookkeeping } from './content';

/** What an object's body depends on, beside its image. */
export interface Surroundings {
  readonly live?: KubeObject;
  /** Its owners and its ServiceAccount, as far as they exist and can be read. */
  readonly related: ReadonlyMap<ObjectKey, KubeObject>;
  /** All that this run restores. */
  readonly restored: ReadonlySet<ObjectKey>;
  /** As far as they can be read. */
  readonly services: readonly KubeObject[];
  readonly isNamespaced: (kind: string) => boolean;
}

export interface Body {
  /** With the image's managedFields. */
  readonly object: KubeObject;
  /** By their former UID, the owners that this run creates first. */
  readonly newOwners: Table<ObjectKey>;
  /** How it differs from the image, or behaves, for people. */
  readonly notes: readonly string[];
}

type Adjust = (object: KubeObject, around: Surroundings, note: (text: string) => void) => KubeObject;

const ACCOUNT_UID = ['metadata', 'annotations', 'kubernetes.io/service-account.uid'];
const JOB_UID_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];
/** The garbage collector's, on an object that is being deleted. */
const DELETION_FINALIZERS: readonly unknown[] = ['foregroundDeletion', 'orphan'];

/** What is written to bring an image back. */
export function bodyOf(image: KubeObject, around: Surroundings): Body {
  const notes: string[] = [];
  const note = (text: string): void => void notes.push(text);
  const { live } = around;
  const { name, annotations, finalizers, managedFields } = image.metadata;
  const isNewRecord = image.metadata.labels?.[TAKEN_OVER_BY] !== undefined && live?.metadata.uid !== image.metadata.uid;
  const metadata = {
    name,
    ...pick(image.metadata, ['namespace', 'labels']),
    annotations: {
      ...filterEntries(annotations, (key) => !isBookkeeping(key)),
      // If a chart's count went back, its next change would go unnoticed, and restart no pod.
      ...filterEntries(live?.metadata.annotations, (key) => isBookkeeping(key) || key === CHANGES_ANNOTATION),
      ...(isNewRecord ? { [FIRST_UID]: firstUidOf(image) ?? '' } : {}),
    },
    // A controller's finalizer stands for work that it has yet to do.
    finalizers: live
      ? live.metadata.finalizers
      : listAt(finalizers).filter((one) => !DELETION_FINALIZERS.includes(one)),
    managedFields: listAt(managedFields).filter((entry) => at(entry, 'subresource') !== 'status'),
  };
  const plain = withValueAt<KubeObject>({ ...image, metadata }, ['status'], undefined);
  const { references, newOwners } = ownersOf(image, around, note);
  const object = BY_KIND[kindOf(image)]?.(plain, around, note) ?? plain;
  return { object: withMetadata(object, { ownerReferences: references }), newOwners, notes };
}

/** The objects whose UIDs an image holds. */
export function relatedTo(image: KubeObject, isNamespaced: Surroundings['isNamespaced']): ObjectKey[] {
  const owners = listAt(image.metadata.ownerReferences).map((one) => ownerKey(one, image, isNamespaced));
  return [...owners, ...[accountOf(image) ?? []].flat()];
}

/** For a Secret that holds a ServiceAccount's token. */
export function accountOf({ kind, type, metadata: { namespace, annotations } }: KubeObject): ObjectKey | undefined {
  if (kind !== 'Secret' || type !== 'kubernetes.io/service-account-token') return undefined;
  return formatKey({
    kind: 'ServiceAccount',
    namespace,
    name: annotations?.['kubernetes.io/service-account.name'] ?? '',
  });
}

function ownerKey(reference: unknown, { metadata }: KubeObject, isNamespaced: Surroundings['isNamespaced']): ObjectKey {
  const text = (field: string): string => textAt(reference, field) ?? '';
  const kind = kindOf({ apiVersion: text('apiVersion'), kind: text('kind') });
  return formatKey({ kind, namespace: isNamespaced(kind) ? metadata.namespace : undefined, name: text('name') });
}

/** The garbage collector would delete an object whose owners are gone. */
function ownersOf(
  image: KubeObject,
  { live, related, restored, isNamespaced }: Surroundings,
  note: (text: string) => void,
): { references: Fields[]; newOwners: Table<ObjectKey> } {
  const newOwners: Record<string, ObjectKey> = {};
  const references = listAt(image.metadata.ownerReferences).flatMap((item): Fields[] => {
    const [reference, key] = [fieldsAt(item), ownerKey(item, image, isNamespaced)];
    const owner = related.get(key)?.metadata;
    const present = listAt(live?.metadata.ownerReferences).find((one) => ownerKey(one, image, isNamespaced) === key);
    if (owner && !owner.deletionTimestamp && (owner.uid === reference.uid || restored.has(key)))
      return [{ ...reference, uid: owner.uid }];
    if (restored.has(key)) {
      newOwners[String(reference.uid)] = key;
      return [reference];
    }
    if (present) return [fieldsAt(present)];
    note(`It loses its reference to the owner ${describeKey(key)}, which is gone or cannot be read.`);
    return [];
  });
  return { references, newOwners };
}

function withLiveAt(object: KubeObject, live: KubeObject | undefined, paths: readonly FieldPath[]): KubeObject {
  return paths.reduce((rest, path) => withValueAt(rest, path, at(live, ...path)), object);
}

const service: Adjust = (object, { live, services }, note) => {
  const addresses = [
    ['spec', 'clusterIP'],
    ['spec', 'clusterIPs'],
  ];
  const addressesOf = (one?: KubeObject): unknown[] => listAt(one, 'spec', 'clusterIPs').filter((ip) => ip !== 'None');
  const [former, present] = [addressesOf(object), addressesOf(live)];
  if (former.length > 0 && present.length > 0) {
    if (former[0] !== present[0]) note(`It keeps the address ${String(present[0])}, which cannot be changed.`);
    return withLiveAt(object, live, addresses);
  }
  // A dry run does not tell whether an address is free.
  const holder = services.find((other) => addressesOf(other).some((address) => former.includes(address)));
  if (!holder) return object;
  note(`It gets a new address, because ${describeKey(keyOf(holder))} has ${String(former[0])} now.`);
  return withLiveAt(object, undefined, addresses);
};

const job: Adjust = (object, { live }, note) => {
  if (!live) note('It runs again.');
  if (at(object, 'spec', 'manualSelector') === true) return object;
  const labels = JOB_UID_LABELS.flatMap((label) => [
    ['metadata', 'labels', label],
    ['spec', 'template', 'metadata', 'labels', label],
  ]);
  return withLiveAt(object, live, [['spec', 'selector'], ...labels]);
};

/** Kubernetes deletes a token that was made for an earlier ServiceAccount, and fills in one that is missing. */
const secret: Adjust = (object, { live, related }, note) => {
  const account = accountOf(object);
  if (account === undefined || related.get(account)?.metadata.uid === at(object, ...ACCOUNT_UID)) return object;
  if (!live) note(`It gets a new token, because the old one was for an earlier ${describeKey(account)}.`);
  return withLiveAt(object, live, [ACCOUNT_UID, ['data', 'token']]);
};

const claim: Adjust = (object, { live }, note) => {
  if (live) return withLiveAt(object, live, [['spec', 'volumeName']]);
  note("Only the claim comes back, and not its volume's content.");
  return object;
};

/** A volume that has been bound or released since stays so. */
const volume: Adjust = (object, { live }) => (live ? withLiveAt(object, live, [['spec', 'claimRef']]) : object);

const BY_KIND: Readonly<Record<string, Adjust>> = {
  Service: service,
  'Job.batch': job,
  Secret: secret,
  [CLAIM]: claim,
  PersistentVolume: volume,
};
