import type { PlatformRoot } from '../../constructs/platform-root';
import { appliedAs } from '../../model/plan';
import { type PlanReport, reportOf } from '../../plan/report';
import { planOnCluster, type PlanOptions } from '../../render/on-cluster';
import { withWarningRules } from '../../render/warnings';

/** Compares a platform with a cluster. A blocked plan is returned, not thrown. */
export async function plan(platform: PlatformRoot, options: PlanOptions = {}): Promise<PlanReport> {
  const planned = await planOnCluster(platform, options, appliedAs(options.target ?? 'yaml', options.addons));
  return reportOf(withWarningRules(planned.plan, platform));
}
