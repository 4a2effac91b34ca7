import { existsSync } from 'node:fs';
import { readSnapshot } from '../../cluster/snapshot/file';
import { inspecting } from '../../cluster/snapshot/inspect';
import { type ClusterSource, snapshotSource } from '../../cluster/snapshot/source';
import { DEFAULT_CONFIG } from '../../config/default-path';
import { loadProjectOrFleet } from '../../config/load';
import type { PlatformRoot } from '../../constructs/platform-root';
import type { Diagnosis } from '../../plan/capabilities/diagnosis';
import { diagnoseCluster } from '../../render/addons/diagnose';
import { liveOptions } from '../connection';
import { describeFailure } from '../failure';
import type { ConfigFlags, ConnectionFlags } from '../flags';
import { isFleet } from '../fleet';
import { formatDiagnosis } from '../format/diagnosis';
import { EXIT, type Terminal } from '../terminal';

interface DoctorFlags extends ConfigFlags, ConnectionFlags {
  readonly cluster?: string;
  readonly json?: boolean;
}

export async function run(flags: DoctorFlags, terminal: Terminal): Promise<number> {
  const platforms = await platformsIn(flags, terminal);
  const diagnose = (source: ClusterSource): Promise<Diagnosis> => diagnoseCluster(source, platforms);
  const diagnosis =
    flags.cluster === undefined
      ? await inspecting({ ...liveOptions(flags, terminal), offlineFlags: '--cluster FILE' }, diagnose)
      : await diagnose(snapshotSource(readSnapshot(flags.cluster)));
  terminal.out(
    flags.json ? `${JSON.stringify(diagnosis, null, 2)}\n` : formatDiagnosis(diagnosis, terminal.hasColour()),
  );
  return EXIT.fine;
}

/** A config only adds what its addons know, so one that was not asked for may be missing or broken. */
async function platformsIn({ file }: ConfigFlags, terminal: Terminal): Promise<PlatformRoot[]> {
  if (file === undefined && !existsSync(DEFAULT_CONFIG)) return [];
  try {
    const loaded = await loadProjectOrFleet(file);
    return (isFleet(loaded) ? loaded.members : [loaded]).map(({ platform }) => platform);
  } catch (cause) {
    if (file !== undefined) throw cause;
    terminal.err(`warning: The addons of ${DEFAULT_CONFIG} are left out. ${describeFailure(cause)}\n`);
    return [];
  }
}
