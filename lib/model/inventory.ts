import type { KindId, ObjectKey } from '../kubernetes/objects/identity';
import type { StringMap } from '../kubernetes/objects/object';
import type { Table } from '../support/collections';
import type { Origin } from './marks';

export const DEFAULT_INVENTORY_NAMESPACE = 'kube-system';

export const FLAGS = ['retained', 'schema-kept', 'forced', 'ours-until-edited', 'released', 'deleted'] as const;

/**
 * - `retained`: never deleted by us. Once set it stays, because Terraform's guard is keyed on it.
 * - `schema-kept`: a CRD whose spec we never write.
 * - `forced`: we have taken fields back from another manager. It stays, so that Terraform's plan stays empty.
 * - `ours-until-edited`: ours only until someone else writes to it.
 * - `released`: no longer managed, and left in place.
 * - `deleted`: no longer declared, and to be deleted if it is still there.
 */
export type Flag = (typeof FLAGS)[number];

export interface Entry {
  /** The addon that declared the object, by what it is and not by what the user named it. */
  readonly addonId: string;
  /** What the user named that addon. Version 1 of the inventory did not record it. */
  readonly addon?: string;
  /** Its place within the addon, as in `Handling.order`. */
  readonly order: number;
  readonly origin: Origin;
  readonly flags: readonly Flag[];
}

/** What ties an addon to the others. It is stored, so that a dropped addon is still deleted in the right order. */
export interface AddonLinks {
  /** The addons that provide what it requires. */
  readonly after: readonly string[];
  /** The kinds that its operator defines at run time. */
  readonly serves: readonly KindId[];
}

/** The addons that one has included and installed, by what they are, each with its `heldBy`. */
export type Parts = Readonly<Record<string, readonly KindId[]>>;

/** The addons that asked for each label of a namespace. */
export type LabelledBy = Readonly<Record<string, readonly string[]>>;

/** What `status` must know of an addon, beside its entries. Nothing is decided by it. */
export interface AddonSummary {
  /** An existing installation is used instead of it. */
  readonly isReused: boolean;
  /** The objects that show the installations which it, or a part of it, reuses. */
  readonly equivalents: readonly ObjectKey[];
  /** Those that it declares, and uses as they are. */
  readonly reusedObjects: readonly ObjectKey[];
}

/** What a platform has managed or released. It is stored in a ConfigMap in the cluster. */
export interface Inventory {
  /** The `id` of the config that it belongs to. */
  readonly id?: string;
  /** The name under which a fleet applied this cluster. */
  readonly fleetEntry?: string;
  /** Without an id: a digest of where the config lives that was last applied. Only `brownfield apply` records it. */
  readonly home?: string;
  readonly objects: Table<Entry>;
  /** By addon name. An addon with no links is left out. */
  readonly links: Table<AddonLinks>;
  /** Per namespace, the labels that we added. A label that was there before is never ours to remove. */
  readonly labels: Table<StringMap>;
  /** Per namespace. Version 1 of the inventory did not record it. */
  readonly labelledBy: Table<LabelledBy>;
  /** Per group. A part's objects stand in its includer's group, so the entries do not tell of it. */
  readonly parts: Table<Parts>;
  /** Per group, the kinds whose objects would lose their data if the addon were removed. */
  readonly heldBy: Table<readonly KindId[]>;
  /** Terraform resources outside the cluster that were imported, by address, with the group that declared them. */
  readonly imported: Table<string>;
  /** Those that Terraform created, by address. One that is deleted stays, so that a failed run can be repeated. */
  readonly created: Table<'declared' | 'deleted'>;
  /** By addon name: what it reuses of other platforms, and for an addon with workloads, the CRDs that it reuses. */
  readonly reuses: Table<readonly ObjectKey[]>;
  /** By addon name. An addon that has entries and reuses nothing is left out. */
  readonly summaries: Table<AddonSummary>;
  /** Per DaemonSet, its `Handling.nodeNeeds`. */
  readonly nodeNeeds: Table<readonly string[]>;
  /** What `addDependency` said, so that dropped objects are deleted in the reverse order. */
  readonly dependencies: readonly { readonly first: readonly ObjectKey[]; readonly next: readonly ObjectKey[] }[];
  /** Per object, fingerprints of the values that admission put in place of ours. Only `brownfield apply` records them. */
  readonly answers?: Table<readonly string[]>;
}

export interface PlatformIdentity {
  readonly name: string;
  readonly inventoryNamespace: string;
  /** Tells it from another platform of its name. */
  readonly id?: string;
  readonly fleetEntry?: FleetEntry;
}

/** The item of a fleet's `clusters` that a platform is made from. */
export interface FleetEntry {
  readonly name: string;
  readonly renamedFrom?: string;
  /** The other entries that name the same context and kubeconfig. */
  readonly twins: readonly string[];
}

export const EMPTY_INVENTORY: Inventory = {
  objects: {},
  links: {},
  labels: {},
  labelledBy: {},
  parts: {},
  heldBy: {},
  imported: {},
  created: {},
  reuses: {},
  summaries: {},
  nodeNeeds: {},
  dependencies: [],
};

export function inventoryName(platform: string): string {
  return `brownfield-${platform}`;
}

/** The group of the objects that stand directly under the platform. */
export const PLATFORM_ADDON_ID = '(platform)';

/** The group of what an addon adds beside an equivalent that it reuses. Those objects do not make it installed. */
export function reusedGroup(addonId: string): string {
  return `${addonId} (reused)`;
}

/** The group of the addon itself, whether it is installed or reused. */
export function baseGroup(addonId: string): string {
  return addonId.replace(/ \(reused\)$/, '');
}

export function withFlags(entry: Entry, changes: Partial<Record<Flag, boolean>>): Entry {
  return { ...entry, flags: FLAGS.filter((flag) => changes[flag] ?? entry.flags.includes(flag)) };
}

export function isManaged(entry: Entry): boolean {
  return !entry.flags.includes('released') && !entry.flags.includes('deleted');
}

/** The name under which an entry's addon is shown and chosen. */
export function addonOf({ addon, addonId }: Entry): string {
  return addon ?? addonId;
}
