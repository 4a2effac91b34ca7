import type { RunContext } from '../../apply/context';
import { planAfresh } from '../../apply/plan-afresh';
import type { LockedRun, RunSettings } from '../../apply/run';
import { revisionsOf } from '../../cluster/history/find';
import { Inspector } from '../../cluster/snapshot/inspector';
import { platformWithoutConfig } from '../../constructs/platform-root';
import { RollbackHooks } from '../../helm/hooks/plan-rollback-hooks';
import { keyOf } from '../../kubernetes/objects/identity';
import { wantedIn } from '../../model/desired';
import type { PlatformIdentity } from '../../model/inventory';
import type { ExecutablePlan } from '../../model/operation';
import { isShareable } from '../../plan/deletion/mass-delete';
import { BlockedError } from '../../plan/blocked';
import { type PlanReport, reportOf } from '../../plan/report';
import type { Planned } from '../../render/flow';
import { type FailOn, withWarningRules } from '../../render/warnings';
import { BrownfieldError } from '../../support/errors';
import { applying } from '../apply/plan';
import { proposeAndApply, refuseAddonsWithTerraform } from '../apply/propose';
import { type PlatformHistory, type PlatformRequest, withHistory } from '../with-history';
import { desiredAt } from './plan';
import { ReturningRecords } from './returning-records';
import { describeTarget, inheritedTarget, targetAmong } from './target';

export interface RollbackRequest extends PlatformRequest, FailOn {
  /** @default the last one that succeeded before the newest */
  readonly revision?: number;
  /** False skips the charts' rollback hooks. */
  readonly hooks?: boolean;
}

export interface RolledBack {
  /** The last plan that was shown: a blocked one was not applied. */
  readonly report: PlanReport;
  readonly to: number;
  /** It has changed something, or run hooks. */
  readonly hasActed: boolean;
  /** The same for people. */
  readonly target: string;
}

/** Plans an earlier revision against the cluster as it is now, shows the plan, asks, and carries it out. */
export function rollback(
  request: RollbackRequest,
  settings: RunSettings,
  context: RunContext<PlanReport>,
): Promise<RolledBack> {
  return withHistory('rollback', request, settings, context, (history, run) =>
    goBack(history, request, run, context, false),
  );
}

/** Goes back to where a run that has failed started from, under its lock and without asking. */
export async function rollBackFailedRun(platform: PlatformIdentity, run: LockedRun): Promise<RolledBack> {
  const history = { platform, revisions: await revisionsOf(run.api, platform) };
  const unattended = { show: (): void => undefined, confirm: (): Promise<void> => Promise.resolve() };
  const result = await goBack(history, {}, { ...run, recorder: run.recorder.for('rollback') }, unattended, true);
  if (result.report.blocked) throw new BlockedError(result.report);
  for (const { code, message, remedy } of result.report.problems)
    if (code === 'not-rolled-back') run.progress(`warning: ${message}\n${remedy}`);
  return result;
}

async function goBack(
  history: PlatformHistory,
  request: RollbackRequest,
  locked: LockedRun,
  context: Pick<RunContext<PlanReport>, 'show' | 'confirm'>,
  isAfterFailure: boolean,
): Promise<RolledBack> {
  const { platform, revisions } = history;
  const to = targetAmong(history, request.revision, isAfterFailure ? undefined : locked.addons);
  const stored = revisions.find(({ revision }) => revision === to);
  const inherited = inheritedTarget(to, revisions, request.revision !== undefined);
  const target = describeTarget(to, revisions, inherited);
  const source = new Inspector(locked.api);
  const { desired, only, discarded } = await desiredAt(to, history, source, locked, { inherited, isAfterFailure });
  const isEmpty =
    !desired.problems.some(({ addon }) => addon !== undefined) &&
    wantedIn(desired).every(({ object }) => isShareable(keyOf(object)));
  // Nobody has said that undoing a first installation is what they want.
  if (!isAfterFailure && request.revision === undefined && !stored && isEmpty) {
    throw new BrownfieldError(
      `Platform ${platform.name} has no earlier state to go back to: nothing of it was installed in ${target}.`,
      `Correct the config and apply it. To remove what was installed, run: brownfield rollback ${to}`,
    );
  }
  const run = { ...locked, addons: only };
  refuseAddonsWithTerraform(run);
  run.progress(`Planning a rollback to ${target}`);

  const root = platformWithoutConfig(platform.name);
  const hooks = new RollbackHooks(to, revisions, request.hooks);
  const records = new ReturningRecords(discarded);
  const doesMore = (): boolean => hooks.addons !== undefined || records.areDue;
  const report = await proposeAndApply(run, context, {
    question: `Roll context ${run.api.target.context} back to ${target}?`,
    plan: async (isUnderWay) =>
      hooks.noteIn(records.noteIn(await planAfresh(desired, run, isUnderWay ? undefined : source))),
    doesMore,
    report: (plan) => reportOf(withWarningRules(plan, root, { failOn: request.failOn, progress: run.progress })),
    operations: async (agreed: Planned): Promise<ExecutablePlan> => ({
      ...records.before(await hooks.around(await applying(agreed, run), agreed)),
      notes: { rolledBackTo: to, commit: stored?.commit, hooksOf: hooks.addons },
    }),
  });
  return { report, to, target, hasActed: report.hasChanges || doesMore() };
}
