import type { RunContext } from '../../apply/context';
import { sourceKindOf, withReview } from '../../apply/review';
import { loadFleet } from '../../config/load';
import { withSecretsOf } from '../../constructs/platform-secrets';
import { appliedAs, type Plan } from '../../model/plan';
import { type ShowCreated, withCreated } from '../../plan/created';
import { type PlanReport, reportOf } from '../../plan/report';
import { planOnCluster, type PlanOptions } from '../../render/on-cluster';
import { type FailOn, withWarningRules } from '../../render/warnings';
import { type FleetRequest, forEachCluster, type Outcome, requireReachable } from '../fleet';
import { sourceOf, type SourceRequest } from '../source';

export interface PlanRequest
  extends
    FleetRequest,
    SourceRequest,
    FailOn,
    Pick<PlanOptions, 'target' | 'addons' | 'evenIfInUse' | 'allowMassDelete'> {
  /** Also have the server dry-run each change, as `apply` does. */
  readonly serverDryRun?: boolean;
  /** Add each new object to the report, masked. */
  readonly showCreated?: ShowCreated;
  /** Add what `apply --expect` compares. */
  readonly forReview?: boolean;
}

/** Compares each cluster of a config with what it should have. */
export async function planFleet(request: PlanRequest, context: RunContext): Promise<Outcome<PlanReport>[]> {
  const { target = 'yaml', addons, evenIfInUse, allowMassDelete, failOn } = request;
  return forEachCluster(await loadFleet(request.file), request, context, async (member, own) => {
    const options = { ...sourceOf(member, request, own), target, addons, evenIfInUse, allowMassDelete };
    const report = (plan: Plan): PlanReport => {
      const ruled = withWarningRules(plan, member.platform, { failOn, progress: own.progress });
      const shown = withCreated(reportOf(ruled), ruled, request.showCreated);
      if (!request.forReview) return shown;
      const source = sourceKindOf(options.cluster);
      return withSecretsOf(member.platform, () => withReview(shown, ruled, { source, target, addons }));
    };
    if (!request.serverDryRun)
      return report((await planOnCluster(member.platform, options, appliedAs(target, addons))).plan);
    requireReachable(member, '--server-dry-run');
    // Loaded late, so that an offline run starts without the HTTP client.
    const { planOnServer } = await import('../../apply/dry-run/index.js');
    return report(await planOnServer(member.platform, { ...options, offlineFlags: undefined }));
  });
}
