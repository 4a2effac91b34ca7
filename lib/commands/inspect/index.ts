import { existsSync } from 'node:fs';
import { connectOptions, type RunContext } from '../../apply/context';
import { takeSnapshot } from '../../cluster/snapshot/inspect';
import { DEFAULT_CONFIG } from '../../config/default-path';
import type { Member } from '../../config/load';
import { warnOfNearbyConfig } from '../../config/nearby';
import type { ConfiguredCluster } from '../../config/read';
import { formatSnapshot, type Snapshot } from '../../model/snapshot';
import { countOf } from '../../support/text';
import { writeAtomically } from '../../support/write-files';
import { type FleetRequest, forEachCluster, type Outcome, pathFor, reaching } from '../fleet';

export interface InspectRequest extends FleetRequest {
  /**
   * The file to write. For a fleet, the folder of those.
   * @default no file, or the folder "snapshots"
   */
  readonly output?: string;
}

type Inspected = ConfiguredCluster & Partial<Member>;

/** Takes a snapshot of each cluster, which covers what the config declares if there is one. It returns those that it does not write. */
export async function inspectFleet(
  request: InspectRequest,
  context: RunContext,
): Promise<Outcome<Snapshot | undefined>[]> {
  const hasConfig = request.file !== undefined || existsSync(DEFAULT_CONFIG);
  if (!hasConfig) warnOfNearbyConfig(context.progress);
  // The constructs and their schemas are slow to load, and only a config needs them.
  const clusters: readonly Inspected[] = hasConfig
    ? await (await import('../../config/load.js')).loadFleet(request.file)
    : [{ labels: {} }];
  return forEachCluster(clusters, request, context, async (cluster, own) => {
    if (cluster.snapshot !== undefined) {
      own.progress('Not inspected: the fleet gives it a snapshot, not a context');
      return undefined;
    }
    const snapshot = await snapshotOf(cluster, reaching(cluster, own));
    for (const [what, why] of Object.entries(snapshot.unread))
      own.progress(`warning: ${what} could not be read: ${why}`);

    const path = pathFor(cluster, request.output ?? (cluster.entry ? 'snapshots' : '-'), '.json');
    if (path === '-') return snapshot;
    writeAtomically({ path, content: formatSnapshot(snapshot), holdsSecrets: true });
    own.progress(`Wrote ${countOf(snapshot.objects.length, 'object')} to ${path}`);
    return undefined;
  });
}

async function snapshotOf({ platform }: Inspected, context: RunContext): Promise<Snapshot> {
  if (!platform) return takeSnapshot(connectOptions(context));
  return (await import('./platform.js')).inspect(platform, connectOptions(context));
}
