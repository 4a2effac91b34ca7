import { clusterOf } from '../../cluster/cluster';
import { inspectBasics } from '../../cluster/inspect';
import { readSnapshot } from '../../cluster/snapshot-file';
import { diagnose } from '../../plan/capabilities/diagnosis';
import { liveOptions } from '../connection';
import type { ConnectionFlags } from '../flags';
import { formatDiagnosis } from '../format/diagnosis';
import { EXIT, type Terminal } from '../terminal';

interface DoctorFlags extends ConnectionFlags {
  readonly cluster?: string;
  readonly json?: boolean;
}

export async function run(flags: DoctorFlags, terminal: Terminal): Promise<number> {
  const snapshot =
    flags.cluster === undefined ? await inspectBasics(liveOptions(flags, terminal)) : readSnapshot(flags.cluster);
  const diagnosis = diagnose(clusterOf(snapshot));
  terminal.out(
    flags.json ? `${JSON.stringify(diagnosis, null, 2)}\n` : formatDiagnosis(diagnosis, terminal.hasColour()),
  );
  return EXIT.fine;
}
