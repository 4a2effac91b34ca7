import type { RunContext } from '../../apply/context';
import { loadFleet } from '../../config/load';
import { type PlanReport, reportOf } from '../../plan/report';
import type { PlanOptions } from '../../render/on-cluster';
import { type FleetRequest, forEachCluster, type Outcome, requireReachable } from '../fleet';
import { sourceOf, type SourceRequest } from '../source';
import { plan } from './platform';

export interface PlanRequest
  extends FleetRequest, SourceRequest, Pick<PlanOptions, 'target' | 'addons' | 'evenIfInUse' | 'allowMassDelete'> {
  /** Also have the server dry-run each change, as `apply` does. */
  readonly serverDryRun?: boolean;
}

/** Compares each cluster of a config with what it should have. */
export async function planFleet(request: PlanRequest, context: RunContext): Promise<Outcome<PlanReport>[]> {
  const { target, addons, evenIfInUse, allowMassDelete } = request;
  return forEachCluster(await loadFleet(request.file), request, context, async (member, own) => {
    const options = { ...sourceOf(member, request, own), target, addons, evenIfInUse, allowMassDelete };
    if (!request.serverDryRun) return plan(member.platform, options);
    requireReachable(member, '--server-dry-run');
    // Loaded late, so that an offline run starts without the HTTP client.
    const { planOnServer } = await import('../../apply/dry-run/index.js');
    return reportOf(await planOnServer(member.platform, { ...options, offlineFlags: undefined }));
  });
}
