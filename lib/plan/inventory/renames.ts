import { withAddonNames } from '../../cluster/inventory/migrate';
import { keyOf, kindOf, NAMESPACE, parseKey } from '../../kubernetes/objects/identity';
import { mapValues, sameJson } from '../../kubernetes/objects/object';
import type { AddonOutcome, Declaration } from '../../model/declaration';
import { type AddonRecord, type Inventory, isSameAddon, labelledBy } from '../../model/inventory';
import { withContent, withDeclaredLabels } from './records';

/** What a config declares. */
export interface Config {
  readonly addons: readonly AddonOutcome[];
  readonly wanted: readonly Declaration[];
}

/** The inventory migrated, and with each addon under the name that it has now. It is the same object if nothing differs. */
export function underPresentNames(stored: Inventory, platform: string, config: Config | undefined): Inventory {
  const migrated = withAddonNames(stored, platform, config?.addons);
  if (!config) return migrated;
  const present = withDeclaredLabels(renamed(migrated, renamesIn(stored, config)), config.wanted);
  return present.objects === stored.objects && sameJson(labelledBy(present), labelledBy(stored)) ? stored : present;
}

/** From each stored name that the config has replaced, to the new one. */
export function renamesIn({ objects }: Inventory, { addons, wanted }: Config): Map<string, string> {
  const named = Object.entries(objects).filter(([, { unnamed }]) => !unnamed);
  if (named.length === 0) return new Map();
  const present = new Set([...wanted.map(({ addon }) => addon), ...addons.map(({ name }) => name)]);
  // An addon that the inventory knows has not been renamed: it has only taken in another's objects.
  const known = new Set(named.map(([, { addon }]) => addon));
  // Strangers share namespaces, so one tells of a rename only if the addon has nothing else.
  const hasMore = new Set(named.filter(([key]) => parseKey(key).kind !== NAMESPACE).map(([, { addon }]) => addon));
  const renames = new Map<string, string>();
  for (const declaration of wanted) {
    const { object, addon } = declaration;
    const entry = known.has(addon) ? undefined : objects[keyOf(object)];
    if (!entry || entry.unnamed || present.has(entry.addon) || !isSameAddon(entry, declaration)) continue;
    if (kindOf(object) !== NAMESPACE || !hasMore.has(entry.addon)) renames.set(entry.addon, addon);
  }
  return renames;
}

function renamed(inventory: Inventory, renames: ReadonlyMap<string, string>): Inventory {
  if (renames.size === 0) return inventory;
  const nameOf = (stored: string): string => renames.get(stored) ?? stored;
  const addons = new Map<string, AddonRecord>();
  for (const [stored, record] of Object.entries(inventory.addons)) {
    // Several addons may have become one.
    const other = addons.get(nameOf(stored));
    const links = record.links && { ...record.links, after: record.links.after.map(nameOf).sort() };
    const labels = [...(other?.labels ?? []), ...(record.labels ?? [])];
    addons.set(nameOf(stored), { ...other, ...withContent({ ...record, links, labels }) });
  }
  return {
    ...inventory,
    addons: Object.fromEntries(addons),
    objects: mapValues(inventory.objects, (entry) =>
      entry.unnamed ? entry : { ...entry, addon: nameOf(entry.addon) },
    ),
  };
}
