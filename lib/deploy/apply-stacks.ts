import { writeOutput } from '../emit/output';
import { terraformOutput } from '../emit/terraform';
import { MANIFEST, resourceName } from '../emit/terraform/address';
import { CRD, describeKey, keyOf, type ObjectKey, parseKey } from '../kubernetes/identity';
import { type Stage, STAGES } from '../kubernetes/kinds';
import type { Plan } from '../plan/plan';
import { withDependants } from '../plan/schedule/graph';
import { needsOperator } from '../plan/schedule/tiers';
import { isFullyKnown, isManagedStep, needsWrite, stageOfStep, type Step } from '../plan/step';
import type { DirectDeployment } from './direct';
import { untilServed } from './late-kinds';
import type { Session } from './session';
import { type StateEntry, TerraformStack } from './terraform-stack';

/** Has Terraform carry out a plan's writes, stack by stack. Between them, only what an edge demands is waited for. */
export async function applyStacks(plan: Plan, deployment: DirectDeployment, session: Session): Promise<void> {
  writeOutput(session.outdir, terraformOutput(plan, false, session.terraform));
  const stacks = STAGES.map((stage) => new TerraformStack(session, plan.platform.name, stage));
  const stackOf = (stage: Stage): TerraformStack => stacks[STAGES.indexOf(stage)] as TerraformStack;
  for (const stack of stacks) await stack.forget((await stack.open(plan.clusterId)).filter(strayIn(plan)));

  // Terraform cannot go first across stacks.
  await deployment.runEarlyWaves(isFullyKnown);

  const { waits } = deployment;
  const applyStack = (stage: Stage, switchedOff: readonly ObjectKey[] = []): Promise<void> =>
    deployment.writeThrough(
      `the ${stage} stack`,
      plan.steps.filter((step) => stageOfStep(step) === stage),
      () => stackOf(stage).apply(switchedOff),
    );
  // Terraform cannot take fields from another manager. Written first, these objects are as it expects them.
  const handOverIn = (stage: Stage): Promise<void> =>
    deployment.writeWithoutWaiting(
      (step) =>
        stageOfStep(step) === stage && isManagedStep(step) && step.write.handover !== undefined && isFullyKnown(step),
    );
  await applyStack('retained');
  await deployment.waitUntilReady((step) => isManagedStep(step) && step.wait === 'always');

  const postponed = afterCustomResources(plan);
  await handOverIn('addons');
  await applyStack('addons', postponed);
  const late = plan.steps.filter(({ key }) => plan.lateKinds.includes(parseKey(key).kind));
  for (const step of late) await waits.until(describeKey(step.key), untilServed(step, session.api));
  await deployment.waitUntilReady((step) => isCrdOfDeclaredResource(step, plan));
  await handOverIn('resources');
  await applyStack('resources');
  if (postponed.length > 0) await applyStack('addons');
  await deployment.waitUntilReady((step) => !late.includes(step));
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
 * Terraform deletes by name, and replaces what is tainted. So whatever it would delete leaves its state first: we
 * prune by UID ourselves, and a tainted object is imported again.
 */
function strayIn({ steps, inventory }: Plan): (entry: StateEntry) => boolean {
  const managed = steps.filter(isManagedStep);
  const names = new Set(managed.filter(({ action }) => action !== 'create').map(({ key }) => resourceName(key)));
  const retained = [...inventory.objects, ...managed.map(({ key, entry }) => [key, entry] as const)].filter(
    ([, { flags }]) => flags.has('retained'),
  );
  const guarded = new Set(retained.map(([key]) => key));
  return ({ type, name, guards, isTainted }) => {
    // A key without "/" guards a resource outside the cluster.
    if (guards !== undefined) return guards.includes('/') && !guarded.has(guards);
    return type === MANIFEST && (isTainted || !names.has(name));
  };
}
