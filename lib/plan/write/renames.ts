import type { Inventory } from '../../cluster/inventory';
import { keyOf } from '../../kubernetes/identity';
import type { Declaration } from '../declaration';

/** The inventory with each addon under the name that it has now. It is the same object if none was renamed. */
export function underPresentNames(inventory: Inventory, declarations: readonly Declaration[]): Inventory {
  const present = new Set(declarations.map(({ addon }) => addon));
  const renames = new Map<string, string>();
  for (const { object, addon, group } of declarations) {
    const entry = inventory.objects.get(keyOf(object));
    const stored = entry?.group === group ? entry.addon : undefined;
    if (stored !== undefined && !present.has(stored)) renames.set(stored, addon);
  }
  // An addon that the inventory knows has not been renamed: it has only taken in another's objects.
  const known = new Set([...inventory.objects.values()].map(({ addon }) => addon));
  for (const [stored, name] of renames) if (known.has(name)) renames.delete(stored);
  if (renames.size === 0) return inventory;

  const renamed = (name: string): string => renames.get(name) ?? name;
  return {
    ...inventory,
    objects: new Map(
      [...inventory.objects].map(([key, entry]) => [key, { ...entry, addon: entry.addon && renamed(entry.addon) }]),
    ),
    links: new Map(
      [...inventory.links].map(([name, links]) => [
        renamed(name),
        { ...links, after: links.after.map(renamed).sort() },
      ]),
    ),
  };
}
