import { isEmpty } from '../../kubernetes/objects/object';
import { toYaml } from '../../kubernetes/yaml/write';
import { type Inventory, isManaged, type PlatformIdentity } from '../../model/inventory';
import { BrownfieldError } from '../../support/errors';

/** Why a config is not the one that an inventory belongs to. */
export interface Mismatch {
  readonly code: 'other-id' | 'missing-id' | 'other-cluster';
  readonly message: string;
  readonly remedy: string;
}

export const ANOTHER_NAME = 'If this config is for a platform of its own, give it another "name".';

/** Compares what a config says that it is for with what the inventory has recorded. */
export function mismatchOf({ name, id, fleetEntry }: PlatformIdentity, inventory: Inventory): Mismatch | undefined {
  if (isVacant(inventory)) return undefined;
  const applied = inventory.fleetEntry;
  if (inventory.id && id !== inventory.id) {
    const line = toYaml({ id: inventory.id }).trim();
    return {
      code: id === undefined ? 'missing-id' : 'other-id',
      message: `Platform ${name} in this cluster was applied from a config with the id ${inventory.id}, and this config has ${id === undefined ? 'none' : `the id ${id}`}.`,
      remedy: `${ANOTHER_NAME} If it is for that platform, update your checkout, or set: ${line}`,
    };
  }
  if (!fleetEntry || !applied || [fleetEntry.name, fleetEntry.renamedFrom].includes(applied)) return undefined;
  return {
    code: 'other-cluster',
    message: `The fleet's entry ${fleetEntry.name} leads to a cluster that was applied as ${applied}.`,
    remedy: `Correct the entry's context, kubeconfig or snapshot. If you renamed the entry, add to it: ${toYaml({ renamedFrom: applied }).trim()}`,
  };
}

/** For a command that makes no plan. */
export function requireMatch(platform: PlatformIdentity, inventory: Inventory): void {
  const mismatch = mismatchOf(platform, inventory);
  if (mismatch) throw new BrownfieldError(mismatch.message, mismatch.remedy);
}

/** Nothing is installed, as after `destroy`. At most, it lists what was left in place. */
export function isVacant({ objects, labels, addons, created }: Inventory): boolean {
  return (
    isEmpty(labels) &&
    !Object.values(addons).some(({ summary, reuses }) => summary ?? reuses) &&
    !Object.values(objects).some(isManaged) &&
    !Object.values(created).includes('declared')
  );
}

/** The inventory, saying whose it is. A config that does not say leaves the record of a platform in use as it is. */
export function signedBy({ id, fleetEntry }: PlatformIdentity, next: Inventory, stored: Inventory): Inventory {
  // Emptied and not left out, since another field manager may have written it.
  const kept = (value?: string): string | undefined => (value && isVacant(stored) && !isVacant(next) ? '' : value);
  return { ...next, id: id ?? kept(stored.id), fleetEntry: fleetEntry?.name ?? kept(stored.fleetEntry) };
}
