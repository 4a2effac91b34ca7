import { unlessBlocked } from '../resolve/operations';
import type { PlatformRoot } from '../constructs/platform-root';
import type { Resolved } from '../resolve/resolve';
import { writeOutput } from '../emit/output';
import { sideFiles, sideFolder } from '../emit/side-files';
import { terraformOutput } from '../emit/terraform';
import { MANIFEST, resourceName } from '../emit/terraform/address';
import { STAGES } from '../kubernetes/kinds';
import { hasReference } from '../kubernetes/reference';
import { stageOfStep } from '../plan/schedule/order';
import { isManagedStep, type Plan, type Step } from '../plan/step';
import { DirectDeployment } from './direct';
import { planAfresh, type Session } from './session';
import { type StateEntry, TerraformStack } from './terraform-stack';
import { waitUntilReady } from './waiting';

/** Carries out a plan that the user has agreed to. Every step can be repeated, so a run that was cut short can be too. */
export async function apply(platform: PlatformRoot, agreed: Resolved, session: Session): Promise<void> {
  const { plan } = agreed;
  const viaTerraform = session.target === 'terraform';
  const files = sideFiles(plan);
  const direct = new DirectDeployment(session, agreed);
  await direct.checkSchemas(plan.steps.filter(isFullyKnown));
  if (viaTerraform) {
    await applyStacks(plan, direct, session);
  } else {
    if (files.length > 0) writeOutput(session.outdir, { platform: platform.name, files, folders: [sideFolder(plan)] });
    await direct.apply(plan.steps);
  }
  if (!viaTerraform && !plan.steps.some(({ action }) => action === 'delete')) return;

  // Minutes may have passed. What is left to do must be both agreed to and still right.
  const fresh = await planAfresh(platform, session);
  const agreedAction = new Map(plan.steps.map(({ key, action }) => [key, action]));
  const remaining = unlessBlocked(fresh.plan).steps.filter((step) => agreedAction.get(step.key) === step.action);
  const deployment = new DirectDeployment(session, fresh);
  // Terraform does not see drift in computed fields, such as labels and a Secret's data.
  if (viaTerraform) await deployment.writeAll(remaining.filter(isFullyKnown));
  await deployment.prune(remaining);
}

function isFullyKnown({ manifest }: Step): boolean {
  return manifest !== undefined && !hasReference(JSON.stringify(manifest));
}

async function applyStacks(plan: Plan, deployment: DirectDeployment, session: Session): Promise<void> {
  writeOutput(session.outdir, terraformOutput(plan, false, session.terraform));
  const stacks = STAGES.map((stage) => new TerraformStack(session, plan.platform.name, stage));
  for (const stack of stacks) await stack.forget((await stack.open(plan.clusterId)).filter(strayIn(plan)));

  await deployment.retireLabels(plan.steps);
  for (const stack of stacks) {
    await stack.apply();
    await waitUntilReady(
      plan.steps.filter((step) => isManagedStep(step) && stageOfStep(step) === stack.stage),
      deployment.writer,
      session,
    );
  }
}

/**
 * Terraform deletes by name, and replaces what is tainted. So whatever it would delete leaves its state first: we
 * prune by UID ourselves, and a tainted object is imported again.
 */
function strayIn({ steps, inventory }: Plan): (entry: StateEntry) => boolean {
  const managed = steps.filter(isManagedStep);
  const names = new Set(managed.map(({ key }) => resourceName(key)));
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
