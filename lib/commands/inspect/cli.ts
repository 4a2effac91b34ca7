import { contextOf } from '../../cli/context';
import type { ConnectionFlags } from '../../cli/flags';
import { exitStatusOf } from '../../cli/fleet';
import type { Terminal } from '../../cli/terminal';
import { formatSnapshot } from '../../model/snapshot';
import { inspectFleet, type InspectRequest } from '.';

export async function run(flags: InspectRequest & ConnectionFlags, terminal: Terminal): Promise<number> {
  const outcomes = await inspectFleet(flags, contextOf(flags, terminal));
  for (const { result } of outcomes) if (result) terminal.out(formatSnapshot(result), true);
  return exitStatusOf(outcomes);
}
