import type { RunContext } from '../../apply/context';
import { unlessDelivered } from '../../apply/delivered';
import { type RunSettings, withLock } from '../../apply/run';
import { identityOf, type PlatformRoot } from '../../constructs/platform-root';
import { describeKey } from '../../kubernetes/objects/identity';
import { isInventoryStep, isManagedStep } from '../../model/step';
import { type PlanReport, reportOf } from '../../plan/report';
import { withWarningRules } from '../../render/warnings';
import { requireState } from '../../terraform/run/stale-state';
import { carryOut } from '../carry-out';
import { historyLeftBy, type LeftHistory } from './left-history';
import { destroying } from './operations';
import { planDestroy } from './plan';

export type Destruction =
  | { readonly outcome: 'blocked' }
  | { readonly outcome: 'no-inventory'; readonly context: string }
  /** `left` names what stays in place, for people. */
  | { readonly outcome: 'destroyed'; readonly left: readonly string[]; readonly history?: LeftHistory };

/** Shows what removing the platform would do, asks, and does it. */
export function destroy(
  platform: PlatformRoot,
  settings: RunSettings,
  context: RunContext<PlanReport>,
): Promise<Destruction> {
  return withLock(platform, 'destroy', settings, context, async (run): Promise<Destruction> => {
    const agreed = await unlessDelivered(await planDestroy(platform, run), run);
    const plan = withWarningRules(agreed.plan, platform);
    requireState(plan.platform, plan.previousInventory, run, run.terraform?.backend !== undefined);
    const report = reportOf({ ...plan, steps: plan.steps.filter((step) => !isInventoryStep(step)) });
    const hasInventory = plan.steps.filter(isManagedStep).find(isInventoryStep)?.live !== undefined;
    if (!report.blocked && !hasInventory && run.target === 'yaml')
      return { outcome: 'no-inventory', context: run.api.target.context };
    context.show(report);
    if (report.blocked) return { outcome: 'blocked' };
    await context.confirm(`Destroy platform ${platform.name} in context ${run.api.target.context}?`);
    const { executable, fresh, leftClaims, leftOutside } = await destroying(agreed, run);
    const { leftBehind, keptInventory: kept } = await carryOut(executable, run, fresh);
    const listed = kept
      ? [...kept.released.map(describeKey), `${describeKey(kept.key)} (the inventory, which lists these)`]
      : [];
    const claims = leftClaims
      .filter((key) => !kept?.released.includes(key))
      .map((key) => `${describeKey(key)} (made by a StatefulSet that was deleted)`);
    const left = [...leftBehind.map(describeKey), ...claims, ...leftOutside, ...listed];
    return { outcome: 'destroyed', left, history: await historyLeftBy(run, identityOf(platform)) };
  });
}
