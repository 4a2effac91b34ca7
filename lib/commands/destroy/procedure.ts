import { DirectDeployment } from '../../apply/direct';
import { withDryRun } from '../../apply/dry-run';
import { planAfresh } from '../../apply/plan-afresh';
import type { Run } from '../../apply/run';
import { isVacant } from '../../cluster/inventory/identity';
import type { PlatformRoot } from '../../constructs/platform-root';
import { allAddonsUnder } from '../../constructs/tree';
import { DeleteHookRunner } from '../../helm/hooks/run-delete-hooks';
import { describeKey } from '../../kubernetes/objects/identity';
import { addonOf, isManaged } from '../../model/inventory';
import { isBlocked, type Plan } from '../../model/plan';
import type { Problem } from '../../model/problem';
import { isInventoryStep, isManagedStep, type Step } from '../../model/step';
import { writeOutput } from '../../outputs/files/output';
import { unlessBlocked } from '../../plan/blocked';
import { unrelatedConfig } from '../../plan/deletion/unrelated';
import { factsIn } from '../../plan/input';
import { preconditionOn } from '../../plan/write';
import { nameOf } from '../../render/addons/order';
import { homeOf } from '../../render/config-home';
import type { Planned } from '../../render/flow';
import { nothingOf } from '../../render/removals';
import { BrownfieldError } from '../../support/errors';
import { terraformOutput } from '../../terraform/emit';
import { LABELS, MANIFEST } from '../../terraform/emit/address';
import { type StateEntry, TerraformStack } from '../../terraform/run/stack';
import { passesWithoutId } from '../own-inventory';

/** What destroying would do, dry-run by the server. The inventory is left out: its fate is decided at the end. */
export async function planDestroy(platform: PlatformRoot, run: Run): Promise<Plan> {
  let resolved = await planAfresh(nothingOf(platform), run);
  const { previousInventory: stored } = resolved.plan;
  if (await passesWithoutId(platform, stored, run)) resolved = await planAfresh(nothingOf(platform, stored.id), run);
  const unrelated = isBlocked(resolved.plan) ? undefined : await whyUnrelated(platform, resolved.plan, run);
  if (unrelated) return { ...resolved.plan, problems: [unrelated, ...resolved.plan.problems] };
  return (await withDryRun(resolved, run, (step) => !isInventoryStep(step))).plan;
}

/** Where no id settles it, what the config declares shows whether the inventory is another team's. */
async function whyUnrelated(platform: PlatformRoot, plan: Plan, run: Run): Promise<Problem | undefined> {
  const { previousInventory: stored } = plan;
  const names = new Set(allAddonsUnder(platform).map(nameOf));
  const isPlainlyOurs =
    Boolean(stored.id) &&
    Object.values(stored.objects).every((entry) => !isManaged(entry) || names.has(addonOf(entry)));
  if (run.allowMassDelete || isPlainlyOurs || isVacant(stored)) return undefined;
  try {
    const facts = factsIn(await planAfresh(platform, run));
    return unrelatedConfig({ ...facts, platform: plan.platform, stored, home: homeOf(platform.directory) });
  } catch (cause) {
    // A config that no longer renders, perhaps because a chart is gone, must not keep its platform from being destroyed.
    if (BrownfieldError.is(cause)) return undefined;
    throw cause;
  }
}

/** Removes what the platform created, and its label patches. Returns what it left, for people. */
export async function destroy(platform: PlatformRoot, agreed: Plan, run: Run): Promise<string[]> {
  const planAgain = (): Promise<Planned> => planAfresh(nothingOf(platform, agreed.platform.id), run);
  const fresh = await planAgain();
  const { plan } = fresh;
  const agreedToDelete = new Set(agreed.steps.filter(({ action }) => action === 'delete').map(({ key }) => key));
  unlessBlocked(plan);
  const isAgreed = ({ action, key }: Step): boolean => action !== 'delete' || agreedToDelete.has(key);
  const outside = run.target === 'terraform' ? await detachStacks(plan, run) : [];

  const deployment = new DirectDeployment(run, fresh, planAgain, new DeleteHookRunner(agreed, run));
  await deployment.runEarlyWaves(isAgreed);
  // Without a Lease, the inventory must say what is being deleted: an apply then changes it back, which stops this run.
  // And what is released must be on record before the objects that tell why are gone.
  const isRecordedFirst =
    run.lock?.hasLease === false ||
    plan.steps.some(
      (step) => step.action === 'release' && !plan.previousInventory.objects[step.key]?.flags.includes('retained'),
    );
  if (isRecordedFirst && agreedToDelete.size > 0) await deployment.writeWithoutWaiting(isInventoryStep);
  await deployment.prune(isAgreed);
  for (const { stack, ours } of outside) await stack.destroy(ours);
  const secrets = [...deployment.leftBehind].map(describeKey);
  return [...secrets, ...outside.flatMap(({ left }) => left), ...(await closeInventory(planAgain, run))];
}

interface Outside {
  readonly stack: TerraformStack;
  /** What is left for Terraform to destroy, such as an IAM role that an addon created. */
  readonly ours: readonly StateEntry[];
  readonly left: readonly string[];
}

/** Takes the cluster's objects, and whatever was imported, out of Terraform's hands. */
async function detachStacks(plan: Plan, run: Run): Promise<Outside[]> {
  const { name } = plan.platform;
  // A remote state can be reached only through a configuration.
  if (run.terraform?.backend && TerraformStack.written(run, name).length === 0) {
    writeOutput(run.outdir, terraformOutput(plan, false, run.terraform));
  }
  const opened = [];
  for (const stack of TerraformStack.written(run, name))
    opened.push({ stack, entries: await stack.open(plan.clusterId) });

  const outside: Outside[] = [];
  for (const { stack, entries } of opened) {
    const guarded = new Set(entries.map(({ guards }) => guards));
    // A portable inventory does not list labels, so there Terraform takes them off itself.
    const isInCluster = ({ type }: StateEntry): boolean =>
      type === MANIFEST || type === 'terraform_data' || (type === LABELS && !stack.portable);
    const isImported = ({ type, name: resource }: StateEntry): boolean => guarded.has(`${type}.${resource}`);
    await stack.forget(entries.filter((entry) => isInCluster(entry) || isImported(entry)));
    const others = entries.filter((entry) => !isInCluster(entry));
    const ours = others.filter((entry) => entry.type === LABELS || (!isImported(entry) && stack.declares(entry)));
    outside.push({ stack, ours, left: others.filter((entry) => !ours.includes(entry)).map(({ address }) => address) });
  }
  return outside;
}

/** The inventory stays for as long as it lists something that was released, so that a later apply knows it again. */
async function closeInventory(planAgain: () => Promise<Planned>, run: Run): Promise<string[]> {
  const resolved = await planAgain();
  const { plan } = resolved;
  const step = plan.steps.filter(isManagedStep).find(isInventoryStep);
  if (!step?.live) return [];
  const deployment = new DirectDeployment(run, resolved, planAgain);
  const released = Object.entries(plan.inventory.objects)
    .filter(([, { flags }]) => flags.includes('released'))
    .map(([key]) => describeKey(key));
  if (released.length === 0 && Object.keys(plan.inventory.imported).length === 0 && plan.steps.length === 1) {
    await deployment.writer.delete(step, preconditionOn(step.live, true));
    return [];
  }
  await deployment.writeWithoutWaiting(isInventoryStep);
  return [...released, `${describeKey(step.key)} (the inventory, which lists these)`];
}
