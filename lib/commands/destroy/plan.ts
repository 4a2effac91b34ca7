import { withDryRun } from '../../apply/dry-run';
import { planAfresh } from '../../apply/plan-afresh';
import type { Run } from '../../apply/run';
import type { PlatformRoot } from '../../constructs/platform-root';
import { isBlocked } from '../../model/plan';
import { isInventoryStep } from '../../model/step';
import type { Planned } from '../../render/flow';
import { nothingOf } from '../../render/removals';
import { ConfigClaim } from '../own-inventory';

/** What destroying would do, dry-run by the server. The inventory is left out: its fate is decided at the end. */
export async function planDestroy(platform: PlatformRoot, run: Run): Promise<Planned> {
  const first = await planAfresh(nothingOf(platform), run);
  const claim = new ConfigClaim(platform, first.plan.previousInventory, run);
  const { id } = await claim.identity();
  const planned = id === first.plan.platform.id ? first : await planAfresh(nothingOf(platform, id), run);
  const unrelated = isBlocked(planned.plan) ? undefined : await claim.whyUnrelated();
  if (unrelated) return { ...planned, plan: { ...planned.plan, problems: [unrelated, ...planned.plan.problems] } };
  return withDryRun(planned, run, (step) => !isInventoryStep(step));
}
