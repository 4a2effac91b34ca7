import type { ObjectKey } from '../kubernetes/objects/identity';
import type { OutputTarget } from './declaration';

export const REVIEW_VERSION = 1;

/** What `apply --expect` compares of a plan. It holds no secret, and no hash of one. */
export interface Review {
  readonly version: typeof REVIEW_VERSION;
  readonly platform: string;
  readonly platformId?: string;
  /** The UID of `kube-system`, if it may be read. */
  readonly clusterId?: string;
  /** The UID of the platform's inventory. It tells clusters apart where `kube-system` may not be read. */
  readonly inventoryId?: string;
  readonly source: 'cluster' | 'snapshot' | 'assumed-empty';
  readonly target: OutputTarget;
  /** The choice of `--addon`, sorted. */
  readonly addons?: readonly string[];
  readonly objects: readonly ReviewedObject[];
  /** With Terraform: the addons that declare resources outside the cluster. */
  readonly outside: readonly { readonly addon: string; readonly fingerprint: string }[];
  /** With Terraform: those of the resources that change. An earlier brownfield did not list them. */
  readonly resources?: readonly { readonly address: string; readonly action: string; readonly fingerprint: string }[];
}

export interface ReviewedObject {
  /** That of a hook's Job lacks the end of its name. */
  readonly key: ObjectKey;
  readonly action: string;
  /** Of what is declared. */
  readonly fingerprint?: string;
  /** A Secret's keys. */
  readonly keys?: readonly string[];
  readonly fields?: readonly ReviewedField[];
  /** A hook that the run which creates it also deletes. */
  readonly transient?: boolean;
  /** Of the record of a chart that prints the time: the time that it was given. The apply gives it the same. */
  readonly time?: string;
}

/** A field that the plan changes. A secret one has only its path. */
export interface ReviewedField {
  readonly path: string;
  /** The live value, as the plan shows it. */
  readonly from?: string;
  /** Of the whole live value, or of the lines that the plan shows of a masked one. */
  readonly fingerprint?: string;
}
