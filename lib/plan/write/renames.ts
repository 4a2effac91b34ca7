import { keyOf, kindOf, NAMESPACE, parseKey } from '../../kubernetes/objects/identity';
import { isEmpty, mapValues, sameJson } from '../../kubernetes/objects/object';
import type { AddonOutcome, Declaration } from '../../model/declaration';
import { baseGroup, type Inventory, type LabelledBy } from '../../model/inventory';
import { groupBy, lookUp, unique } from '../../support/collections';

/** The inventory with each addon under the name that it has now. It is the same object if none was renamed. */
export function underPresentNames(
  inventory: Inventory,
  declarations: readonly Declaration[],
  addons: readonly AddonOutcome[],
): Inventory {
  const renames = renamesIn(inventory, declarations, addons);
  const renamed = (name: string): string => renames.get(name) ?? name;
  const labellers = labelledBy(
    inventory.labels,
    declarations,
    Object.fromEntries(
      Object.entries(inventory.labelledBy).map(([name, by]) => [name, mapValues(by, (names) => names.map(renamed))]),
    ),
  );
  if (renames.size === 0 && sameJson(labellers, inventory.labelledBy)) return inventory;
  return {
    ...inventory,
    labelledBy: labellers,
    objects: Object.fromEntries(
      Object.entries(inventory.objects).map(([key, entry]) => [
        key,
        { ...entry, addon: entry.addon && renamed(entry.addon) },
      ]),
    ),
    reuses: Object.fromEntries(Object.entries(inventory.reuses).map(([name, keys]) => [renamed(name), keys])),
    summaries: Object.fromEntries(
      Object.entries(inventory.summaries).map(([name, summary]) => [renamed(name), summary]),
    ),
    links: Object.fromEntries(
      Object.entries(inventory.links).map(([name, links]) => [
        renamed(name),
        { ...links, after: links.after.map(renamed).sort() },
      ]),
    ),
  };
}

function renamesIn(
  { objects }: Inventory,
  declarations: readonly Declaration[],
  addons: readonly AddonOutcome[],
): Map<string, string> {
  const present = new Set([...declarations.map(({ addon }) => addon), ...addons.map(({ name }) => name)]);
  // An addon that the inventory knows has not been renamed: it has only taken in another's objects.
  const known = new Set(Object.values(objects).map(({ addon }) => addon));
  // Strangers share namespaces, so one tells of a rename only if the addon has nothing else.
  const hasMore = new Set(
    Object.entries(objects)
      .filter(([key]) => parseKey(key).kind !== NAMESPACE)
      .map(([, { addon }]) => addon),
  );
  const renames = new Map<string, string>();
  for (const { object, addon, addonId } of declarations) {
    const entry = objects[keyOf(object)];
    const stored = entry?.addonId === addonId ? entry.addon : undefined;
    if (stored === undefined || present.has(stored) || known.has(addon)) continue;
    if (kindOf(object) !== NAMESPACE || !hasMore.has(stored)) renames.set(stored, addon);
  }
  return renames;
}

/** For each of our labels, the addons that declare it, or else those that last did. */
export function labelledBy(
  labels: Inventory['labels'],
  declarations: readonly Declaration[],
  before: Inventory['labelledBy'],
): Inventory['labelledBy'] {
  const declared = groupBy(
    declarations.filter(({ object }) => kindOf(object) === NAMESPACE),
    ({ object }) => object.metadata.name,
  );
  const all = Object.entries(labels).map(([name, ours]): [string, LabelledBy] => {
    const entries = Object.keys(ours).map((key): [string, readonly string[]] => {
      const now = declared.get(name)?.filter(({ object }) => object.metadata.labels?.[key] !== undefined) ?? [];
      return [key, now.length > 0 ? unique(now.map(({ addon }) => addon)).sort() : (lookUp(before, name)?.[key] ?? [])];
    });
    return [name, Object.fromEntries(entries.filter(([, addons]) => addons.length > 0))];
  });
  return Object.fromEntries(all.filter(([, by]) => !isEmpty(by)));
}

/**
 * The addon of an undeclared object that version 1 of the inventory listed, by its group alone. A group that the config
 * no longer has stands for itself. Undefined if a dropped addon may have shared the group with one that stays.
 */
export function addonOfId(addonId: string, addons: readonly AddonOutcome[]): string | undefined {
  const base = baseGroup(addonId);
  const [only, ...others] = addons.filter((addon) => baseGroup(addon.addonId) === base);
  if (!only) return base;
  const hasInstance = base.includes(':');
  return hasInstance && others.length === 0 ? only.name : undefined;
}
