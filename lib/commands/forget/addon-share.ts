import { formatKey, keyOf, NAMESPACE, type ObjectKey } from '../../kubernetes/objects/identity';
import { mapValues } from '../../kubernetes/objects/object';
import type { AddonOutcome, Declaration } from '../../model/declaration';
import { baseGroup, type Entry, type Inventory, isManaged } from '../../model/inventory';
import { checkAddonNames } from '../../plan/selection';
import { addonOfId, underPresentNames } from '../../plan/write/renames';
import { groupBy, lookUp } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';

/** What a config declares. */
export interface Declared {
  readonly addons: readonly AddonOutcome[];
  readonly wanted: readonly Declaration[];
}

/** What some addons have in a platform. */
export interface Share {
  /** Under the addons' present names, and no longer saying that these asked for any label. */
  readonly inventory: Inventory;
  /** Objects, and imported resources outside the cluster. */
  readonly keys: readonly string[];
  /** Per namespace, the labels that no other addon asked for. */
  readonly labels: ReadonlyMap<string, readonly string[]>;
  /** What the config declares for them outside the cluster. */
  readonly resources: readonly string[];
}

/** The built-in addons that are made to be used several times, and have no `instance` to tell the uses apart. */
const SHARED_IDS = ['manifests', 'namespaces'];

export function resourcesOf({ terraform }: AddonOutcome): string[] {
  return terraform.flatMap(({ resources = [] }) => resources).map(({ type, name }) => `${type}.${name}`);
}

/** @param named Objects that the user has named too, so that it does not matter whose they are. */
export function shareOf(
  names: readonly string[],
  stored: Inventory,
  config: Declared | undefined,
  named: readonly string[],
): Share {
  const { addons = [], wanted = [] } = config ?? {};
  const inventory = underPresentNames(stored, wanted, addons);
  // A renamed addon answers to the name that the inventory still has, too.
  const aliases = Object.entries(stored.objects).filter(
    ([, { addon }]) => addon !== undefined && names.includes(addon),
  );
  const chosen = new Set([...names, ...aliases.map(([key]) => inventory.objects[key]?.addon ?? '')]);
  const unaliased = names.filter((name) => !aliases.some(([, { addon }]) => addon === name));
  checkAddonNames(unaliased, addons, wanted, inventory);

  const chosenAddons = addons.filter(({ name }) => chosen.has(name));
  const declaredBy = groupBy(wanted, ({ object }) => keyOf(object));
  const addonOf = (key: ObjectKey, { addon, addonId }: Entry): string | undefined => {
    const isSharedId = !config && SHARED_IDS.includes(addonId);
    const declaration = declaredBy.get(key)?.find((one) => one.addonId === addonId);
    return addon ?? declaration?.addon ?? (isSharedId ? undefined : addonOfId(addonId, addons));
  };
  const suspects = new Set(config ? chosenAddons.map(({ addonId }) => baseGroup(addonId)) : names);
  const keys: string[] = [];
  const unclear: string[] = [];
  for (const [key, entry] of Object.entries(inventory.objects)) {
    const addon = addonOf(key, entry);
    if (addon !== undefined && chosen.has(addon)) keys.push(key);
    if (addon === undefined && isManaged(entry) && suspects.has(baseGroup(entry.addonId)) && !named.includes(key))
      unclear.push(key);
  }
  if (unclear.length > 0) {
    throw new BrownfieldError(
      `An earlier brownfield wrote the inventory, which does not say which addon has ${listOf(unclear, 10)}.`,
      'Use a config that still declares them, or forget them by name. Nothing was changed.',
    );
  }

  const forgotten = new Set(keys);
  const addonIds = new Set(suspects);
  for (const [key, { addonId }] of Object.entries(inventory.objects))
    if (forgotten.has(key)) addonIds.add(baseGroup(addonId));
  const ofOthers = addons.filter(({ name }) => !chosen.has(name)).flatMap(resourcesOf);
  const imported = Object.entries(inventory.imported)
    .filter(
      ([address, addonId]) => (addonIds.has(baseGroup(addonId)) || chosen.has(addonId)) && !ofOthers.includes(address),
    )
    .map(([address]) => address);
  const labels = Object.entries(inventory.labels).map(([name, ours]): [string, string[]] => {
    const isTheirs = (label: string): boolean =>
      lookUp(inventory.labelledBy, name)?.[label]?.every((addon) => chosen.has(addon)) ??
      forgotten.has(formatKey({ kind: NAMESPACE, name }));
    return [name, Object.keys(ours).filter(isTheirs)];
  });
  const labelledBy = Object.entries(inventory.labelledBy).map(
    ([name, by]) => [name, mapValues(by, (all) => all.filter((addon) => !chosen.has(addon)))] as const,
  );
  return {
    inventory: {
      ...inventory,
      labelledBy: Object.fromEntries(labelledBy),
      reuses: Object.fromEntries(Object.entries(inventory.reuses).filter(([addon]) => !chosen.has(addon))),
      summaries: Object.fromEntries(Object.entries(inventory.summaries).filter(([addon]) => !chosen.has(addon))),
    },
    keys: [...keys, ...imported],
    labels: new Map(labels.filter(([, dropped]) => dropped.length > 0)),
    resources: chosenAddons.flatMap(resourcesOf),
  };
}
