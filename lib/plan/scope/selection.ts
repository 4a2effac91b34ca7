import { addonWithId, certainAddonOf } from '../../cluster/inventory/migrate';
import type { Cluster } from '../../cluster/snapshot/cluster';
import { keyOf, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { normalize } from '../../kubernetes/objects/normalize';
import { filterEntries, type StringMap, withMetadata } from '../../kubernetes/objects/object';
import type { AddonOutcome, Declaration } from '../../model/declaration';
import {
  type Inventory,
  isManaged,
  type LabelledBy,
  labelledBy,
  type NamespaceLabel,
  recordOf,
} from '../../model/inventory';
import { groupBy, lookUp, unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { suggest } from '../../support/text';
import type { Distinct } from '../decide/duplicates';
import type { Config } from '../inventory/renames';

/** The whole platform, to choose from. */
interface Whole extends Config {
  /** Under the addons' present names. */
  readonly inventory: Inventory;
  readonly cluster: Cluster;
}

/** The part of a platform that a plan covers: all of it, or the addons that the user chose. */
export class Selection {
  private readonly chosen?: ReadonlySet<string>;
  private readonly whole: Whole;
  private readonly declaredBy: ReadonlyMap<ObjectKey, readonly Declaration[]>;
  private readonly askers: LabelledBy;
  /** The addons that have an object in the cluster, other than a namespace. */
  private readonly installed = new Set<string | undefined>();
  /** The addons that declare such an object. */
  private readonly installable = new Set<string>();

  constructor(chosen: readonly string[] | undefined, whole: Whole) {
    const { wanted, inventory, cluster } = whole;
    this.chosen = chosen && new Set(chosen);
    this.whole = whole;
    this.declaredBy = groupBy(chosen ? wanted : [], ({ object }) => keyOf(object));
    this.askers = chosen ? labelledBy(inventory) : {};
    if (!chosen) return;
    checkAddonNames(chosen, whole, inventory);
    for (const [key, declarations] of this.declaredBy)
      if (parseKey(key).kind !== NAMESPACE) for (const { addon } of declarations) this.installable.add(addon);
    // The inventory is written first, so after a failed apply it lists objects that are not there.
    const live = new Set(cluster.snapshot.objects.map(keyOf));
    for (const [key, entry] of Object.entries(inventory.objects)) {
      if (!isManaged(entry) || !live.has(key) || parseKey(key).kind === NAMESPACE) continue;
      this.installed.add(certainAddonOf(entry, this.declaredBy.get(key)));
    }
  }

  hasAddon(name: string | undefined): boolean {
    return !this.chosen || (name !== undefined && this.chosen.has(name));
  }

  /** An object that has moved to another addon goes with that one, so it is not pruned from the old. */
  hasObject(key: ObjectKey): boolean {
    if (!this.chosen) return true;
    const { inventory } = this.whole;
    const { kind, name } = parseKey(key);
    const labels = kind === NAMESPACE ? Object.keys(lookUp(inventory.labels, name) ?? {}) : [];
    const isChosenLabel = (label: string): boolean => this.hasLabel(name, label);
    const declarations = this.declaredBy.get(key);
    if (declarations) return declarations.some(({ addon }) => this.hasAddon(addon)) || labels.some(isChosenLabel);
    // A namespace that nobody declares loses all of our labels at once.
    const entry = inventory.objects[key];
    const isChosen = entry && isManaged(entry) ? this.hasAddon(certainAddonOf(entry)) : undefined;
    if (labels.length > 0) return isChosen !== false && labels.every(isChosenLabel);
    return entry !== undefined && this.hasAddon(certainAddonOf(entry));
  }

  /** Addons share namespaces. The labels of those that were not chosen stay as they are in the cluster. */
  narrowed(key: ObjectKey, distinct: Distinct): Distinct {
    if (!this.chosen) return distinct;
    const { kind, name } = parseKey(key);
    if (kind !== NAMESPACE) return distinct;
    const { cluster, inventory } = this.whole;
    const { declaration } = distinct;
    const declared = declaration.object.metadata.labels ?? {};
    const own = (this.declaredBy.get(key) ?? []).filter(({ addon }) => this.hasAddon(addon));
    const live = cluster.listKnown(NAMESPACE).find(({ metadata }) => metadata.name === name);
    const kept = filterEntries(
      live?.metadata.labels,
      (label, value) =>
        Object.hasOwn(declared, label) ||
        (lookUp(inventory.labels, name)?.[label] === value && !this.hasLabel(name, label)),
    );
    const labels = own.reduce<StringMap>((all, { object }) => ({ ...all, ...object.metadata.labels }), kept);
    return {
      ...distinct,
      declaration: { ...declaration, object: normalize(withMetadata(declaration.object, { labels })) },
    };
  }

  /** Whether an addon's objects are in the cluster once the plan is carried out. */
  willBeThere({ name, action }: AddonOutcome): boolean {
    const hasNothingToInstall = action === 'reuse' || (action === 'install' && !this.installable.has(name));
    return this.hasAddon(name) || hasNothingToInstall || this.installed.has(name);
  }

  /** The addons that were not chosen, and were installed after one that this plan removes. */
  losingAProvider(present: readonly AddonOutcome[]): AddonOutcome[] {
    const { addons, inventory } = this.whole;
    const isRemoved = (provider: string): boolean =>
      this.hasAddon(provider) && !addons.some(({ name }) => name === provider);
    return present.filter(({ name }) => !this.hasAddon(name) && recordOf(inventory, name).links?.after.some(isRemoved));
  }

  private hasLabel(namespace: string, key: string): boolean {
    return isAskedOnlyBy((addon) => this.hasAddon(addon), { namespace, key }, this.askers) ?? false;
  }
}

/** Whether the chosen addons alone asked for one of our labels. Undefined if nobody is known to have. */
export function isAskedOnlyBy(
  isChosen: (addon: string) => boolean,
  { namespace, key }: NamespaceLabel,
  askers: LabelledBy,
): boolean | undefined {
  return lookUp(lookUp(askers, namespace), key)?.every(isChosen);
}

/** A name that is neither declared nor in the inventory is most likely mistyped. */
export function checkAddonNames(typed: readonly string[], { addons, wanted }: Config, inventory: Inventory): void {
  const entries = Object.values(inventory.objects);
  const unnamed = entries.filter((entry) => entry.unnamed);
  const known = unique([
    ...addons.map(({ name }) => name),
    ...wanted.map(({ addon }) => addon),
    ...entries.flatMap((entry) => certainAddonOf(entry) ?? []),
    ...[...unnamed, ...Object.values(inventory.imported)].flatMap(({ addonId }) => addonWithId(addonId, addons) ?? []),
    ...Object.keys(inventory.addons),
  ]);
  const unknown = typed.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const ids = unique(unnamed.map(({ addonId }) => addonId));
  const older = ids.length > 0 ? ` An earlier brownfield listed addons by group, not by name: ${ids.join(', ')}.` : '';
  throw new BrownfieldError(`The platform has no addon ${unknown}.`, suggest(unknown, known) + older);
}
