import { DirectDeployment } from '../../apply/direct';
import { planAfresh } from '../../apply/plan-afresh';
import type { Run } from '../../apply/run';
import type { Pending } from '../../apply/wait/waiting';
import { listResources } from '../../cluster/client/custom-resources';
import { servedBy } from '../../cluster/snapshot/cluster';
import type { PlatformRoot } from '../../constructs/platform-root';
import { hideReleases } from '../../helm/records/hide';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { ConversionOutage } from '../../model/plan';
import { isFullyKnown, isInventoryStep, type Step } from '../../model/step';
import type { Planned } from '../../render/flow';

/**
 * Applies the addons that serve a conversion webhook, and waits until it answers. It deletes nothing. Terraform could
 * not even plan before that, so this writes directly with either target.
 */
export async function restoreConversion(
  platform: PlatformRoot,
  agreed: Planned,
  { crds, addons }: ConversionOutage,
  run: Run,
): Promise<void> {
  const deployment = new DirectDeployment(run, agreed, () => planAfresh(platform, run, 'apply'));
  const isNeeded = (step: Step): boolean =>
    (addons.includes(step.addon) || isInventoryStep(step)) && isFullyKnown(step);
  await run.lock?.confirm();
  await hideReleases(agreed.plan, run);
  await deployment.runEarlyWaves((step) => isNeeded(step) && step.action !== 'delete');
  await deployment.writeAndWaitFor(isNeeded);
  for (const crd of crds)
    await deployment.waits.until(`the conversion webhook of ${crd.metadata.name}`, () => whyUnreadable(crd, run));
}

async function whyUnreadable(crd: KubeObject, { api }: Run): Promise<Pending | undefined> {
  for (const version of servedBy(crd).versions) {
    const listing = await listResources(api, crd, version);
    if ('unread' in listing && listing.unread !== 'forbidden') return { message: listing.unread };
  }
  return undefined;
}
