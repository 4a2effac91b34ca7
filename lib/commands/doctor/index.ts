import { existsSync } from 'node:fs';
import { connectOptions, type RunContext } from '../../apply/context';
import { readSnapshot } from '../../cluster/snapshot/file';
import { inspecting } from '../../cluster/snapshot/inspect';
import { type ClusterSource, snapshotSource } from '../../cluster/snapshot/source';
import { DEFAULT_CONFIG } from '../../config/default-path';
import { loadFleet } from '../../config/load';
import { warnOfNearbyConfig } from '../../config/nearby';
import type { PlatformRoot } from '../../constructs/platform-root';
import type { Diagnosis } from '../../plan/capabilities/diagnosis';
import { diagnoseCluster } from '../../render/addons/diagnose';
import { withWarningRules } from '../../render/warnings';
import { describeFailure } from '../failure';

export interface DoctorRequest {
  /** A config, whose addons add what they know. */
  readonly file?: string;
  /** A snapshot to look at in place of the live cluster. */
  readonly cluster?: string;
}

/** What a cluster has and lacks. */
export async function doctor({ file, cluster }: DoctorRequest, context: RunContext): Promise<Diagnosis> {
  const platforms = await platformsIn(file, context);
  const diagnose = async (source: ClusterSource): Promise<Diagnosis> => {
    const diagnosis = await diagnoseCluster(source, platforms);
    // The clusters of a fleet share one list of quiet warnings.
    return platforms[0] ? withWarningRules(diagnosis, platforms[0]) : diagnosis;
  };
  if (cluster !== undefined) return diagnose(snapshotSource(readSnapshot(cluster)));
  const options = { ...connectOptions(context), offlineFlags: '--cluster FILE' };
  return inspecting(options, diagnose);
}

/** A config only adds what its addons know, so one that was not asked for may be missing or broken. */
async function platformsIn(file: string | undefined, { progress }: RunContext): Promise<PlatformRoot[]> {
  if (file === undefined && !existsSync(DEFAULT_CONFIG)) {
    warnOfNearbyConfig(progress);
    return [];
  }
  try {
    return (await loadFleet(file)).map(({ platform }) => platform);
  } catch (cause) {
    if (file !== undefined) throw cause;
    progress(`warning: The addons of ${DEFAULT_CONFIG} are left out. ${describeFailure(cause)}`);
    return [];
  }
}
