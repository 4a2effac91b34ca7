import { planAfresh } from '../../apply/plan-afresh';
import type { Run } from '../../apply/run';
import { beforeUninstalling } from '../../helm/uninstall';
import type { ObjectKey } from '../../kubernetes/objects/identity';
import {
  earlyWavesOf,
  executableOn,
  type ExecutablePlan,
  keysOf,
  type Operation,
  writing,
} from '../../model/operation';
import type { Plan } from '../../model/plan';
import { isDeleteStep, isInventoryStep, type Step } from '../../model/step';
import { writeOutput } from '../../outputs/files/output';
import { unlessBlocked } from '../../plan/blocked';
import { claimsLeftBy } from '../../plan/deletion/claims';
import type { Planned } from '../../render/flow';
import { terraformOutput } from '../../terraform/emit';
import { LABELS, MANIFEST } from '../../terraform/emit/address';
import { onResources, type OpenStack, openStacks } from '../../terraform/run/operations';
import { addressesOf, type StateEntry, TerraformStack } from '../../terraform/run/stack';

export interface Destroying {
  readonly executable: ExecutablePlan;
  /** What it was made from. */
  readonly fresh: Planned;
  /** The claims that the deleted StatefulSets made. */
  readonly leftClaims: readonly ObjectKey[];
  /** The addresses of what stays outside the cluster. */
  readonly leftOutside: readonly string[];
}

/** Plans again, since the question may have stood for long. What is deleted must be both agreed to and still right. */
export async function destroying(agreed: Planned, run: Run): Promise<Destroying> {
  const fresh = await planAfresh(agreed.desired, run);
  const plan = unlessBlocked(fresh.plan);
  const agreedToDelete = new Set(keysOf(agreed.plan.steps.filter(isDeleteStep)));
  const isAgreed = (step: Step): boolean => !isDeleteStep(step) || agreedToDelete.has(step.key);
  const stacks = run.target === 'terraform' ? (await stacksOf(plan, run)).map(shareOfTerraform) : [];
  const isRecordedFirst = agreedToDelete.size > 0 && mustBeRecordedFirst(plan, run);
  const operations: Operation[] = [
    ...stacks.flatMap(({ forgetting }) => forgetting),
    ...earlyWavesOf(plan, isAgreed),
    ...(isRecordedFirst ? [writing(plan.steps.filter(isInventoryStep))] : []),
    { kind: 'prune', keys: keysOf(plan.steps.filter(isAgreed)) },
    ...stacks.flatMap(({ destroying }) => destroying),
    { kind: 'close-inventory' },
  ];
  return {
    executable: executableOn(fresh, operations, await beforeUninstalling(agreed, run.api)),
    fresh,
    leftClaims: claimsLeftBy(plan.steps.filter(isDeleteStep).filter(isAgreed), fresh.observed.dependants?.survey),
    leftOutside: stacks.flatMap(({ left }) => left),
  };
}

/**
 * Without a Lease, the inventory must say what is being deleted: an apply then changes it back, which stops this run.
 * And what is released must be on record before the objects that tell why are gone.
 */
function mustBeRecordedFirst({ steps, previousInventory }: Plan, { lock }: Run): boolean {
  return (
    lock?.hasLease === false ||
    steps.some(({ key, action }) => action === 'release' && !previousInventory.objects[key]?.flags.includes('retained'))
  );
}

function stacksOf(plan: Plan, run: Run): Promise<OpenStack[]> {
  const { name } = plan.platform;
  // A remote state can be reached only through a configuration.
  if (run.terraform?.backend && TerraformStack.written(run, name).length === 0)
    writeOutput(run.outdir, terraformOutput(plan, false, run.terraform));
  return openStacks(TerraformStack.written(run, name), plan.clusterId);
}

/** Terraform forgets the cluster's objects and whatever was imported. It destroys what an addon created elsewhere. */
function shareOfTerraform(opened: OpenStack): { forgetting: Operation[]; destroying: Operation[]; left: string[] } {
  const { stack, entries } = opened;
  const guarded = new Set(entries.map(({ guards }) => guards));
  // A portable inventory does not list labels, so there Terraform takes them off itself.
  const isInCluster = ({ type }: StateEntry): boolean =>
    type === MANIFEST || type === 'terraform_data' || (type === LABELS && !stack.id.portable);
  const isImported = ({ type, name }: StateEntry): boolean => guarded.has(`${type}.${name}`);
  const isOurs = (entry: StateEntry): boolean =>
    !isInCluster(entry) && (entry.type === LABELS || (!isImported(entry) && stack.declares(entry)));
  return {
    forgetting: onResources('forget', opened, (entry) => isInCluster(entry) || isImported(entry)),
    destroying: onResources('destroy', opened, isOurs),
    left: addressesOf(entries.filter((entry) => !isInCluster(entry) && !isOurs(entry))),
  };
}
