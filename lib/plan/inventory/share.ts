import { certainAddonOf } from '../../cluster/inventory/migrate';
import { formatKey, keyOf, NAMESPACE, type ObjectKey } from '../../kubernetes/objects/identity';
import { filterEntries, isEmpty, mapValues, omit } from '../../kubernetes/objects/object';
import type { AddonOutcome } from '../../model/declaration';
import { type Inventory, isManaged, labelledBy } from '../../model/inventory';
import { groupBy, lookUp, type Table } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import { checkAddonNames, isAskedOnlyBy } from '../scope/selection';
import { tidied } from './records';
import { type Config, renamesIn, underPresentNames } from './renames';

/** What some addons have in a platform. */
export interface Share {
  /** All of it, under the addons' present names. */
  readonly inventory: Inventory;
  /** By their present names. */
  readonly addons: readonly string[];
  /** Objects, and imported resources outside the cluster. */
  readonly keys: readonly string[];
  /** Per namespace, the labels that no other addon asked for. */
  readonly labels: Table<readonly string[]>;
  /** What the config declares for them outside the cluster. */
  readonly resources: readonly string[];
}

export function resourcesOf({ terraform }: AddonOutcome): string[] {
  return terraform.flatMap(({ resources = [] }) => resources).map(({ type, name }) => `${type}.${name}`);
}

/** @param named Objects that the user has named too, so that it does not matter whose they are. */
export function shareOf(
  names: readonly string[],
  stored: Inventory,
  platform: string,
  config: Config | undefined,
  named: readonly string[],
): Share {
  const { addons = [], wanted = [] } = config ?? {};
  const inventory = underPresentNames(stored, platform, config);
  // A renamed addon answers to the name that the inventory still has, too.
  const renames = renamesIn(stored, { addons, wanted });
  const chosen = names.map((name) => renames.get(name) ?? name);
  const isChosen = (name: string | undefined): boolean => name !== undefined && chosen.includes(name);
  checkAddonNames(chosen, { addons, wanted }, inventory);

  const chosenAddons = addons.filter(({ name }) => isChosen(name));
  const declaredBy = groupBy(wanted, ({ object }) => keyOf(object));
  const addonIds = new Set(config ? chosenAddons.map(({ addonId }) => addonId) : names);
  const listed = Object.entries(inventory.objects).map(([key, entry]) => ({
    key,
    entry,
    addon: certainAddonOf(entry, declaredBy.get(key)),
  }));
  const unclear = listed
    .filter(({ addon, entry }) => addon === undefined && isManaged(entry) && addonIds.has(entry.addonId))
    .map(({ key }) => key)
    .filter((key) => !named.includes(key));
  if (unclear.length > 0) {
    throw new BrownfieldError(
      `An earlier brownfield wrote the inventory, which does not say which addon has ${listOf(unclear, 10)}.`,
      'Use a config that still declares them, or forget them by name. Nothing was changed.',
    );
  }

  const theirs = listed.filter(({ addon }) => isChosen(addon));
  for (const { entry } of theirs) addonIds.add(entry.addonId);
  const ofOthers = addons.filter(({ name }) => !isChosen(name)).flatMap(resourcesOf);
  const imported = filterEntries(
    inventory.imported,
    (address, { addonId }) => (addonIds.has(addonId) || isChosen(addonId)) && !ofOthers.includes(address),
  );
  const keys = new Set(theirs.map(({ key }) => key));
  const askers = labelledBy(inventory);
  const labels = mapValues(inventory.labels, (ours, namespace) =>
    Object.keys(ours).filter(
      (key) => isAskedOnlyBy(isChosen, { namespace, key }, askers) ?? keys.has(namespaceKey(namespace)),
    ),
  );
  return {
    inventory,
    addons: chosen,
    keys: [...keys, ...Object.keys(imported)],
    labels: filterEntries(labels, (_, dropped) => dropped.length > 0),
    resources: chosenAddons.flatMap(resourcesOf),
  };
}

/**
 * The inventory without a share's addons and labels, and without some objects and resources.
 * @param named A namespace that the user names loses the record of all its labels, whichever addon set them.
 */
export function without(share: Share, keys: ReadonlySet<string>, named: readonly string[]): Inventory {
  const { inventory } = share;
  const stays = (key: string): boolean => !keys.has(key);
  const labels = mapValues(inventory.labels, (ours, namespace) => omit(ours, lookUp(share.labels, namespace) ?? []));
  return tidied({
    ...inventory,
    objects: filterEntries(inventory.objects, stays),
    imported: filterEntries(inventory.imported, stays),
    created: filterEntries(inventory.created, stays),
    outside: inventory.outside && filterEntries(inventory.outside, stays),
    labels: filterEntries(labels, (namespace, ours) => !isEmpty(ours) && !named.includes(namespaceKey(namespace))),
    // An addon that goes passes its own providers on to those that came after it.
    addons: mapValues(inventory.addons, (record, name) =>
      share.addons.includes(name) ? { links: record.links } : record,
    ),
  });
}

export function namespaceKey(name: string): ObjectKey {
  return formatKey({ kind: NAMESPACE, name });
}
