import type { KindId, ObjectKey } from '../kubernetes/objects/identity';
import { type Fields, mapValues, type StringMap } from '../kubernetes/objects/object';
import { groupBy, lookUp, type Table, unique } from '../support/collections';
import type { Origin } from './marks';

export const DEFAULT_INVENTORY_NAMESPACE = 'kube-system';

/** What a platform has managed or released, as plain JSON. It is stored in a ConfigMap in the cluster. */
export interface Inventory {
  /** The `id` of the config that it belongs to. */
  readonly id?: string;
  /** The name under which a fleet applied this cluster. */
  readonly fleetEntry?: string;
  /** Without an id: a digest of where the config lives that was last applied. Only `brownfield apply` records it. */
  readonly home?: string;
  /** By object key. */
  readonly objects: Table<Entry>;
  /** By name. An addon with nothing to record is left out. */
  readonly addons: Table<AddonRecord>;
  /** Likewise, by what the addons are. */
  readonly shared: readonly SharedRecord[];
  /** Per namespace, the labels that we added. A label that was there before is never ours to remove. */
  readonly labels: Table<StringMap>;
  /** Terraform resources outside the cluster that were imported, by address, with what declared them. */
  readonly imported: Table<AddonIdentity>;
  /** Those that Terraform created, by address. One that is deleted stays, so that a failed run can be repeated. */
  readonly created: Table<'declared' | 'deleted'>;
  /** What was last declared for each of the two, by address. An earlier brownfield did not record it. */
  readonly outside?: Table<OutsideRecord>;
  /** What `addDependency` said, so that dropped objects are deleted in the reverse order. */
  readonly dependencies: readonly { readonly first: readonly ObjectKey[]; readonly next: readonly ObjectKey[] }[];
  /** Per object, fingerprints of the values that admission put in place of ours. Only `brownfield apply` records them. */
  readonly answers?: Table<readonly string[]>;
  /** By addon name. Only `brownfield apply` records them. */
  readonly chartVersions?: StringMap;
  /** Set from a rollback until the next apply. */
  readonly rollback?: RollbackMark;
  /** Terraform has applied the platform, so a state lists its objects, and may delete them by name. */
  readonly inTerraform?: true;
}

export interface RollbackMark {
  /** The revision that it went back to. */
  readonly to: number;
  readonly time: string;
  readonly user?: string;
  /** The addons that it was limited to. */
  readonly only?: readonly string[];
}

/** An addon by what it is, whatever the user named it. Several addons may be the same one, as two `manifests` are. */
export interface AddonIdentity {
  /** The name of its definition, with the instance if it has one: `traefik`, `helm:shop/wiki`. */
  readonly addonId: string;
  /** It uses someone else's equivalent. The objects that it adds beside that do not make it installed. */
  readonly isAddonReused?: boolean;
}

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

export interface Entry extends AddonIdentity {
  /** What the user named the addon that declared the object. */
  readonly addon: string;
  /**
   * Set if neither that name nor the order was stored. The name is then `inferred` from the addon's id, or it is
   * `unknown` and the id stands in for it. See `cluster/inventory/migrate.ts`.
   */
  readonly unnamed?: 'inferred' | 'unknown';
  /** Its place within the addon, as in `Handling.order`. */
  readonly order: number;
  readonly origin: Origin;
  /** In the order of `FLAGS`. */
  readonly flags: readonly Flag[];
  /** For a DaemonSet, as in `Handling.nodeNeeds`. */
  readonly nodeNeeds?: readonly string[];
}

export type Listed = readonly [ObjectKey, Entry];

/** All that is kept under an addon's name. A field with no content is left out. */
export interface AddonRecord {
  readonly links?: AddonLinks;
  /** What it reuses of other platforms and, if it has workloads, the CRDs that it reuses. */
  readonly reuses?: readonly ObjectKey[];
  /** Left out if it has entries and reuses nothing. */
  readonly summary?: AddonSummary;
  /** Those of the inventory's labels that it asked for. */
  readonly labels?: readonly NamespaceLabel[];
}

/** What ties an addon to the others. It is stored, so that a dropped addon is still deleted in the right order. */
export interface AddonLinks {
  /** The addons that provide what it requires. */
  readonly after: readonly string[];
  /** The kinds that its operator defines at run time. */
  readonly serves: readonly KindId[];
}

