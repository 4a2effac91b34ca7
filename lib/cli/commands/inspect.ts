import { existsSync } from 'node:fs';
import { takeSnapshot } from '../../cluster/snapshot/inspect';
import { DEFAULT_CONFIG } from '../../config/default-path';
import { formatSnapshot, type Snapshot } from '../../model/snapshot';
import { countOf } from '../../support/text';
import { writeAtomically } from '../../support/write-files';
import { liveOptions } from '../connection';
import type { ConfigFlags, ConnectionFlags, FleetFlags } from '../flags';
import { checkFleetFlags, connectionOf } from '../fleet-flags';
import { EXIT, type Terminal } from '../terminal';

interface InspectFlags extends ConfigFlags, ConnectionFlags, FleetFlags {
  readonly output?: string;
}

export async function run(flags: InspectFlags, terminal: Terminal): Promise<number> {
  if (flags.file !== undefined || existsSync(DEFAULT_CONFIG)) return inspectForConfig(flags, terminal);
  checkFleetFlags(undefined, flags);
  save(await takeSnapshot(liveOptions(flags, terminal)), flags.output, terminal);
  return EXIT.fine;
}

/** Only this needs the constructs and their schemas, which are slow to load. */
async function inspectForConfig(flags: InspectFlags, terminal: Terminal): Promise<number> {
  const { inspect } = await import('../../render/plan-platform.js');
  const { fleetStatus, forEachMember, isFleet, loadFor, snapshotFileOf } = await import('../fleet.js');
  const loaded = await loadFor(flags);
  if (!isFleet(loaded)) {
    save(await inspect(loaded.platform, liveOptions(flags, terminal)), flags.output, terminal);
    return EXIT.fine;
  }
  const outcomes = await forEachMember(loaded, flags, terminal, async (member, own) => {
    const path = snapshotFileOf(member, flags.output ?? 'snapshots');
    if (member.snapshot !== undefined) own.err('Not inspected: the fleet gives it a snapshot, not a context\n');
    else save(await inspect(member.platform, liveOptions(connectionOf(member, flags, own), own)), path, own);
    return undefined;
  });
  return fleetStatus(outcomes);
}

function save(snapshot: Snapshot, path: string | undefined, terminal: Terminal): void {
  for (const [what, why] of Object.entries(snapshot.unread))
    terminal.err(`warning: ${what} could not be read: ${why}\n`);
  const content = formatSnapshot(snapshot);
  if (path === undefined || path === '-') {
    terminal.out(content, true);
  } else {
    writeAtomically({ path, content, holdsSecrets: true });
    terminal.err(`Wrote ${countOf(snapshot.objects.length, 'object')} to ${path}\n`);
  }
}
