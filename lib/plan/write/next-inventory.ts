import { type Entry, type Inventory, inventoryConfigMap, withFlags } from '../../cluster/inventory';
import type { Ownership } from '../../cluster/ownership';
import { type ObjectKey, parseKey } from '../../kubernetes/identity';
import { isEmpty, sameJson, type StringMap } from '../../kubernetes/object';
import type { AddonOutcome } from '../declaration';
import { released } from '../decide/prune';
import type { Step } from '../step';

/** The inventory as it will be once the steps are carried out. */
export function nextInventory(
  steps: readonly Step[],
  addons: readonly AddonOutcome[],
  { platform, inventory }: Ownership,
): Inventory {
  const stepOf = new Map(steps.map((step) => [step.key, step]));
  const objects = new Map<ObjectKey, Entry>();
  const gone = new Map<ObjectKey, Entry>();
  for (const [key, entry] of inventory.objects) {
    const step = stepOf.get(key);
    if (step?.action === 'blocked') objects.set(key, entry);
    else if (step?.live ?? entry.flags.has('retained')) objects.set(key, released(entry));
    else if (!step?.entry) gone.set(key, withFlags(entry, { deleted: true }));
  }
  const labels = new Map<string, StringMap>();
  for (const step of steps) {
    if (step.entry) objects.set(step.key, step.entry);
    if (step.labels && !isEmpty(step.labels.ours)) labels.set(parseKey(step.key).name, step.labels.ours);
  }

  const imported = new Map(inventory.imported);
  for (const { group, terraform } of addons) {
    for (const { type, name, exists } of terraform.flatMap(({ resources = [] }) => resources)) {
      if (exists) imported.set(`${type}.${name}`, group);
    }
  }
  const withObjects = (entries: ReadonlyMap<ObjectKey, Entry>): Inventory => {
    const groups = new Set(
      [...entries.values()].filter(({ flags }) => !flags.has('released')).map(({ group }) => group),
    );
    const declared = addons
      .filter((addon) => addon.heldBy.length > 0)
      .map((addon) => [addon.group, addon.heldBy] as const);
    const heldBy = new Map([...inventory.heldBy, ...declared].filter(([group]) => groups.has(group)));
    return { objects: entries, labels, heldBy, imported };
  };

  // Entries of deleted objects go only when the inventory changes anyway, or a plan after a prune would not be empty.
  const unpurged = withObjects(new Map([...objects, ...gone]));
  const isSettled =
    gone.size === 0 || sameJson(inventoryConfigMap(platform, unpurged), inventoryConfigMap(platform, inventory));
  return isSettled ? unpurged : withObjects(objects);
}
