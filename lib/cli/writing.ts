import type { RunSettings } from '../apply/run';
import type { FleetRequest } from '../commands/fleet';
import type { OutputTarget } from '../model/declaration';
import type { DeletionOptions } from '../model/plan';
import type { ConnectionFlags } from './flags';

/** The flags of the commands that write to a cluster. */
export interface WritingFlags extends FleetRequest, ConnectionFlags, DeletionOptions {
  readonly target: OutputTarget;
  readonly addon?: readonly string[];
  readonly output?: string;
  readonly yes?: boolean;
  readonly wait?: boolean;
  readonly timeout?: number;
  readonly history?: boolean;
  readonly verbose?: boolean;
  readonly evenIfDelivered?: boolean;
}

export function settingsOf(flags: WritingFlags): RunSettings {
  const { target, output: outdir, addon: addons, wait, timeout: timeoutSeconds, evenIfInUse, allowMassDelete } = flags;
  const { history, evenIfDelivered } = flags;
  return { target, outdir, addons, wait, timeoutSeconds, evenIfInUse, allowMassDelete, history, evenIfDelivered };
}
