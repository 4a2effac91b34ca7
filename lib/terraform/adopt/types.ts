// Users' compilers read these types, so this file imports none of a dependency's.

import type { LiveOptions } from '../../cluster/snapshot/inspect';
import type { OnExisting } from '../../model/declaration';
import type { Problem } from '../../model/problem';
import type { Snapshot } from '../../model/snapshot';

export interface Policy {
  /**
   * What to do about an object that exists, and is not in Terraform's state.
   * @default "auto"
   */
  readonly onExisting?: OnExisting;
  /** The same for single objects, by `Kind/name` or `Kind/namespace/name`. */
  readonly objects?: Readonly<Record<string, { readonly onExisting: OnExisting }>>;
}

export interface AdoptOptions extends LiveOptions, Policy {
  /**
   * From `inspect`, `readSnapshot` or `emptyCluster`.
   * @default the cluster that the stack's provider names is read
   */
  readonly cluster?: Snapshot;
  /**
   * Reads no cluster: Terraform decides while it plans, so the stack suits any.
   * @default false
   */
  readonly portable?: boolean;
}

export interface AdoptedResource {
  readonly address: string;
  /** Such as `ConfigMap shop/settings`. Absent if its name is computed. */
  readonly object?: string;
  /** As in a plan. `manual`: it is left to you, and a problem gives the step. */
  readonly action: 'create' | 'unchanged' | 'adopt' | 'patch' | 'reuse' | 'blocked' | 'manual';
  readonly reason: string;
  readonly owner?: string;
  /** The reason names the owner too. */
  readonly ownerInReason?: true;
  /** `off`: its count is 0. `frozen`: imported, and never changed. `applied`: imported, and applied. */
  readonly treatment?: 'off' | 'frozen' | 'applied';
}

/** What was decided about the user's resources. It holds no secrets. */
export interface AdoptionReport {
  readonly version: 1;
  readonly blocked: boolean;
  readonly resources: readonly AdoptedResource[];
  readonly problems: readonly Problem[];
}
