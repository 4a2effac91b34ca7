import type { Run } from '../../apply/run';
import { CRD, keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { type Stage, STAGES } from '../../kubernetes/objects/kinds';
import {
  earlyWavesOf,
  keysOf,
  type Operation,
  type TerraformApply,
  type TerraformOnResources,
  type WaitForSteps,
  writing,
} from '../../model/operation';
import type { Plan } from '../../model/plan';
import { isFullyKnown, isInventoryStep, isManagedStep, needsWrite, stageOfStep, type Step } from '../../model/step';
import { withDependants } from '../../plan/schedule/graph';
import { needsOperator } from '../../plan/schedule/tiers';
import { LABELS, MANIFEST, manifestName } from '../emit/address';
import { addressesOf, type StateEntry, TerraformStack } from './stack';

/** A stack, with what its state holds. */
export interface OpenStack {
  readonly stack: TerraformStack;
  readonly entries: readonly StateEntry[];
}

export async function openStacks(
  stacks: readonly TerraformStack[],
  clusterId: string | undefined,
): Promise<OpenStack[]> {
  const opened: OpenStack[] = [];
  for (const stack of stacks) opened.push({ stack, entries: await stack.open(clusterId) });
  return opened;
}

export function onResources(
  action: TerraformOnResources['action'],
  { stack, entries }: OpenStack,
  isChosen: (entry: StateEntry) => boolean,
): TerraformOnResources[] {
  const addresses = addressesOf(entries.filter(isChosen));
  return addresses.length > 0 ? [{ kind: 'terraform', action, stack: stack.id, addresses }] : [];
}

/** Has Terraform carry out a plan's writes, stack by stack. Between them, only what an edge demands is waited for. */
export async function applyingStacks(plan: Plan, run: Run): Promise<Operation[]> {
  const { steps } = plan;
  const stacks = STAGES.map((stage) => new TerraformStack(run, plan.platform.name, { stage, portable: false }));
  const inventory = steps.filter(isInventoryStep);
  // Terraform's writes carry no precondition, so without a Lease it must not write the inventory at all.
  const withheld = run.lock?.hasLease === false ? keysOf(inventory) : [];
  const isStray = strayIn(plan, withheld);
  const postponed = afterCustomResources(plan);
  const isLate = ({ key }: Step): boolean => plan.lateKinds.includes(parseKey(key).kind);
  const waiting = (until: WaitForSteps['until'], isAwaited: (step: Step) => boolean): WaitForSteps => ({
    kind: 'wait',
    until,
    keys: keysOf(steps.filter(isAwaited)),
  });
  return [
    ...(await openStacks(stacks, plan.clusterId)).flatMap((opened) => onResources('forget', opened, isStray)),
    // Terraform cannot go first across stacks.
    ...earlyWavesOf(plan, isFullyKnown),
    writing(inventory),
    applying('retained', withheld),
    waiting('ready', (step) => isManagedStep(step) && step.wait === 'always'),
    applying('addons', postponed),
    waiting('served', isLate),
    waiting('ready', (step) => isCrdOfDeclaredResource(step, plan)),
    applying('resources'),
    ...(postponed.length > 0 ? [applying('addons')] : []),
    waiting('ready', (step) => !isLate(step)),
  ];
}

function applying(stage: Stage, switchedOff: readonly ObjectKey[] = []): TerraformApply {
  return { kind: 'terraform', action: 'apply', stack: { stage, portable: false }, switchedOff };
}

function isCrdOfDeclaredResource({ key }: Step, { steps }: Plan): boolean {
  return parseKey(key).kind === CRD && steps.some((step) => isManagedStep(step) && step.crd && keyOf(step.crd) === key);
}

/**
 * New objects of the addons stack that the plan writes after a custom resource, such as the webhook that guards it.
 * The stack is applied without them first. That is of no use if a custom resource needs its operator to run.
 */
function afterCustomResources({ steps, schedule }: Plan): ObjectKey[] {
  const resources = steps.filter(isManagedStep).filter((step) => stageOfStep(step) === 'resources' && needsWrite(step));
  if (resources.some(({ apiVersion, crd }) => needsOperator(apiVersion, crd))) return [];
  const later = withDependants(
    schedule.writes,
    resources.map(({ key }) => key),
  );
  return steps
    .filter((step) => step.action === 'create' && stageOfStep(step) === 'addons' && later.has(step.key))
    .map(({ key }) => key);
}

/**
 * Terraform deletes by name, and replaces what is tainted or changes its apiVersion. So whatever it would delete leaves
 * its state first: we prune by UID ourselves, and an object that stays is imported again.
 */
function strayIn({ steps, inventory }: Plan, withheld: readonly ObjectKey[]): (entry: StateEntry) => boolean {
  const managed = steps.filter(isManagedStep);
  const kept = managed.filter(({ key, action }) => action !== 'create' && !withheld.includes(key));
  const versions = new Map(kept.map((step) => [manifestName(step), step.apiVersion]));
  const retained = [
    ...Object.entries(inventory.objects),
    ...managed.map(({ key, entry }) => [key, entry] as const),
  ].filter(([, { flags }]) => flags.includes('retained'));
  const guarded = new Set(retained.map(([key]) => key));
  return ({ type, name, guards, isTainted, apiVersion }) => {
    // A key without "/" guards a resource outside the cluster.
    if (guards !== undefined) return guards.includes('/') && !guarded.has(guards);
    if (type === LABELS) return isTainted;
    return type === MANIFEST && (isTainted || !versions.has(name) || versions.get(name) !== apiVersion);
  };
}
