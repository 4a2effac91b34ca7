import type { ObjectKey } from '../kubernetes/objects/identity';
import type { Table } from '../support/collections';
import type { Inventory, PlatformIdentity } from './inventory';
import type { Problem } from './problem';
import type { LiveObject, Snapshot } from './snapshot';
import type { Survey } from './survey';

/** All that was read of a cluster for one plan. */
export interface Observed {
  readonly snapshot: Snapshot;
  readonly installation: Installation;
  /** On a live run: our own Secrets and those to adopt, with their values. */
  readonly secrets: Table<LiveObject>;
  /** For the listed objects that are no longer wanted, where they have one. */
  readonly chartRoles: Table<ChartRole>;
  /** Read only if the plan would delete something. */
  readonly dependants?: Dependants;
}

/** What an object is to the chart that it came from, as far as that bears on deleting it. */
export interface ChartRole {
  /** One run of a hook. Each upgrade deletes those of the one before. */
  readonly isRun: boolean;
  /** Whatever marks it has. */
  readonly mustGo: boolean;
  /** A hook that stays, as it would under the chart's own tool. */
  readonly mayHoldData: boolean;
}

/** What a cluster has on record of a platform. */
export interface Installation {
  /** Undefined if the platform is new here, or its inventory is lost or cannot be read. */
  readonly inventory?: Inventory;
  /** Read only where there is no inventory, to tell a lost one from that of another platform with our name. */
  readonly others: OtherPlatforms;
  readonly problems: readonly Problem[];
}

/** A platform that has an inventory in the cluster. */
export interface InstalledPlatform extends PlatformIdentity {
  readonly inventory: Inventory;
}

export interface OtherPlatforms {
  readonly found: readonly InstalledPlatform[];
  /** Why inventories could not be listed in the whole cluster. Some namespaces may still have been. */
  readonly unread?: string;
}

/** What a plan would take out of the cluster, if nothing depended on it. */
export interface Losses {
  readonly keys: readonly ObjectKey[];
  /** The classes that they may leave without a controller. */
  readonly classes: readonly ObjectKey[];
  /** The namespaces in which a StatefulSet may lose pods, and their claims. */
  readonly scaledDownIn: readonly string[];
}

/** Who would feel those losses. */
export interface Dependants {
  readonly of: Losses;
  /** An older snapshot lacks it. */
  readonly survey?: Survey;
  readonly others: OtherPlatforms;
  /** By addon id, who had its objects before this platform. */
  readonly takenOver: Table<string>;
}
