import { keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import type { AddonOutcome } from '../../model/declaration';
import { type AddonSummary, type Entry, type Inventory, isManaged } from '../../model/inventory';
import { isManagedStep, type Step } from '../../model/step';
import { groupBy, unique } from '../../support/collections';

interface SummaryInput {
  readonly steps: readonly Step[];
  /** Those that the plan covers. */
  readonly addons: readonly AddonOutcome[];
  readonly coversAddon: (name: string) => boolean;
  readonly previous: Inventory;
}

export function nextSummaries({ steps, addons, coversAddon, previous }: SummaryInput): Inventory['summaries'] {
  const blocked = new Set(addons.filter(({ action }) => action === 'blocked').map(({ name }) => name));
  const summaries = new Map(
    Object.entries(previous.summaries).filter(([name]) => !coversAddon(name) || blocked.has(name)),
  );
  const stepsOf = groupBy(steps, ({ addon }) => addon);
  const outcomes = new Map(addons.map((addon) => [addon.name, addon]));
  // Objects directly under the platform have steps, and no outcome.
  for (const name of unique([...outcomes.keys(), ...stepsOf.keys()])) {
    if (!coversAddon(name) || blocked.has(name)) continue;
    const [outcome, own = []] = [outcomes.get(name), stepsOf.get(name)];
    const summary: AddonSummary = {
      isReused: outcome?.action === 'reuse',
      equivalents: unique(outcome?.equivalents.map(keyOf) ?? []).sort(),
      reusedObjects: own
        .filter(isUsedAsItIs)
        .map(({ key }) => key)
        .sort(),
    };
    const reuses = summary.isReused || summary.equivalents.length + summary.reusedObjects.length > 0;
    if (reuses || (outcome && !own.some(isManagedStep))) summaries.set(name, summary);
  }
  return Object.fromEntries(summaries);
}

/** A namespace that gains labels is patched at first and may be reused later. Both must give the same inventory. */
function isUsedAsItIs(step: Step): boolean {
  return step.action === 'reuse' || (step.action === 'patch' && step.declaration !== undefined);
}

export function nextNodeNeeds(
  { steps, previous }: SummaryInput,
  entries: ReadonlyMap<ObjectKey, Entry>,
): Inventory['nodeNeeds'] {
  const needs = new Map(Object.entries(previous.nodeNeeds));
  for (const { key, declaration } of steps.filter(isManagedStep))
    if (parseKey(key).kind === 'DaemonSet.apps') needs.set(key, declaration.handling.nodeNeeds ?? []);
  return Object.fromEntries(
    [...needs].filter(([key, names]) => {
      const entry = entries.get(key);
      return names.length > 0 && entry !== undefined && isManaged(entry);
    }),
  );
}
