import { keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { isManaged } from '../../model/inventory';
import type { Basis, ExecutablePlan, Operation, Target } from '../../model/operation';
import type { PriorObject } from '../../model/revision';
import { isInventoryStep, isManagedStep, needsWrite, type Step } from '../../model/step';
import { lookUp } from '../../support/collections';

/** What a run is about to do to one object. */
export interface Change extends Omit<Target, 'live'>, Omit<PriorObject, 'object' | 'fate'> {
  readonly fate: PriorObject['fate'] | 'created';
  /** It deletes the object, or changes a Secret's values. */
  readonly isDestructive: boolean;
}

/** Each object once. The inventory is left out: a rollback plans it anew. */
export function changesIn({ basis, operations, beforeDeleting = [] }: ExecutablePlan, inventory: ObjectKey): Change[] {
  const named = new Set(operations.flatMap((operation) => ('keys' in operation ? operation.keys : [])));
  const all = [
    ...[...operations, ...beforeDeleting.flatMap((one) => one.operations)].flatMap(changeOfOperation),
    ...(basis ? changesOfSteps(basis).filter(({ key }) => named.has(key)) : []),
  ];
  return [...new Map(all.map((change) => [change.key, change])).values()].filter(({ key }) => key !== inventory);
}

export function changesOfSteps({ plan, observed }: Basis): Change[] {
  return plan.steps.flatMap((step) => {
    const fate = isInventoryStep(step) ? undefined : fateOf(step);
    if (!fate) return [];
    const { key, apiVersion } = step;
    const listed = lookUp(observed.installation.inventory?.objects, key);
    const entry = 'entry' in step ? step.entry : undefined;
    const isReplaced = isManagedStep(step) && step.isReplaced === true;
    const isDestructive = fate === 'deleted' || isReplaced || (fate === 'changed' && changesSecret(step));
    const isUnlisted = !isReplaced && (!listed || listed.flags.includes('released'));
    const wasForeign = entry !== undefined && (step.action === 'adopt' || isUnlisted);
    const editors = isManagedStep(step) && step.changedBy?.length ? step.changedBy : undefined;
    const former = listed && isManaged(listed) ? listed : entry;
    return { key, apiVersion, fate, entry: former, wasForeign, editors, isDestructive };
  });
}

function fateOf(step: Step): Change['fate'] | undefined {
  if (step.action === 'create') return 'created';
  if (step.action === 'delete') return 'deleted';
  if (step.action === 'release') return 'released';
  return needsWrite(step) || step.action === 'adopt' ? 'changed' : undefined;
}

function changesSecret(step: Step): boolean {
  if (!isManagedStep(step) || parseKey(step.key).kind !== 'Secret') return false;
  return step.isUncompared === true || (step.differences ?? []).some(({ path }) => path.startsWith('data'));
}

function changeOfOperation(operation: Operation): Change[] {
  if (operation.kind === 'create') {
    const { object } = operation;
    return [{ key: keyOf(object), apiVersion: object.apiVersion, fate: 'created', isDestructive: false }];
  }
  if (!('target' in operation)) return [];
  const { key, apiVersion } = operation.target;
  if (operation.kind === 'restore') {
    const { target, entry, overwritesSecret } = operation;
    return [{ key, apiVersion, fate: target.live ? 'changed' : 'created', entry, isDestructive: overwritesSecret }];
  }
  const isDeleted = operation.kind === 'delete';
  return [{ key, apiVersion, fate: isDeleted ? 'deleted' : 'changed', isDestructive: isDeleted }];
}
