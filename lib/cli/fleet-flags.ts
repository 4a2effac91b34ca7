import type { FleetCluster } from '../config/inventory-locations';
import { BrownfieldError } from '../support/errors';
import { listOf, suggest } from '../support/text';
import type { ConnectionFlags, FleetFlags } from './flags';
import type { Terminal } from './terminal';

export const DEFAULT_CONCURRENCY = 8;

/** Refuses flags that would have no effect on a fleet with these members, or on a config that is no fleet. */
export function checkFleetFlags(
  members: readonly FleetCluster[] | undefined,
  flags: ConnectionFlags & FleetFlags,
): void {
  if (members && flags.context !== undefined) {
    throw new BrownfieldError(
      "A fleet names each cluster's context itself.",
      'Choose clusters with --only instead of --context.',
    );
  }
  if (!members && flags.only)
    throw new BrownfieldError(
      '--only chooses among the clusters of a fleet, and this config has none.',
      'Leave it out.',
    );
  if (!members || flags.kubeconfig === undefined) return;
  const chosen = chosenMembers({ members }, flags);
  const withOwn = chosen.filter(({ kubeconfig }) => kubeconfig !== undefined).map(({ name }) => name);
  if (withOwn.length > 0)
    throw new BrownfieldError(
      `--kubeconfig cannot be used, because the fleet names a kubeconfig itself for ${listOf(withOwn, 5)}.`,
      'Leave the flag out, choose other clusters with --only, or remove "kubeconfig" from those entries.',
    );
  if (chosen.every(({ snapshot }) => snapshot !== undefined))
    throw new BrownfieldError(
      '--kubeconfig cannot be used, because the fleet gives each of these clusters a snapshot.',
      'Leave the flag out, or give the entries a "context".',
    );
}

export function chosenMembers<Member extends FleetCluster>(
  { members }: { readonly members: readonly Member[] },
  { only }: FleetFlags,
): readonly Member[] {
  const names = members.map(({ name }) => name);
  const unknown = only?.find((name) => !names.includes(name));
  if (unknown !== undefined) throw new BrownfieldError(`The fleet has no cluster ${unknown}.`, suggest(unknown, names));
  return members.filter(({ name }) => only?.includes(name) ?? true);
}

export function connectionOf(
  { context, kubeconfig }: FleetCluster,
  flags: ConnectionFlags,
  terminal: Terminal,
): ConnectionFlags {
  // Most shells have it set for other work, so it is no reason to refuse.
  if (kubeconfig !== undefined && process.env.KUBECONFIG)
    terminal.err(`Using the fleet's kubeconfig ${kubeconfig}, and not KUBECONFIG\n`);
  return { requestTimeout: flags.requestTimeout, kubeconfig: kubeconfig ?? flags.kubeconfig, context };
}
