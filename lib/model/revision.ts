import type { ObjectKey } from '../kubernetes/objects/identity';
import type { KubeObject } from '../kubernetes/objects/object';
import type { OutputTarget } from './declaration';
import type { Desired } from './desired';
import type { Entry, SharedRecord } from './inventory';

export const REVISION_VERSION = 1;
export const DEFAULT_REVISIONS_KEPT = 10;

export type WritingCommand = 'apply' | 'destroy' | 'forget' | 'eject' | 'rollback' | 'restore';

/** `unfinished`: the run is under way, or was killed. */
export type RevisionResult = 'unfinished' | 'succeeded' | 'failed';

/** What is known of one run without reading its content. It holds no secret. */
export interface Revision extends RevisionNotes {
  readonly revision: number;
  /** When it began to write, as in RFC 3339. */
  readonly time: string;
  /** As the API server names them. Undefined if it would not say. */
  readonly user?: string;
  readonly command: WritingCommand;
  readonly result: RevisionResult;
  /** The config's `id`. */
  readonly id?: string;
  readonly target: OutputTarget;
  /** The `history.keep` of its config, for the commands that run without one. */
  readonly keep: number;
  /** The last revision that had succeeded when it began. That may have been removed since. */
  readonly previous?: number;
  readonly addons: readonly RevisionAddon[];
  /** How many objects it set out to create, change and delete. */
  readonly counts: Readonly<Record<'created' | 'changed' | 'deleted', number>>;
  /** It deletes something, or changes a Secret's values. */
  readonly isDestructive: boolean;
}

/** The part of a revision that only its command knows. */
export interface RevisionNotes {
  /** The Git commit of the config, if it is in a repository. */
  readonly commit?: Commit;
  /** The addons that it was limited to. */
  readonly only?: readonly string[];
  /** For a rollback: the revision that it goes back to. */
  readonly rolledBackTo?: number;
  /** For a rollback: the addons whose hooks it runs. If it fails, the next attempt runs them again. */
  readonly hooksOf?: readonly string[];
  /** The earlier revisions of the releases that it takes over, oldest first. They are numbered just below it. */
  readonly inherited?: readonly InheritedRevision[];
}

export interface Commit {
  readonly id: string;
  /** The working tree had changes. */
  readonly isDirty: boolean;
}

export interface RevisionAddon {
  readonly name: string;
  /** Of its chart or, failing that, of its software. */
  readonly version?: string;
  /** As in a plan's heading, such as `upgrade` or `remove`. */
  readonly change: string;
}

/** A revision that Helm made, before the take-over. */
export interface InheritedRevision {
  readonly addon: string;
  /** As `namespace/name`. */
  readonly release: string;
  /** Helm's own number. */
  readonly revision: number;
  readonly time?: string;
  /** Such as `helm upgrade`. */
  readonly command: string;
  readonly result: RevisionResult;
  /** The chart's. */
  readonly version?: string;
}

/** What a run stores before its first write. It holds the values of Secrets. */
export interface RevisionContent {
  /** Undefined for a command that applies no config. Addons that the run was not for have no declarations. */
  readonly desired?: Desired;
  /** The objects that it set out to change, delete or stop managing. */
  readonly before: readonly PriorObject[];
  readonly created: readonly ObjectKey[];
  readonly givenUp?: GivenUp;
  /** The inventory's, as they were. */
  readonly shared?: readonly SharedRecord[];
}

/** An object as it was, whole, with its managedFields. */
export interface PriorObject {
  readonly object: KubeObject;
  /** `released`: it was left as it is, and is no longer managed. */
  readonly fate: 'changed' | 'deleted' | 'released';
  /** What the run listed it as. Undefined if no step of a plan was about it. */
  readonly entry?: Entry;
  /** The platform did not manage it until this run. */
  readonly wasForeign?: boolean;
  /** The field managers whose changes to declared fields the run set back. */
  readonly editors?: readonly string[];
}

/** What `forget` or `eject` took out of the inventory. */
export interface GivenUp {
  readonly keys: readonly ObjectKey[];
  readonly addons: readonly string[];
}

/**
 * Where `rollback` goes by default: to the last revision that succeeded before the newest, or on with a rollback that
 * did not succeed. Undefined if there is none.
 * @param revisions Oldest first.
 */
export function defaultRollbackTarget(revisions: readonly Revision[]): number | undefined {
  const newest = revisions.at(-1);
  return (newest?.result === 'succeeded' ? undefined : newest?.rolledBackTo) ?? newest?.previous;
}
