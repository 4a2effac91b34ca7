import type { RunContext } from '../../apply/context';
import { type RunSettings, withLock } from '../../apply/run';
import type { PlatformRoot } from '../../constructs/platform-root';
import { isInventoryStep, isManagedStep } from '../../model/step';
import { type PlanReport, reportOf } from '../../plan/report';
import { destroy as carryOut, planDestroy } from './procedure';

export type Destruction =
  | { readonly outcome: 'blocked' }
  | { readonly outcome: 'no-inventory'; readonly context: string }
  /** `left` names what stays in place, for people. */
  | { readonly outcome: 'destroyed'; readonly left: readonly string[] };

/** Shows what removing the platform would do, asks, and does it. */
export function destroy(
  platform: PlatformRoot,
  settings: RunSettings,
  context: RunContext<PlanReport>,
): Promise<Destruction> {
  return withLock(platform, 'destroy', settings, context, async (run): Promise<Destruction> => {
    const plan = await planDestroy(platform, run);
    const report = reportOf({ ...plan, steps: plan.steps.filter((step) => !isInventoryStep(step)) });
    const hasInventory = plan.steps.filter(isManagedStep).find(isInventoryStep)?.live !== undefined;
    if (!report.blocked && !hasInventory && run.target === 'yaml')
      return { outcome: 'no-inventory', context: run.api.target.context };
    context.show(report);
    if (report.blocked) return { outcome: 'blocked' };
    await context.confirm(`Destroy platform ${platform.name} in context ${run.api.target.context}?`);
    return { outcome: 'destroyed', left: await carryOut(platform, plan, run) };
  });
}
