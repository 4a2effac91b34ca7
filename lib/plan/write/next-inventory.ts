import { inventoryConfigMap } from '../../cluster/inventory/format';
import type { Ownership } from '../../cluster/owners/ownership';
import { CRD, formatKey, keyOf, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { isEmpty, sameJson } from '../../kubernetes/objects/object';
import type { AddonOutcome, Declaration, Dependency } from '../../model/declaration';
import { type AddonLinks, addonOf, type Entry, type Inventory, type Parts, withFlags } from '../../model/inventory';
import { isWritingStep, type Step } from '../../model/step';
import { groupBy, unique } from '../../support/collections';
import { released } from '../decide/prune';
import { linksAmong } from '../schedule/links';
import { labelledBy } from './renames';
import { nextNodeNeeds, nextSummaries } from './summaries';

export interface InventoryInput {
  readonly steps: readonly Step[];
  readonly addons: readonly AddonOutcome[];
  readonly links: ReadonlyMap<string, AddonLinks>;
  readonly parts: ReadonlyMap<string, Parts>;
  readonly created: Inventory['created'];
  /** For the addons that the plan covers. */
  readonly reuses: Inventory['reuses'];
  /** Whether the plan covers an addon, declared or not. */
  readonly coversAddon: (name: string) => boolean;
  readonly dependencies: readonly Dependency[];
  readonly declarations: readonly Declaration[];
  /** The stored inventory, under the addons' present names. */
  readonly previous: Inventory;
  /** Whether the plan covers an object. What it does not cover keeps its entry and its labels. */
  readonly isCovered: (key: ObjectKey) => boolean;
}

/** The inventory as it will be once the steps are carried out. */
export function nextInventory(input: InventoryInput, { platform }: Ownership): Inventory {
  const { steps, addons, links, previous, isCovered } = input;
  const stepOf = new Map(steps.map((step) => [step.key, step]));
  const objects = new Map<ObjectKey, Entry>();
  const gone = new Map<ObjectKey, Entry>();
  for (const [key, entry] of Object.entries(previous.objects)) {
    const step = stepOf.get(key);
    if (step && 'entry' in step) continue;
    if (step?.action === 'blocked' || !isCovered(key)) objects.set(key, entry);
    else if (step?.action === 'reuse' || step?.action === 'patch' || entry.flags.includes('retained'))
      objects.set(key, released(entry));
    else gone.set(key, withFlags(entry, { deleted: true }));
  }
  const labels = new Map(
    Object.entries(previous.labels).filter(([name]) => !isCovered(formatKey({ kind: NAMESPACE, name }))),
  );
  for (const step of steps) {
    if ('entry' in step) objects.set(step.key, step.entry);
    if (isWritingStep(step) && step.labels && !isEmpty(step.labels.ours))
      labels.set(parseKey(step.key).name, step.labels.ours);
  }

  const imported = new Map(Object.entries(previous.imported));
  for (const { addonId, terraform } of addons) {
    for (const { type, name, exists } of terraform.flatMap(({ resources = [] }) => resources)) {
      if (exists) imported.set(`${type}.${name}`, addonId);
    }
  }
  const declaredHeldBy = [...groupBy(addons, ({ addonId }) => addonId)]
    .map(([addonId, members]) => [addonId, unique(members.flatMap(({ heldBy }) => heldBy))] as const)
    .filter(([, kinds]) => kinds.length > 0);
  const parts = new Map(Object.entries(previous.parts));
  for (const { addonId } of addons) parts.set(addonId, input.parts.get(addonId) ?? {});
  const labellers = labelledBy(Object.fromEntries(labels), input.declarations, previous.labelledBy);
  const forStatus = { summaries: nextSummaries(input), nodeNeeds: nextNodeNeeds(input, objects) };
  const withObjects = (entries: ReadonlyMap<ObjectKey, Entry>): Inventory => {
    const unreleased = [...entries.values()].filter(({ flags }) => !flags.includes('released'));
    const addonIds = new Set(unreleased.map(({ addonId }) => addonId));
    const heldBy = Object.fromEntries(
      [...Object.entries(previous.heldBy), ...declaredHeldBy].filter(([addonId]) => addonIds.has(addonId)),
    );
    const allLinks = new Map([...Object.entries(previous.links), ...links]);
    return {
      id: previous.id,
      fleetEntry: previous.fleetEntry,
      objects: Object.fromEntries(entries),
      links: linksAmong(new Set(unreleased.map(addonOf)), allLinks),
      labels: Object.fromEntries(labels),
      labelledBy: labellers,
      parts: Object.fromEntries(
        [...parts].filter(([addonId, installed]) => addonIds.has(addonId) && !isEmpty(installed)),
      ),
      heldBy,
      imported: Object.fromEntries(imported),
      created: input.created,
      dependencies: nextDependencies(input, entries),
      reuses: nextReuses(input, new Set(unreleased.map(addonOf))),
      ...forStatus,
    };
  };

  // Deleted objects' entries go only when the inventory changes anyway. Otherwise the plan after a prune would not be empty.
  const withDeletedEntries = withObjects(new Map([...objects, ...gone]));
  // Nor is it a change to gain what an earlier brownfield did not record.
  const gained = {
    ...(Object.keys(previous.summaries).length === 0 ? { summaries: forStatus.summaries } : {}),
    ...(Object.keys(previous.nodeNeeds).length === 0 ? { nodeNeeds: forStatus.nodeNeeds } : {}),
  };
  const isSettled =
    gone.size > 0 &&
    sameJson(
      inventoryConfigMap(platform, withDeletedEntries),
      inventoryConfigMap(platform, { ...previous, ...gained }),
    );
  if (isSettled) return { ...previous, ...gained };
  return gone.size > 0 ? withObjects(objects) : withDeletedEntries;
}

/** A dropped addon relies on nothing. Its CRDs stay on record while it has entries, to tell whose controller it was. */
function nextReuses(
  { previous, reuses, coversAddon }: InventoryInput,
  listed: ReadonlySet<string>,
): Inventory['reuses'] {
  const carried = Object.entries(previous.reuses).map(([addon, keys]): [string, readonly ObjectKey[]] => [
    addon,
    coversAddon(addon) ? keys.filter((key) => listed.has(addon) && parseKey(key).kind === CRD) : keys,
  ]);
  const all = new Map([...carried, ...Object.entries(reuses).filter(([addon]) => coversAddon(addon))]);
  return Object.fromEntries([...all].filter(([, keys]) => keys.length > 0));
}

/** Those that are declared, and the stored ones as long as they order objects that are no longer declared. */
function nextDependencies(
  { dependencies, previous, declarations }: InventoryInput,
  entries: ReadonlyMap<ObjectKey, Entry>,
): Inventory['dependencies'] {
  if (dependencies.length + previous.dependencies.length === 0) return [];
  const declared = new Set(declarations.map(({ object }) => keyOf(object)));
  const among = (all: Inventory['dependencies'], isDeclared: boolean): Inventory['dependencies'] => {
    const isKept = (key: ObjectKey): boolean =>
      entries.get(key)?.flags.includes('retained') === false && declared.has(key) === isDeclared;
    return all
      .map(({ first, next }) => ({ first: first.filter(isKept), next: next.filter(isKept) }))
      .filter(({ first, next }) => first.length > 0 && next.length > 0);
  };
  return [...among(dependencies, true), ...among(previous.dependencies, false)];
}
