import { fieldsAt, type KubeObject, mapValues, textAt } from '../../kubernetes/objects/object';
import type { AddonOutcome, Declaration } from '../../model/declaration';
import { type Entry, hasInstance, type Inventory, isSameAddon, PLATFORM_ADDON_ID } from '../../model/inventory';
import { memoized } from '../../support/collections';
import { FIRST_VERSION, INVENTORY_VERSION, readField } from './stored';

/*
 * Version 1 lists objects by their addon's id alone, and has no orders, links or parts. Reading turns it into version 2
 * with unnamed entries, and `withAddonNames` names them once the config is rendered. An entry is stored unnamed until a
 * plan that covers its object declares it again.
 */

type Named = Pick<AddonOutcome, 'name' | 'addonId'>;

/** The built-in addons that are made to be used several times, and have no `instance` to tell the uses apart. */
const SHARED_IDS = ['manifests', 'namespaces'];

export function isFirstVersion(configMap: KubeObject): boolean {
  return textAt(configMap, 'data', 'version') === FIRST_VERSION;
}

export function inCurrentVersion(configMap: KubeObject): KubeObject {
  if (!isFirstVersion(configMap)) return configMap;
  const addons = JSON.stringify(mapValues(readField(configMap, 'objects'), (_, group) => ({ group })));
  const added = { addons, links: '{}', labelledBy: '{}', parts: '{}', version: INVENTORY_VERSION };
  return { ...configMap, data: { ...fieldsAt(configMap, 'data'), ...added } };
}

/**
 * Names each unnamed entry whose addon's id leaves no doubt. It is the same object if there are none.
 * @param addons Those of the config. Undefined if there is no config.
 */
export function withAddonNames(inventory: Inventory, platform: string, addons?: readonly Named[]): Inventory {
  if (!Object.values(inventory.objects).some(({ unnamed }) => unnamed)) return inventory;
  const nameOf = memoized((addonId) => {
    if (addonId === PLATFORM_ADDON_ID) return platform;
    return !addons && SHARED_IDS.includes(addonId) ? undefined : addonWithId(addonId, addons ?? []);
  });
  const objects = mapValues(inventory.objects, (entry): Entry => {
    const addon = entry.unnamed && nameOf(entry.addonId);
    return addon === undefined ? entry : { ...entry, addon, unnamed: 'inferred' };
  });
  return { ...inventory, objects };
}

/** An id that the config no longer has stands for itself. Undefined if a dropped addon may have shared it with one that stays. */
export function addonWithId(addonId: string, addons: readonly Named[]): string | undefined {
  const [only, ...others] = addons.filter((addon) => addon.addonId === addonId);
  if (!only) return addonId;
  return hasInstance(addonId) && others.length === 0 ? only.name : undefined;
}

/**
 * Whose an object is, where a guess will not do. Undefined if nothing tells.
 * @param declarations Of that object.
 */
export function certainAddonOf(entry: Entry, declarations: readonly Declaration[] = []): string | undefined {
  if (entry.unnamed !== 'unknown') return entry.addon;
  return declarations.find((declaration) => isSameAddon(declaration, entry))?.addon;
}
