import type { DirectDeployment } from '../../apply/direct';
import { untilServed } from '../../apply/late-kinds';
import type { Run } from '../../apply/run';
import { madeByController } from '../../apply/write/made-by-controller';
import { CRD, describeKey, keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { type Stage, STAGES } from '../../kubernetes/objects/kinds';
import type { Plan } from '../../model/plan';
import { isFullyKnown, isInventoryStep, isManagedStep, needsWrite, stageOfStep, type Step } from '../../model/step';
import { isSchemaless } from '../../plan/checks/terraform';
import { withDependants } from '../../plan/schedule/graph';
import { needsOperator } from '../../plan/schedule/tiers';
import { LABELS, MANIFEST, manifestName, manifestNames } from '../emit/address';
import { isPlannedIn, type Removal } from './plan';
import { type StateEntry, TerraformStack } from './stack';

/** Has Terraform carry out a plan's writes, stack by stack. Between them, only what an edge demands is waited for. */
export async function applyStacks(plan: Plan, deployment: DirectDeployment, run: Run): Promise<void> {
  const stacks = STAGES.map((stage) => new TerraformStack(run, plan.platform.name, stage));
  const stackOf = (stage: Stage): TerraformStack => stacks[STAGES.indexOf(stage)] as TerraformStack;
  // Terraform's writes carry no precondition, so without a Lease it must not write the inventory at all.
  const withheld = run.lock?.hasLease === false ? plan.steps.filter(isInventoryStep).map(({ key }) => key) : [];
  for (const stack of stacks) await stack.forget((await stack.open(plan.clusterId)).filter(strayIn(plan, withheld)));

  // Terraform cannot go first across stacks.
  await deployment.runEarlyWaves(isFullyKnown);
  await deployment.writeWithoutWaiting(isInventoryStep);

  const { waits } = deployment;
  const isPlanned = isPlannedIn(plan);
  const writeInstead = (removals: readonly Removal[]): Promise<Removal[]> =>
    writeSchemaless(removals, plan, deployment);
  const written = new Set<Step>();
  const writeFirst = async (stage: Stage): Promise<boolean> => {
    if (stage === 'retained') return false;
    const steps = (await whatTerraformCannotWrite(plan, stage, deployment)).filter((step) => !written.has(step));
    for (const step of steps) written.add(step);
    await deployment.writeWithoutWaiting((step) => steps.includes(step));
    return steps.length > 0;
  };
  const runTerraform = (stage: Stage, switchedOff: readonly ObjectKey[]): Promise<void> =>
    stackOf(stage)
      .apply({ switchedOff, isPlanned, writeInstead })
      .catch(async (cause: unknown) => {
        // A controller may also make its object while Terraform runs.
        if (!(await writeFirst(stage))) throw cause;
        await runTerraform(stage, switchedOff);
      });
  const applyStack = async (stage: Stage, switchedOff: readonly ObjectKey[] = []): Promise<void> => {
    await writeFirst(stage);
    const steps = plan.steps.filter((step) => stageOfStep(step) === stage);
    await deployment.writeThrough(`the ${stage} stack`, steps, () => runTerraform(stage, switchedOff));
  };
  await applyStack('retained', withheld);
  await deployment.waitUntilReady((step) => isManagedStep(step) && step.wait === 'always');

  const postponed = afterCustomResources(plan);
  await applyStack('addons', postponed);
  const late = plan.steps.filter(({ key }) => plan.lateKinds.includes(parseKey(key).kind));
  for (const step of late) await waits.until(describeKey(step.key), untilServed(step, run.api));
  await deployment.waitUntilReady((step) => isCrdOfDeclaredResource(step, plan));
  await applyStack('resources');
  if (postponed.length > 0) await applyStack('addons');
  await deployment.waitUntilReady((step) => !late.includes(step));
}

/**
 * Terraform can neither take fields from another manager, nor create what a controller has made meanwhile. Written first,
 * these objects are as it expects them.
 */
async function whatTerraformCannotWrite({ steps }: Plan, stage: Stage, deployment: DirectDeployment): Promise<Step[]> {
  const ofStage = steps.filter(isManagedStep).filter((step) => stageOfStep(step) === stage && isFullyKnown(step));
  const made = await Promise.all(
    // A kind that cannot be read yet has no objects that are in the way.
    ofStage.map((step) => madeByController(step, deployment.writer).catch(() => undefined)),
  );
  return ofStage.filter(({ write }, index) => write.handover ?? made[index]);
}

/** Terraform replaces a custom resource without a schema to change or import it. Returns those that we wrote instead. */
async function writeSchemaless(
  removals: readonly Removal[],
  plan: Plan,
  deployment: DirectDeployment,
): Promise<Removal[]> {
  const steps = plan.steps
    .filter(isManagedStep)
    .filter((step) => step.live && isSchemaless(step.crd, step.apiVersion) && isFullyKnown(step));
  const isOf = ({ key }: Step, { type, name, action }: Removal): boolean =>
    type === MANIFEST && action === 'replace' && manifestNames(key).includes(name);
  const written = removals.filter((removal) => steps.some((step) => isOf(step, removal)));
  if (written.length < removals.length) return [];
  await deployment.writeWithoutWaiting((step) => written.some((removal) => isOf(step, removal)));
  return written;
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
