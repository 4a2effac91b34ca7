import type { StringMap } from '../kubernetes/objects/object';
import type { FaultFilter } from './crd-verdict';
import type { Entry } from './inventory';
import { error, type Problem } from './problem';
import type { ErrorCode } from './problem-codes';

/** What the plan tells people about one object. */
export interface Rationale {
  readonly reason: string;
  /** If the reason lists the paths that differ: its text before and after them. */
  readonly aroundPaths?: readonly [before: string, after: string];
  readonly owner?: string;
  readonly isOwnerInReason?: boolean;
  /** It counts as unchanged, but the snapshot withholds values that would show a change. */
  readonly isUncompared?: boolean;
  readonly differences?: readonly Difference[];
  readonly problems?: readonly Problem[];
}

/** Our part of a namespace's labels. */
export interface LabelChanges {
  /** Labels that are ours, whether or not they are there yet. */
  readonly ours: StringMap;
  /** Keys that were ours and are no longer declared. */
  readonly dropped: readonly string[];
}

export interface Manage extends Rationale {
  readonly action: 'create' | 'update' | 'unchanged' | 'adopt';
  /** What the inventory will say of the object. */
  readonly entry: Entry;
  /** It is to be created, though the inventory lists it as managed. */
  readonly isMissing?: boolean;
  /** The live object is deleted, and the declared one is created in its place. */
  readonly isReplaced?: boolean;
  /** The field managers whose changes it sets back. The reason names them. */
  readonly changedBy?: readonly string[];
  /** For a namespace. */
  readonly labels?: LabelChanges;
  /** For a CRD whose change rests on the live resources: what `apply` must find again before it writes. */
  readonly faultFilter?: FaultFilter;
  /** For a CRD that is newer than the declared one: it stays as we last wrote it. */
  readonly staysAsWritten?: boolean;
}

export interface PatchLabels extends Rationale {
  readonly action: 'patch';
  readonly labels: LabelChanges;
}

export interface Reuse extends Rationale {
  readonly action: 'reuse';
}

export interface Delete extends Rationale {
  readonly action: 'delete';
  readonly entry: Entry;
}

export interface Release extends Rationale {
  readonly action: 'release';
  readonly entry: Entry;
}

export interface Block extends Rationale {
  readonly action: 'blocked';
}

/** What to do about a declared object. */
export type Decision = Manage | PatchLabels | Reuse | Block;

/** A decision that stops the plan. */
export function blocked(subject: string, code: ErrorCode, reason: string, remedy: string, owner?: string): Block {
  return { action: 'blocked', reason, owner, problems: [error(code, `${subject}: ${reason}.`, remedy)] };
}

/** One field that would change. The values are shortened or masked, for people to read. */
export interface Difference {
  readonly path: string;
  /** The path with list items named by their keys, if it has such items. */
  readonly keyedPath?: string;
  readonly from?: string;
  readonly to?: string;
  /** A line diff with credentials masked, where `from` and `to` do not tell the whole change. */
  readonly lines?: readonly string[];
}
