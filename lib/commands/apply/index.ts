import type { RunContext } from '../../apply/context';
import { withDryRun } from '../../apply/dry-run';
import { planAfresh } from '../../apply/plan-afresh';
import { withReview } from '../../apply/review';
import { heldTo } from '../../apply/review/check';
import { readExpected } from '../../apply/review/file';
import { type RunSettings, withLock } from '../../apply/run';
import { RUN_AGAIN } from '../../apply/write/writer';
import { checkNeededInputs } from '../../constructs/needed-inputs';
import type { PlatformRoot } from '../../constructs/platform-root';
import { needsWrite } from '../../model/step';
import { type PlanReport, reportOf } from '../../plan/report';
import type { Planned } from '../../render/flow';
import { type FailOn, withWarningRules } from '../../render/warnings';
import { BrownfieldError } from '../../support/errors';
import { carryOut } from '../carry-out';
import { applying, restoringConversion } from './plan';

export interface Reviewing {
  /** A file that `plan --json` wrote. Any other plan is blocked. */
  readonly expect?: string;
  /** Show the plan as `plan --json` has it. */
  readonly forReview?: boolean;
}

/** Plans, shows the plan, asks, and carries it out. Returns the last plan that it showed: a blocked one was not applied. */
export async function apply(
  platform: PlatformRoot,
  settings: RunSettings & FailOn & Reviewing,
  context: RunContext<PlanReport>,
): Promise<PlanReport> {
  if (settings.addons && settings.target === 'terraform') {
    throw new BrownfieldError(
      '--addon does not work with --target terraform: each stack holds objects of every addon.',
      'Leave out --addon.',
    );
  }
  // Taking the lock is a write already.
  checkNeededInputs(platform, settings.target ?? 'yaml');
  const expected = settings.expect === undefined ? undefined : readExpected(settings.expect, platform.fleetEntry?.name);
  return withLock(platform, 'apply', settings, context, async (run) => {
    const propose = async (isUnderWay: boolean): Promise<{ resolved: Planned; report: PlanReport }> => {
      const resolved = await withDryRun(await planAfresh(platform, run), run);
      const plan = expected ? heldTo(expected, resolved.plan, run, isUnderWay) : resolved.plan;
      const ruled = withWarningRules(plan, platform, { ...settings, progress: run.progress });
      const shown = reportOf(ruled);
      const report = settings.forReview
        ? withReview(shown, ruled, { source: 'cluster', target: run.target, addons: run.addons })
        : shown;
      context.show(report);
      // Terraform may change resources outside the cluster, of which the plan knows nothing.
      const mayWrite = report.hasChanges || run.target === 'terraform' || resolved.plan.steps.some(needsWrite);
      if (mayWrite && !report.blocked) await context.confirm(`Apply this to context ${run.api.target.context}?`);
      return { resolved, report };
    };
    let { resolved, report } = await propose(false);
    if (!report.blocked && resolved.plan.outage) {
      await carryOut(restoringConversion(resolved, resolved.plan.outage), run, resolved);
      ({ resolved, report } = await propose(true));
    }
    if (report.blocked) return report;
    if (resolved.plan.outage) throw new BrownfieldError('The conversion webhook is down again.', RUN_AGAIN);
    await carryOut(await applying(resolved, run), run, resolved);
    return report;
  });
}
