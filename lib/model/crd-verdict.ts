import type { ObjectKey } from '../kubernetes/objects/identity';

export const FAULT_KINDS = ['pruned', 'invalid', 'unproven'] as const;

/** What a change of schema would do to one field of a resource. It holds no value. */
export interface ResourceFault {
  readonly kind: (typeof FAULT_KINDS)[number];
  readonly path: string;
  readonly why: string;
  /** The value may be one that the server fills in, which no write of ours replaces. */
  readonly mayBeDefault?: boolean;
}

export interface AffectedResource {
  readonly key: ObjectKey;
  readonly faults: readonly ResourceFault[];
}

/** How the live resources of a kind would fare under one exact change of its CRD. */
export interface CrdVerdict {
  /** A digest of the live CRD and the declared one. */
  readonly change: string;
  /** How many resources were read. */
  readonly checked: number;
  readonly affected: readonly AffectedResource[];
  /** Why the resources could not be listed. Nothing is known of them then. */
  readonly unread?: string;
}

/** Which faults of live resources stand in the way of a change. */
export interface FaultFilter {
  readonly onlyPruning: boolean;
  /** Resources that the same plan deletes, or rewrites to fit. */
  readonly exempt: readonly ObjectKey[];
}
