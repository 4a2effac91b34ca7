import type { RunContext } from '../../apply/context';
import { planAfresh } from '../../apply/plan-afresh';
import { withReview } from '../../apply/review';
import { heldTo, reviewedTimes } from '../../apply/review/check';
import { readExpected } from '../../apply/review/file';
import { type RunSettings, withLock } from '../../apply/run';
import { checkNeededInputs } from '../../constructs/needed-inputs';
import type { PlatformRoot } from '../../constructs/platform-root';
import { type PlanReport, reportOf } from '../../plan/report';
import type { PlannedPlatform } from '../../render/flow';
import { type FailOn, withWarningRules } from '../../render/warnings';
import { notesOfCharts } from './notes';
import { requireHistory, rollBackAfter, withWayBack } from './on-failure';
import { applying } from './plan';
import { proposeAndApply, refuseAddonsWithTerraform } from './propose';

export interface ApplySettings extends RunSettings, FailOn {
  /** A file that `plan --json` wrote. Any other plan is blocked. */
  readonly expect?: string;
  /** Show the plan as `plan --json` has it. */
  readonly forReview?: boolean;
  /** If the run fails or times out, go back to the last revision that succeeded. */
  readonly rollbackOnFailure?: boolean;
}

/** What needs no cluster. Taking the lock is a write already. */
export function checkBeforeApplying(platform: PlatformRoot, settings: ApplySettings): void {
  refuseAddonsWithTerraform(settings);
  if (settings.rollbackOnFailure) requireHistory(platform, settings);
  checkNeededInputs(platform, settings.target ?? 'yaml', settings.addons);
}

/** Plans, shows the plan, asks, and carries it out. Returns the last plan that it showed: a blocked one was not applied. */
export async function apply(
  platform: PlatformRoot,
  settings: ApplySettings,
  context: RunContext<PlanReport>,
): Promise<PlanReport> {
  checkBeforeApplying(platform, settings);
  const expected = settings.expect === undefined ? undefined : readExpected(settings.expect, platform.fleetEntry?.name);
  return withLock(platform, 'apply', settings, context, async (run) => {
    let planned: PlannedPlatform;
    let notes: readonly string[] = [];
    const report = await proposeAndApply(run, context, {
      question: `Apply this to context ${run.api.target.context}?`,
      plan: async () =>
        (planned = await planAfresh(platform, run, undefined, { lastOutput: expected && reviewedTimes(expected) })),
      report: (made, isUnderWay) => {
        const plan = expected ? heldTo(expected, made, run, isUnderWay) : made;
        const ruled = withWarningRules(plan, platform, { ...settings, progress: run.progress });
        const shown = reportOf(ruled);
        return settings.forReview
          ? withReview(shown, ruled, { source: 'cluster', target: run.target, addons: run.addons })
          : shown;
      },
      operations: async (agreed) => {
        notes = await notesOfCharts(planned, run);
        return applying(agreed, run);
      },
    }).catch((cause: unknown) => {
      if (settings.rollbackOnFailure) return rollBackAfter(cause, platform, run);
      throw withWayBack(cause, run);
    });
    for (const text of notes) run.progress(text);
    return report;
  });
}
