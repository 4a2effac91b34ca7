import { inventoryData } from '../../cluster/inventory/format';
import { CRD, formatKey, keyOf, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { runsToCompletion } from '../../kubernetes/objects/kinds';
import { filterEntries, isEmpty, omit, sameJson } from '../../kubernetes/objects/object';
import type { AddonOutcome, Declaration, Dependency } from '../../model/declaration';
import {
  type AddonIdentity,
  addonIdentityOf,
  type AddonLinks,
  type AddonRecord,
  type AddonSummary,
  type Entry,
  type Inventory,
  isSameAddon,
  type Parts,
  recordOf,
  type SharedRecord,
  sharedRecordOf,
  withFlags,
} from '../../model/inventory';
import { isManagedStep, isWritingStep, type Step } from '../../model/step';
import { groupBy, lookUp, type Table, unique } from '../../support/collections';
import { released } from '../decide/prune';
import { namesOf, tidied, unreleasedIn, withDeclaredLabels } from './records';

export interface InventoryInput {
  /** The stored inventory, under the addons' present names. */
  readonly previous: Inventory;
  readonly steps: readonly Step[];
  /** Those that the plan covers. */
  readonly addons: readonly AddonOutcome[];
  /** Whether the plan covers an addon, declared or not. What it does not cover keeps its record. */
  readonly coversAddon: (name: string) => boolean;
  /** Whether the plan covers an object. What it does not cover keeps its entry and its labels. */
  readonly isCovered: (key: ObjectKey) => boolean;
  /** By addon name. */
  readonly links: ReadonlyMap<string, AddonLinks>;
  /** By addon name. */
  readonly reuses: Table<readonly ObjectKey[]>;
  readonly partsOf: (identity: AddonIdentity) => Parts;
  readonly outside: Pick<Inventory, 'created' | 'outside'>;
  readonly dependencies: readonly Dependency[];
  readonly declarations: readonly Declaration[];
  /** Terraform's state does not learn of this run, and may go on listing what it deletes. */
  readonly bypassesState: boolean;
}

/** The inventory as it will be once the steps are carried out. */
export function nextInventory(input: InventoryInput): Inventory {
  const { previous, declarations, outside } = input;
  const { kept, gone } = nextEntries(input);
  const rest = {
    id: previous.id,
    fleetEntry: previous.fleetEntry,
    shared: nextSharedRecords(input),
    labels: nextLabels(input),
    imported: nextImported(input),
    ...outside,
  };
  const listing = (objects: Table<Entry>): Inventory => {
    const [addons, dependencies] = [nextRecords(input, objects), nextDependencies(input, objects)];
    return tidied(withDeclaredLabels({ ...rest, objects, addons, dependencies }, declarations));
  };
  if (isEmpty(gone)) return listing(kept);

  // Deleted objects' entries go only when the inventory changes anyway. Otherwise the plan after a prune would not be empty.
  const withDeleted = listing({ ...previous.objects, ...kept, ...gone });
  const [before, after] = [inventoryData(previous), inventoryData(withDeleted)];
  // Nor is it a change to gain what an earlier brownfield did not record.
  const gained = ['summaries', 'nodeNeeds', 'outside'].filter((field) => before[field] === undefined);
  return sameJson(omit(after, gained), before) ? withDeleted : listing({ ...stillInState(gone, input), ...kept });
}

/** By these entries, the next stacks keep Terraform from deleting someone else's namesake. It never holds a hook's run. */
function stillInState(gone: Table<Entry>, { bypassesState }: InventoryInput): Table<Entry> {
  return filterEntries(gone, (key) => bypassesState && !runsToCompletion(parseKey(key).kind));
}

function nextEntries({ previous, steps, isCovered }: InventoryInput): Record<'kept' | 'gone', Table<Entry>> {
  const stepOf = new Map(steps.map((step) => [step.key, step]));
  const kept: Record<ObjectKey, Entry> = {};
  const gone: Record<ObjectKey, Entry> = {};
  for (const [key, entry] of Object.entries(previous.objects)) {
    const step = stepOf.get(key);
    if (step && 'entry' in step) continue;
    if (step?.action === 'blocked' || !isCovered(key)) kept[key] = entry;
    else if (step?.action === 'reuse' || step?.action === 'patch' || entry.flags.includes('retained'))
      kept[key] = released(entry);
    else gone[key] = withFlags(entry, { deleted: true });
  }
  for (const step of steps) if ('entry' in step) kept[step.key] = step.entry;
  return { kept, gone };
}

function nextRecords(input: InventoryInput, objects: Table<Entry>): Table<AddonRecord> {
  const { previous, steps, addons, coversAddon, links, reuses } = input;
  const listed = namesOf(unreleasedIn({ objects }));
  const stepsOf = groupBy(steps, ({ addon }) => addon);
  const outcomes = new Map(addons.map((addon) => [addon.name, addon]));
  const nextRecord = (name: string, before: AddonRecord): AddonRecord => {
    const outcome = outcomes.get(name);
    // A dropped addon relies on nothing. Its CRDs stay on record while it has entries, to tell whose controller it was.
    const crds = before.reuses?.filter((key) => listed.has(name) && parseKey(key).kind === CRD);
    return {
      links: links.get(name) ?? before.links,
      reuses: lookUp(reuses, name) ?? crds,
      summary: outcome?.action === 'blocked' ? before.summary : summaryOf(outcome, stepsOf.get(name) ?? []),
      labels: before.labels,
    };
  };
  // Objects directly under the platform have steps, and no outcome.
  const names = unique([...Object.keys(previous.addons), ...outcomes.keys(), ...stepsOf.keys()]);
  return Object.fromEntries(
    names.map((name) => [
      name,
      coversAddon(name) ? nextRecord(name, recordOf(previous, name)) : recordOf(previous, name),
    ]),
  );
}

function summaryOf(outcome: AddonOutcome | undefined, steps: readonly Step[]): AddonSummary | undefined {
  const isReused = outcome?.action === 'reuse';
  const equivalents = unique(outcome?.equivalents.map(keyOf) ?? []).sort();
  const reusedObjects = steps
    .filter(isUsedAsItIs)
    .map(({ key }) => key)
    .sort();
  const reuses = isReused || equivalents.length + reusedObjects.length > 0;
  return reuses || (outcome && !steps.some(isManagedStep)) ? { isReused, equivalents, reusedObjects } : undefined;
}

/** A namespace that gains labels is patched at first and may be reused later. Both must give the same inventory. */
function isUsedAsItIs(step: Step): boolean {
  return step.action === 'reuse' || (step.action === 'patch' && step.declaration !== undefined);
}

function nextSharedRecords({ previous, addons, partsOf }: InventoryInput): SharedRecord[] {
  const declared: SharedRecord[] = [];
  const isNew = (one: AddonIdentity): boolean => !declared.some((other) => isSameAddon(one, other));
  for (const addon of addons) {
    if (!isNew(addon)) continue;
    const heldBy = unique(addons.filter((other) => isSameAddon(addon, other)).flatMap((one) => one.heldBy));
    declared.push({
      ...addonIdentityOf(addon),
      heldBy: heldBy.length > 0 ? heldBy : sharedRecordOf(previous, addon).heldBy,
      parts: partsOf(addon),
    });
  }
  return [...previous.shared.filter(isNew), ...declared];
}

function nextLabels({ previous, steps, isCovered }: InventoryInput): Inventory['labels'] {
  return Object.fromEntries([
    ...Object.entries(previous.labels).filter(([name]) => !isCovered(formatKey({ kind: NAMESPACE, name }))),
    ...steps
      .filter(isWritingStep)
      .flatMap(({ key, labels }) =>
        labels && !isEmpty(labels.ours) ? [[parseKey(key).name, labels.ours] as const] : [],
      ),
  ]);
}

function nextImported({ previous, addons }: InventoryInput): Inventory['imported'] {
  const imported = { ...previous.imported };
  for (const addon of addons) {
    for (const { type, name, exists } of addon.terraform.flatMap(({ resources = [] }) => resources)) {
      if (exists) imported[`${type}.${name}`] = addonIdentityOf(addon);
    }
  }
  return imported;
}

/** Those that are declared, and the stored ones as long as they order objects that are no longer declared. */
function nextDependencies(
  { dependencies, previous, declarations }: InventoryInput,
  objects: Table<Entry>,
): Inventory['dependencies'] {
  if (dependencies.length + previous.dependencies.length === 0) return [];
  const declared = new Set(declarations.map(({ object }) => keyOf(object)));
  const among = (all: Inventory['dependencies'], isDeclared: boolean): Inventory['dependencies'] => {
    const isKept = (key: ObjectKey): boolean =>
      objects[key]?.flags.includes('retained') === false && declared.has(key) === isDeclared;
    return all
      .map(({ first, next }) => ({ first: first.filter(isKept), next: next.filter(isKept) }))
      .filter(({ first, next }) => first.length > 0 && next.length > 0);
  };
  return [...among(dependencies, true), ...among(previous.dependencies, false)];
}
