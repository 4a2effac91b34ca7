import type { ClusterFacts } from '../../constructs/contract';
import { CRD, type KindId, NAMESPACE, parseKey } from '../../kubernetes/objects/identity';
import {
  entriesByAddon,
  type Entry,
  hasInstance,
  type Inventory,
  isManaged,
  isSameAddon,
  mayBeOf,
} from '../../model/inventory';
import { lookUp } from '../../support/collections';
import type { AddonUse } from './use';

/**
 * An addon that we installed stays installed when an equivalent turns up. What a destroy left behind does not count.
 * @param includer The declared addon that this one is a part of, at any depth.
 */
export function isInstalledByUs(
  use: AddonUse,
  includer: AddonUse | undefined,
  inventory: Inventory,
  cluster: ClusterFacts,
): boolean {
  const isItsEntry = includer
    ? mayBeOfPart(use, includer, inventory)
    : (entry: Entry): boolean => isSameAddon(entry, use);
  const listed = [...entriesByAddon(inventory).values()].flatMap((entries) =>
    entries.filter(([, entry]) => isItsEntry(entry) && isManaged(entry)),
  );
  const isOurs = ({ kind, name, namespace }: { kind: KindId; name: string; namespace?: string }): boolean => {
    if (outlivesAddon(kind)) return false;
    const live = cluster.get(kind, name, namespace);
    return live !== undefined && cluster.isOurs(live);
  };
  // The addon's identifying object shows this even when the inventory is lost.
  return [...(use.witness ? [use.witness] : []), ...listed.map(([key]) => parseKey(key))].some(isOurs);
}

/** The same by the inventory alone, for an addon whose id may be shared, as that of `manifests` is. */
export function hasInstalled(use: AddonUse, inventory: Inventory): boolean {
  return Object.entries(inventory.objects).some(
    ([key, entry]) =>
      isSameAddon(entry, use) &&
      (hasInstance(use.addonId) || mayBeOf(entry, use)) &&
      isManaged(entry) &&
      !outlivesAddon(parseKey(key).kind),
  );
}

function outlivesAddon(kind: KindId): boolean {
  return kind === NAMESPACE || kind === CRD || kind.startsWith('PersistentVolume');
}

function mayBeOfPart(part: AddonUse, includer: AddonUse, { shared }: Inventory): (entry: Entry) => boolean {
  const isRecorded = shared.some(({ addonId, parts }) => addonId === includer.addonId && lookUp(parts, part.addonId));
  // When entries had no names, every part was installed.
  return ({ addonId, unnamed }) => addonId === includer.addonId && (isRecorded || unnamed !== undefined);
}
