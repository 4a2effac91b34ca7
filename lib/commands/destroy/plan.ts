import { withDryRun } from '../../apply/dry-run';
import { planAfresh } from '../../apply/plan-afresh';
import type { Run } from '../../apply/run';
import { isVacant } from '../../cluster/inventory/identity';
import type { PlatformRoot } from '../../constructs/platform-root';
import { allAddonsUnder } from '../../constructs/tree';
import { isManaged } from '../../model/inventory';
import { isBlocked, type Plan } from '../../model/plan';
import type { Problem } from '../../model/problem';
import { isInventoryStep } from '../../model/step';
import { unrelatedConfig } from '../../plan/deletion/unrelated';
import { factsIn } from '../../plan/input';
import { nameOf } from '../../render/addons/order';
import { homeOf } from '../../render/config-home';
import type { Planned } from '../../render/flow';
import { nothingOf } from '../../render/removals';
import { BrownfieldError } from '../../support/errors';
import { passesWithoutId } from '../own-inventory';

/** What destroying would do, dry-run by the server. The inventory is left out: its fate is decided at the end. */
export async function planDestroy(platform: PlatformRoot, run: Run): Promise<Planned> {
  let resolved = await planAfresh(nothingOf(platform), run);
  const { previousInventory: stored } = resolved.plan;
  if (await passesWithoutId(platform, stored, run)) resolved = await planAfresh(nothingOf(platform, stored.id), run);
  const unrelated = isBlocked(resolved.plan) ? undefined : await whyUnrelated(platform, resolved.plan, run);
  if (unrelated) return { ...resolved, plan: { ...resolved.plan, problems: [unrelated, ...resolved.plan.problems] } };
  return withDryRun(resolved, run, (step) => !isInventoryStep(step));
}

/** Where no id settles it, what the config declares shows whether the inventory is another team's. */
async function whyUnrelated(platform: PlatformRoot, plan: Plan, run: Run): Promise<Problem | undefined> {
  const { previousInventory: stored } = plan;
  const names = new Set(allAddonsUnder(platform).map(nameOf));
  const isPlainlyOurs =
    Boolean(stored.id) && Object.values(stored.objects).every((entry) => !isManaged(entry) || names.has(entry.addon));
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
