import { isHookRun } from '../helm/hooks/roles';
import { formatKey, NAMESPACE, type ObjectKey, parseKey } from '../kubernetes/objects/identity';
import { runsToCompletion } from '../kubernetes/objects/kinds';
import { baseGroup, type Entry, type Inventory, isManaged, PLATFORM_ADDON_ID } from '../model/inventory';
import { groupBy, lookUp, unique } from '../support/collections';
import { byText } from '../support/text';

/** An addon, and the objects that tell whether it is well. */
export interface ListedAddon {
  readonly name: string;
  readonly isReused: boolean;
  readonly managed: readonly ObjectKey[];
  readonly equivalents: readonly ObjectKey[];
  readonly reusedObjects: readonly ObjectKey[];
}

/** By name. An earlier brownfield wrote no summaries, so its other fields stand in as far as they go. */
export function addonsIn(inventory: Inventory, platform: string): ListedAddon[] {
  const { objects, summaries, reuses, labelledBy } = inventory;
  const nameOf = ({ addon, addonId }: Entry): string =>
    addon ?? (addonId === PLATFORM_ADDON_ID ? platform : baseGroup(addonId));
  const entries = groupBy(
    Object.entries(objects).filter(([, entry]) => isManaged(entry)),
    ([, entry]) => nameOf(entry),
  );
  const labelled = groupBy(
    Object.entries(labelledBy).flatMap(([name, by]) =>
      Object.values(by)
        .flat()
        .map((addon) => ({ addon, key: formatKey({ kind: NAMESPACE, name }) })),
    ),
    ({ addon }) => addon,
  );
  const names = unique([...entries.keys(), ...Object.keys(summaries), ...labelled.keys(), ...Object.keys(reuses)]);
  return names.sort(byText).map((name) => {
    const [own = [], summary] = [entries.get(name), lookUp(summaries, name)];
    const managed = own.map(([key]) => key);
    const namespaces = labelled.get(name)?.map(({ key }) => key) ?? [];
    const others = [...(summary?.reusedObjects ?? lookUp(reuses, name) ?? []), ...namespaces];
    const hasOnlyReuses = own.length === 0 && Object.hasOwn(reuses, name);
    return {
      name,
      isReused: summary?.isReused ?? (hasOnlyReuses || own.some(([, { addonId }]) => addonId !== baseGroup(addonId))),
      managed,
      equivalents: summary?.equivalents ?? [],
      reusedObjects: unique(others).filter((key) => !managed.includes(key)),
    };
  });
}

/** A hook may be deleted once it has run. */
export function mayBeGone(key: ObjectKey, { objects }: Inventory): boolean {
  const entry = objects[key];
  if (!entry) return false;
  // Version 1 of the inventory has no orders, so any of its Jobs may be a hook.
  return entry.addon === undefined ? runsToCompletion(parseKey(key).kind) : isHookRun(key, entry);
}
