import type { ObjectKey } from '../../kubernetes/objects/identity';
import type { AddonOutcome, Declaration } from '../../model/declaration';
import type { Inventory } from '../../model/inventory';
import type { Facts } from '../input';
import { underPresentNames } from '../inventory/renames';
import { Selection } from './selection';

/** What one plan decides about, and what it leaves as it is. */
export interface Scope {
  readonly wanted: readonly Declaration[];
  /** The inventory, under the addons' present names. */
  readonly previous: Inventory;
  readonly selection: Selection;
  /** The addons that it covers. */
  readonly chosen: readonly AddonOutcome[];
  /** Those that are in the cluster once it is carried out. */
  readonly present: readonly AddonOutcome[];
  /** Whether it decides about an object. */
  readonly covers: (key: ObjectKey) => boolean;
}

export function scopeOf({ platform, cluster, ownership, declarations, addons, mode }: Facts): Scope {
  const wanted = declarations.filter(({ skip }) => skip === undefined);
  const previous = underPresentNames(ownership.inventory, platform.name, { addons, wanted });
  const selection = new Selection(mode.addons, { addons, wanted, inventory: previous, cluster });
  const undecided = undecidedKeys(previous, addons);
  return {
    wanted,
    previous,
    selection,
    chosen: addons.filter(({ name }) => selection.hasAddon(name)),
    present: addons.filter((addon) => selection.willBeThere(addon)),
    covers: (key) => selection.hasObject(key) && !undecided.has(key),
  };
}

/** A blocked addon may have rendered nothing, which does not mean that its objects are unwanted. */
function undecidedKeys({ objects }: Inventory, addons: readonly AddonOutcome[]): Set<ObjectKey> {
  const blocked = new Set(addons.filter(({ action }) => action === 'blocked').map(({ addonId }) => addonId));
  const decided = new Set(addons.filter(({ action }) => action !== 'blocked').map(({ name }) => name));
  return new Set(
    Object.entries(objects)
      .filter(
        ([, { addonId, addon, unnamed }]) => blocked.has(addonId) && (unnamed !== undefined || !decided.has(addon)),
      )
      .map(([key]) => key),
  );
}
