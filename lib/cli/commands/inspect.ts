import { existsSync } from 'node:fs';
import { formatSnapshot } from '../../cluster/snapshot-file';
import { DEFAULT_CONFIG, loadConfig } from '../../config/load';
import { inspect } from '../../constructs/operations';
import { writeAtomically } from '../../emit/output';
import { countOf } from '../../text';
import type { ConfigFlags, ConnectionFlags } from '../flags';
import { liveOptions } from '../source';
import { EXIT, type Terminal } from '../terminal';

interface InspectFlags extends ConfigFlags, ConnectionFlags {
  readonly output?: string;
}

export async function run(flags: InspectFlags, terminal: Terminal): Promise<number> {
  const project = flags.file !== undefined || existsSync(DEFAULT_CONFIG) ? await loadConfig(flags.file) : undefined;
  const snapshot = await inspect(project?.platform, liveOptions(flags, terminal));
  for (const [what, why] of Object.entries(snapshot.unread))
    terminal.err(`warning: ${what} could not be read: ${why}\n`);
  const content = formatSnapshot(snapshot);
  if (flags.output === undefined || flags.output === '-') {
    terminal.out(content);
  } else {
    writeAtomically({ path: flags.output, content });
    terminal.err(`Wrote ${countOf(snapshot.objects.length, 'object')} to ${flags.output}\n`);
  }
  return EXIT.fine;
}
