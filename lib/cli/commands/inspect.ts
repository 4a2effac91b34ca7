import { existsSync } from 'node:fs';
import { formatSnapshot } from '../../cluster/snapshot-file';
import { DEFAULT_CONFIG } from '../../config/load';
import { inspect } from '../../constructs/operations';
import type { PlatformRoot } from '../../constructs/platform-root';
import { writeAtomically } from '../../emit/output';
import { countOf } from '../../text';
import type { ConfigFlags, ConnectionFlags, FleetFlags } from '../flags';
import { connectionOf, fleetStatus, forEachMember, isFleet, loadFor, snapshotFileOf } from '../fleet';
import { liveOptions } from '../source';
import { EXIT, type Terminal } from '../terminal';

interface InspectFlags extends ConfigFlags, ConnectionFlags, FleetFlags {
  readonly output?: string;
}

export async function run(flags: InspectFlags, terminal: Terminal): Promise<number> {
  const loaded = flags.file !== undefined || existsSync(DEFAULT_CONFIG) ? await loadFor(flags) : undefined;
  if (!loaded || !isFleet(loaded)) {
    await save(loaded?.platform, flags, flags.output ?? '-', terminal);
    return EXIT.fine;
  }
  const outcomes = await forEachMember(loaded, flags, terminal, async (member, own) => {
    if (member.snapshot !== undefined) own.err('Not inspected: the fleet gives it a snapshot, not a context\n');
    else
      await save(
        member.platform,
        connectionOf(member, flags),
        snapshotFileOf(member, flags.output ?? 'snapshots'),
        own,
      );
    return undefined;
  });
  return fleetStatus(outcomes);
}

async function save(
  platform: PlatformRoot | undefined,
  connection: ConnectionFlags,
  path: string,
  terminal: Terminal,
): Promise<void> {
  const snapshot = await inspect(platform, liveOptions(connection, terminal));
  for (const [what, why] of Object.entries(snapshot.unread))
    terminal.err(`warning: ${what} could not be read: ${why}\n`);
  const content = formatSnapshot(snapshot);
  if (path === '-') {
    terminal.out(content);
  } else {
    writeAtomically({ path, content });
    terminal.err(`Wrote ${countOf(snapshot.objects.length, 'object')} to ${path}\n`);
  }
}
