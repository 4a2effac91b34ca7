import type { Fields, KubeObject } from '../kubernetes/objects/object';
import type { Table } from '../support/collections';
import type { AddonOutcome, Declaration, Dependency } from './declaration';
import type { Inheritance } from './inheritance';
import type { Parts, PlatformIdentity, RollbackMark } from './inventory';
import type { Problem } from './problem';
import type { Need } from './snapshot';

export const DESIRED_VERSION = 1;

/**
 * All that planning needs of a config, as plain JSON. It can be stored, and planned later with no config, chart or
 * network. It holds the values of the declared Secrets.
 */
export interface Desired {
  readonly version: typeof DESIRED_VERSION;
  readonly platform: PlatformIdentity;
  /** Where the config lives, as in `Inventory.home`. Set only where an id is missing. */
  readonly home?: string;
  /** Providers before those that require them. */
  readonly addons: readonly DesiredAddon[];
  /** What stands directly under the platform. */
  readonly own: Declared;
  readonly dependencies: readonly Dependency[];
  readonly removals: Removals;
  /** The Helm releases that were being taken over when it was rendered. */
  readonly inheritances: readonly Inheritance[];
  /** What the addons asked to see of the cluster, beside their own objects. */
  readonly reads: readonly Need[];
  /** How addons from other packages, also disabled ones, recognise their products. */
  readonly knowledge: readonly StoredKnowledge[];
  /** Set if it comes from an earlier revision. */
  readonly rollback?: RollbackMark;
  /** Those that belong to no one addon. */
  readonly problems: readonly Problem[];
}

export interface Declared {
  readonly declarations: readonly Declaration[];
  /** A kind that an operator has yet to define may be namespaced or not. By key, such an object in the other case. */
  readonly inOtherScope?: Table<Declaration>;
  readonly problems: readonly Problem[];
}

export interface DesiredAddon extends Declared {
  readonly outcome: AddonOutcome;
  readonly parts: Parts;
  /** The facts of each capability that it provides. */
  readonly provided: Table<Fields>;
  readonly sources: readonly AddonSource[];
  /** In the order in which they run. */
  readonly rollbackHooks?: readonly RollbackHook[];
}

/** What a chart wants run when a later rollback comes back to this revision. */
export interface RollbackHook {
  readonly event: 'pre-rollback' | 'post-rollback';
  readonly object: KubeObject;
  readonly deleteIfSucceeded?: boolean;
  readonly deleteIfFailed?: boolean;
  /** An install or an upgrade declares this object too, so one that no step manages must not be left in its way. */
  readonly isDeclaredLater?: boolean;
}

/** What an addon was rendered from, beside its options. */
export type AddonSource =
  | { readonly type: 'download'; readonly url: string; readonly sha256: string }
  | { readonly type: 'chart'; readonly name: string; readonly version?: string; readonly digest?: string };

export interface StoredKnowledge {
  readonly addon: string;
  readonly signs: readonly StoredSign[];
}

/** A `Sign` without its functions. */
export interface StoredSign {
  readonly product: string;
  readonly image?: { readonly source: string; readonly flags: string };
  readonly crds?: readonly string[];
  readonly provides?: readonly string[];
  readonly ingressController?: string;
  readonly storageDriver?: string;
  readonly lacksFinder: boolean;
}

/** What the config says of addons that it lacks on purpose. */
export interface Removals {
  /** The names and ids of the addons with `enabled: false`. */
  readonly disabled: readonly string[];
  /** The platform is declared to be empty, as by `addons: []` or `destroy`. */
  readonly isEverything: boolean;
  readonly isDestroy: boolean;
  /** It is an earlier revision, and lacks only what came since. */
  readonly isRollback?: boolean;
  /** The addons that have warned of an `empty-source`. */
  readonly withEmptySource: readonly string[];
  /** The addons with files and folders that hold nothing. */
  readonly emptyFiles: readonly { readonly addon: string; readonly paths: readonly string[] }[];
  /** Why a list of addons may be incomplete, as in a file that was cut off. */
  readonly cutOff?: string;
  /** The option `deleteHooks`, by addon. */
  readonly deleteHooks: Table<boolean>;
}

/** With those that are skipped. */
export function declarationsOf({ addons, own }: Desired): Declaration[] {
  return [...addons, own].flatMap(({ declarations }) => declarations);
}

/** The objects that are to exist. */
export function wantedIn(desired: Desired): Declaration[] {
  return declarationsOf(desired).filter(({ skip }) => skip === undefined);
}

export function outcomesOf({ addons }: Desired): AddonOutcome[] {
  return addons.map(({ outcome }) => outcome);
}
