import { DirectDeployment } from '../../apply/direct';
import { planAfresh } from '../../apply/plan-afresh';
import type { Run } from '../../apply/run';
import type { PlatformRoot } from '../../constructs/platform-root';
import { deleteFailedHooks } from '../../helm/hooks/failed-hooks';
import { DeleteHookRunner } from '../../helm/hooks/run-delete-hooks';
import { hideReleases } from '../../helm/records/hide';
import { describeKey } from '../../kubernetes/objects/identity';
import { isDeleteStep, isFullyKnown, isInventoryStep, isManagedStep, type Step } from '../../model/step';
import { writeOutput } from '../../outputs/files/output';
import { sideFiles, sideFolder } from '../../outputs/files/side-files';
import { unlessBlocked } from '../../plan/blocked';
import type { Planned } from '../../render/flow';
import { terraformOutput } from '../../terraform/emit';
import { applyStacks } from '../../terraform/run/apply-stacks';

/** Carries out a plan that the user has agreed to. Every step can be repeated, so a run that was cut short can be too. */
export async function apply(platform: PlatformRoot, agreed: Planned, run: Run): Promise<void> {
  const { plan } = agreed;
  const viaTerraform = run.target === 'terraform';
  const planAgain = (): Promise<Planned> => planAfresh(platform, run, 'apply');
  const deleteHooks = new DeleteHookRunner(plan, run);
  const deployment = new DirectDeployment(run, agreed, planAgain, deleteHooks);
  // The question may have stood for long, and the output folder is shared too.
  await run.lock?.confirm();
  // Before any write to the cluster, since this may be refused.
  const files = sideFiles(plan);
  if (viaTerraform) writeOutput(run.outdir, terraformOutput(plan, false, run.terraform));
  else if (files.length > 0) writeOutput(run.outdir, { platform: platform.name, files, folders: [sideFolder(plan)] });
  await hideReleases(plan, run);
  if (viaTerraform) {
    await applyStacks(plan, deployment, run);
  } else {
    await deployment.runEarlyWaves();
    await deployment.writeAndWait().catch(async (cause: unknown) => {
      await deleteFailedHooks(agreed, run);
      throw cause;
    });
  }
  const transient = new Set(
    plan.steps.filter((step) => isManagedStep(step) && step.declaration.handling.isTransient).map(({ key }) => key),
  );
  if (!viaTerraform && transient.size === 0 && !plan.steps.some(isDeleteStep)) return;

  // Minutes may have passed. What is left to do must be both agreed to and still right.
  const fresh = await planAgain();
  unlessBlocked(fresh.plan);
  const agreedAction = new Map(plan.steps.map(({ key, action }) => [key, action]));
  const isAgreed = ({ key, action }: Step): boolean =>
    agreedAction.get(key) === action || (action === 'delete' && transient.has(key));
  const rest = new DirectDeployment(run, fresh, planAgain, deleteHooks);
  // Terraform does not see drift in computed fields, such as labels and a Secret's data.
  if (viaTerraform) await rest.writeWithoutWaiting((step) => isAgreed(step) && isFullyKnown(step));
  if (fresh.plan.steps.some(({ key, action }) => action === 'delete' && transient.has(key)))
    await rest.writeWithoutWaiting(isInventoryStep);
  await rest.prune(isAgreed);
  for (const { key, action, reason } of fresh.plan.steps)
    if (action === 'release' && agreedAction.get(key) === 'delete')
      run.progress(`warning: ${describeKey(key)} was not deleted, although the plan said so. It is ${reason}.`);
}
