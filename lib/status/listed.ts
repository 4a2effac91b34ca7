import { withAddonNames } from '../cluster/inventory/migrate';
import { isHookRun } from '../helm/hooks/roles';
import { formatKey, NAMESPACE, type ObjectKey, parseKey } from '../kubernetes/objects/identity';
import { runsToCompletion } from '../kubernetes/objects/kinds';
import { type Inventory, isManaged, recordOf } from '../model/inventory';
import { groupBy, unique } from '../support/collections';
import { byText } from '../support/text';

/** An addon, and the objects that tell whether it is well. */
export interface ListedAddon {
  readonly name: string;
  readonly isReused: boolean;
  readonly managed: readonly ObjectKey[];
  readonly equivalents: readonly ObjectKey[];
  readonly reusedObjects: readonly ObjectKey[];
}

/** By name. An earlier brownfield wrote no summaries, so the rest of a record stands in as far as it goes. */
export function addonsIn(stored: Inventory, platform: string): ListedAddon[] {
  const inventory = withAddonNames(stored, platform);
  const entries = groupBy(
    Object.entries(inventory.objects).filter(([, entry]) => isManaged(entry)),
    ([, { addon }]) => addon,
  );
  // Links alone are also kept for an addon whose objects were deleted.
  const others = Object.entries(inventory.addons).filter(([, one]) => one.summary ?? one.reuses ?? one.labels);
  const names = unique([...entries.keys(), ...others.map(([name]) => name)]);
  return names.sort(byText).map((name) => {
    const { summary, reuses, labels = [] } = recordOf(inventory, name);
    const own = new Map(entries.get(name));
    const namespaces = labels.map(({ namespace }) => formatKey({ kind: NAMESPACE, name: namespace }));
    const hasOnlyReuses = own.size === 0 && reuses !== undefined;
    return {
      name,
      isReused: summary?.isReused ?? (hasOnlyReuses || [...own.values()].some(({ isAddonReused }) => isAddonReused)),
      managed: [...own.keys()],
      equivalents: summary?.equivalents ?? [],
      reusedObjects: unique([...(summary?.reusedObjects ?? reuses ?? []), ...namespaces]).filter(
        (key) => !own.has(key),
      ),
    };
  });
}

/** A hook may be deleted once it has run. An unnamed entry has no order, so any such Job may be a hook. */
export function mayBeGone(key: ObjectKey, { objects }: Inventory): boolean {
  const entry = objects[key];
  if (!entry) return false;
  return entry.unnamed ? runsToCompletion(parseKey(key).kind) : isHookRun(key, entry);
}