/** What `status` must know of an addon, beside its entries. Nothing is decided by it. */
export interface AddonSummary {
  /** An existing installation is used instead of it. */
  readonly isReused: boolean;
  /** The objects that show the installations which it, or a part of it, reuses. */
  readonly equivalents: readonly ObjectKey[];
  /** Those that it declares, and uses as they are. */
  readonly reusedObjects: readonly ObjectKey[];
}

export interface NamespaceLabel {
  readonly namespace: string;
  readonly key: string;
}

/** By namespace and key, the addons that asked for each label. */
export type LabelledBy = Table<Table<readonly string[]>>;

/** What holds for all the addons of one id, and so outlasts a change of their names. */
export interface SharedRecord extends AddonIdentity {
  /** The kinds whose objects would lose their data if it were removed. */
  readonly heldBy: readonly KindId[];
  /** A part's objects are listed as its includer's, so the entries do not tell of it. */
  readonly parts: Parts;
}

/** The addons that one has included and installed, by id, each with its `heldBy`. */
export type Parts = Table<readonly KindId[]>;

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
  addons: {},
  shared: [],
  labels: {},
  imported: {},
  created: {},
  dependencies: [],
};

/** It stands in an addon's place for the objects directly under the platform. */
export const PLATFORM_ADDON_ID = '(platform)';

export function inventoryName(platform: string): string {
  return `brownfield-${platform}`;
}

export function withFlags(entry: Entry, changes: Partial<Record<Flag, boolean>>): Entry {
  return { ...entry, flags: FLAGS.filter((flag) => changes[flag] ?? entry.flags.includes(flag)) };
}

export function isManaged(entry: Entry): boolean {
  return !entry.flags.includes('released') && !entry.flags.includes('deleted');
}

/** An entry that was stored without a name may be of any addon with its id. */
export function mayBeOf(entry: Entry, addon: AddonIdentity & { readonly name: string }): boolean {
  return entry.unnamed ? isSameAddon(entry, addon) : entry.addon === addon.name;
}

export function addonIdentityOf({ addonId, isAddonReused }: AddonIdentity): AddonIdentity {
  return isAddonReused ? { addonId, isAddonReused } : { addonId };
}

export function isSameAddon(left: AddonIdentity, right: AddonIdentity): boolean {
  return left.addonId === right.addonId && !left.isAddonReused === !right.isAddonReused;
}

/** Such an id names one release, whatever the addon is called. */
export function hasInstance(addonId: string): boolean {
  return addonId.includes(':');
}

const indexes = new WeakMap<Table<Entry>, Map<string, Listed[]>>();

/** By the addon's name. It is made once, since listing a table of thousands for each addon or step would be slow. */
export function entriesByAddon({ objects }: Inventory): ReadonlyMap<string, readonly Listed[]> {
  const index = indexes.get(objects) ?? groupBy(Object.entries(objects), ([, { addon }]) => addon);
  indexes.set(objects, index);
  return index;
}

export function entriesOf(inventory: Inventory, addon: string): readonly Listed[] {
  return entriesByAddon(inventory).get(addon) ?? [];
}

export function recordOf({ addons }: Inventory, name: string): AddonRecord {
  return lookUp(addons, name) ?? {};
}

export function sharedRecordOf({ shared }: Inventory, of: AddonIdentity): SharedRecord {
  return shared.find((one) => isSameAddon(one, of)) ?? { ...addonIdentityOf(of), heldBy: [], parts: {} };
}

/** One field of each record that has it, by the addon's name. */
export function recorded<Field extends keyof AddonRecord>(
  { addons }: Inventory,
  field: Field,
): Table<NonNullable<AddonRecord[Field]>> {
  return Object.fromEntries(
    Object.entries(addons).flatMap(([name, { [field]: value }]) => (value ? [[name, value]] : [])),
  );
}

/** A label that nobody is known to have asked for is left out. */
export function labelledBy(inventory: Inventory): LabelledBy {
  const asked = Object.entries(recorded(inventory, 'labels')).flatMap(([addon, labels]) =>
    labels.map((label) => ({ ...label, addon })),
  );
  return mapValues(Object.fromEntries(groupBy(asked, ({ namespace }) => namespace)), (inNamespace) =>
    mapValues(Object.fromEntries(groupBy(inNamespace, ({ key }) => key)), (all) =>
      unique(all.map(({ addon }) => addon)).sort(),
    ),
  );
}

/** What was last declared for a Terraform resource outside the cluster. It holds no secret, and no hash of one. */
export interface OutsideRecord {
  readonly addon: string;
  /** Left out once an imported resource has been released. */
  readonly arguments?: Fields;
  /** The data sources that the arguments read, by address. */
  readonly data?: Table<unknown>;
}
