import { connectOptions, type RunContext } from '../../apply/context';
import { Api } from '../../cluster/client/api';
import { describeTarget } from '../../cluster/client/kubeconfig';
import { noHistory, revisionsOf } from '../../cluster/history/find';
import { forEachCluster, type Outcome, reaching, requireReachable } from '../fleet';
import { locate, namedBy, type PlatformRequest } from '../with-history';
import { type HistoryReport, historyReportOf } from './report';

/** A platform's revisions on each of its clusters. It only reads, and reads no revision's content. */
export async function fleetHistory(request: PlatformRequest, context: RunContext): Promise<Outcome<HistoryReport>[]> {
  const { platform: named, clusters } = await namedBy(request);
  return forEachCluster(clusters, request, context, async (cluster, own) => {
    requireReachable(cluster, 'history');
    const api = await Api.connect(connectOptions(reaching(cluster, own)), 'read');
    try {
      own.progress(`Reading ${describeTarget(api.target)}`);
      const platform = await locate(api, { ...named, fleetEntry: cluster.entry });
      const revisions = await revisionsOf(api, platform);
      // A config's platform may be yet to be applied. A name that was typed is more likely wrong.
      if (revisions.length === 0 && request.platform !== undefined) throw await noHistory(api, platform);
      return historyReportOf({ platform, revisions }, api.target.context);
    } finally {
      api.close();
    }
  });
}
