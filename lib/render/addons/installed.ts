import type { ClusterFacts } from '../../constructs/contract';
import { CRD, type KindId, NAMESPACE, parseKey } from '../../kubernetes/objects/identity';
import { baseGroup, type Entry, type Inventory, isManaged, reusedGroup } from '../../model/inventory';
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
    : ({ addonId }: Entry): boolean => addonId === use.addonId;
  const listed = Object.entries(inventory.objects).filter(([, entry]) => isManaged(entry) && isItsEntry(entry));
  const isOurs = ({ kind, name, namespace }: { kind: KindId; name: string; namespace?: string }): boolean => {
    if (kind === NAMESPACE || kind === CRD || kind.startsWith('PersistentVolume')) return false;
    const live = cluster.get(kind, name, namespace);
    return live !== undefined && cluster.isOurs(live);
  };
  // The addon's identifying object shows this even when the inventory is lost.
  return [...(use.witness ? [use.witness] : []), ...listed.map(([key]) => parseKey(key))].some(isOurs);
}

function mayBeOfPart(part: AddonUse, includer: AddonUse, { parts }: Inventory): (entry: Entry) => boolean {
  const isRecorded = [includer.addonId, reusedGroup(includer.addonId)].some(
    (addonId) => lookUp(parts, addonId)?.[part.addonId],
  );
  // An entry with no addon's name is from version 1 of the inventory, when every part was installed.
  return ({ addonId, addon }) => baseGroup(addonId) === includer.addonId && (isRecorded || addon === undefined);
}
