import type { KindId, ObjectKey } from '../kubernetes/objects/identity';

/** An object that has one of a platform's among its owners, at any depth. It holds names and UIDs, and no values. */
export interface OwnedObject {
  readonly key: ObjectKey;
  readonly uid: string;
  /** Those that exist. */
  readonly owners: readonly OwnerLink[];
  /** The field managers that have written to it, its status apart. */
  readonly managers: readonly string[];
  /** Those of them that set its ownerReferences. */
  readonly linkedBy: readonly string[];
}

export interface OwnerLink {
  readonly kind: KindId;
  readonly uid: string;
  readonly isController?: boolean;
  /** Whoever set the reference also writes the owner's status, as only the owner's operator does. */
  readonly isSetByItsOperator?: boolean;
}

export interface OwnedObjects {
  readonly found: readonly OwnedObject[];
  /** The kinds that could not be listed. In a snapshot that is too old, none was. */
  readonly unread: readonly KindId[] | 'everything';
}

/** How one object is tied to others. It holds names and UIDs, and no values. */
export interface Ties {
  readonly key: ObjectKey;
  readonly uid?: string;
  /** From its ownerReferences. */
  readonly owners?: readonly { readonly kind: KindId; readonly name: string; readonly uid: string }[];
  /** The classes, ConfigMaps and other objects that it names. */
  readonly uses?: readonly ObjectKey[];
  /** For a ConfigMap or a Secret of a platform: the keys that only others have written. */
  readonly addedKeys?: readonly { readonly manager: string; readonly keys: readonly string[] }[];
  /** For a role: the custom kinds whose status it may write, as only their controller does. */
  readonly controls?: readonly KindId[];
  /** The Helm release, or other instance, that its labels name. */
  readonly instance?: string;
  /** Only controllers have written to it. */
  readonly isMadeByController?: boolean;
  readonly isBeingDeleted?: boolean;
}

/** What the check before a deletion has read. */
export interface Survey {
  /** Per kind, where it was listed: everywhere, or in these namespaces. */
  readonly read: Readonly<Record<KindId, 'everywhere' | readonly string[]>>;
  /** Why a kind could not be listed. */
  readonly unread: Readonly<Record<KindId, string>>;
  readonly ties: readonly Ties[];
  /** Of every kind. */
  readonly owned: OwnedObjects;
}
