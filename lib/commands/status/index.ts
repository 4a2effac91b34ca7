import { existsSync } from 'node:fs';
import { connectOptions, type RunContext } from '../../apply/context';
import { Api } from '../../cluster/client/api';
import { describeTarget } from '../../cluster/client/kubeconfig';
import { DEFAULT_CONFIG } from '../../config/default-path';
import { adviceOnNearbyConfig } from '../../config/nearby';
import type { ConfiguredCluster } from '../../config/read';
import { statusOf } from '../../status';
import type { WantedPlatform } from '../../status/find-inventory';
import type { StatusReport } from '../../status/report';
import { BrownfieldError } from '../../support/errors';
import { type FleetRequest, forEachCluster, type Outcome, reaching, requireReachable } from '../fleet';

export interface StatusRequest extends FleetRequest {
  /** The platform's name, where there is no config. */
  readonly platform?: string;
}

/** How a platform is doing on each of its clusters. It only reads. */
export async function fleetStatus(request: StatusRequest, context: RunContext): Promise<Outcome<StatusReport>[]> {
  const { platform, clusters } = await whereToLook(request);
  return forEachCluster(clusters, request, context, async (cluster, own) => {
    requireReachable(cluster, 'status');
    const api = await Api.connect(connectOptions(reaching(cluster, own)), 'read');
    try {
      own.progress(`Reading ${describeTarget(api.target)}`);
      return await statusOf(api, { ...platform, fleetEntry: cluster.entry });
    } finally {
      api.close();
    }
  });
}

async function whereToLook({
  platform,
  file,
}: StatusRequest): Promise<{ platform: WantedPlatform; clusters: readonly ConfiguredCluster[] }> {
  if (platform !== undefined) return { platform: { name: platform }, clusters: [{ labels: {} }] };
  if (file === undefined && !existsSync(DEFAULT_CONFIG)) {
    throw new BrownfieldError(
      `There is no ${DEFAULT_CONFIG} here.`,
      adviceOnNearbyConfig() ?? 'Name the platform with --platform, or a config with -f.',
    );
  }
  // Only this needs the config's schemas, which are slow to load.
  return (await import('../../config/read.js')).readClusters(file);
}
