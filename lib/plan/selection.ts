import { addonOf, type Entry, type Inventory, isManaged } from '../cluster/inventory';
import { groupBy, unique } from '../collections';
import { BrownfieldError } from '../errors';
import { keyOf, type ObjectKey } from '../kubernetes/identity';
import { suggest } from '../text';
import type { AddonOutcome, Declaration } from './declaration';
import { LABELS_ADDON } from './steps';

/** The part of a platform that a plan covers: all of it, or the addons that the user chose. */
export class Selection {
  private readonly chosen?: ReadonlySet<string>;
  private readonly declaredBy: ReadonlyMap<ObjectKey, readonly Declaration[]>;
  private readonly inventory: Inventory;

  constructor(chosen: readonly string[] | undefined, wanted: readonly Declaration[], inventory: Inventory) {
    this.chosen = chosen && new Set(chosen);
    this.declaredBy = groupBy(chosen ? wanted : [], ({ object }) => keyOf(object));
    this.inventory = inventory;
  }

  hasAddon(name: string): boolean {
    return this.chosen?.has(name) ?? true;
  }

  /** An object that has moved to another addon goes with that one, so it is not pruned from the old. */
  hasObject(key: ObjectKey): boolean {
    if (!this.chosen) return true;
    const declarations = this.declaredBy.get(key);
    if (declarations) return declarations.some(({ addon }) => this.hasAddon(addon));
    const entry = this.inventory.objects.get(key);
    return this.hasAddon(entry ? addonOf(entry) : LABELS_ADDON);
  }

  /** Whether an addon's objects are in the cluster once the plan is carried out. */
  willBeThere({ name, group, action }: AddonOutcome): boolean {
    const isListed = (entry: Entry): boolean =>
      isManaged(entry) && (entry.addon ?? name) === name && entry.group === group;
    return this.hasAddon(name) || action === 'reuse' || [...this.inventory.objects.values()].some(isListed);
  }
}

/** A name that is neither declared nor in the inventory is most likely mistyped. */
export function checkAddonNames(typed: readonly string[], declared: readonly string[], inventory: Inventory): void {
  const known = unique([...declared, ...[...inventory.objects.values()].map(addonOf)]);
  const unknown = typed.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new BrownfieldError(`The platform has no addon ${unknown}.`, suggest(unknown, known));
}
