import type { RunContext } from '../../apply/context';
import { unlessDelivered } from '../../apply/delivered';
import { withDryRun } from '../../apply/dry-run';
import type { Run, RunSettings } from '../../apply/run';
import { RUN_AGAIN } from '../../apply/write/refusals';
import type { ExecutablePlan } from '../../model/operation';
import type { Plan } from '../../model/plan';
import { needsWrite } from '../../model/step';
import type { PlanReport } from '../../plan/report';
import type { Planned } from '../../render/flow';
import { BrownfieldError } from '../../support/errors';
import { carryOut } from '../carry-out';
import { restoringConversion } from './plan';
import { TerraformReview } from './terraform-review';

/** How `apply` and `rollback` differ. `isUnderWay`: the run has written already, to end a conversion outage. */
export interface Proposal {
  readonly question: string;
  readonly plan: (isUnderWay: boolean) => Promise<Planned>;
  readonly report: (plan: Plan, isUnderWay: boolean) => PlanReport;
  /** It does something even if no step does. */
  readonly doesMore?: (planned: Planned) => boolean;
  readonly operations: (agreed: Planned) => Promise<ExecutablePlan>;
}

/** Plans, shows the plan, asks, and carries it out. Returns the last plan that it showed: a blocked one was not applied. */
export async function proposeAndApply(
  run: Run,
  context: Pick<RunContext<PlanReport>, 'show' | 'confirm'>,
  proposal: Proposal,
): Promise<PlanReport> {
  const propose = async (
    isUnderWay: boolean,
  ): Promise<{ resolved: Planned; report: PlanReport; isAgreed: boolean }> => {
    const resolved = await withDryRun(await unlessDelivered(await proposal.plan(isUnderWay), run), run);
    const report = proposal.report(resolved.plan, isUnderWay);
    context.show(report);
    const mayWrite =
      report.hasChanges || resolved.plan.steps.some(needsWrite) || proposal.doesMore?.(resolved) === true;
    if (mayWrite && !report.blocked) await context.confirm(proposal.question);
    return { resolved, report, isAgreed: mayWrite };
  };
  let { resolved, report, isAgreed } = await propose(false);
  const first = resolved;
  if (!report.blocked && resolved.plan.outage) {
    await carryOut(await restoringConversion(resolved, resolved.plan.outage), run, resolved);
    ({ resolved, report, isAgreed } = await propose(true));
  }
  if (report.blocked) return report;
  if (resolved.plan.outage) throw new BrownfieldError('The conversion webhook is down again.', RUN_AGAIN);
  const review = new TerraformReview(resolved.plan, isAgreed, {
    reportOf: (plan) => proposal.report(plan, resolved !== first),
    show: context.show,
    confirm: () => context.confirm(proposal.question),
    progress: run.progress,
  });
  await carryOut(await proposal.operations(resolved), run, resolved, review);
  return review.lastShown ?? report;
}

export function refuseAddonsWithTerraform({ addons, target }: RunSettings): void {
  if (addons && target === 'terraform') {
    throw new BrownfieldError(
      '--addon does not work with --target terraform: each stack holds objects of every addon.',
      'Leave out --addon.',
    );
  }
}
