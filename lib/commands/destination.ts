import type { RunContext } from '../apply/context';
import type { RunSettings } from '../apply/run';
import { loadFleet } from '../config/load';
import type { PlatformRoot } from '../constructs/platform-root';
import { DEFAULT_OUTPUT } from '../model/default-output';
import { BrownfieldError } from '../support/errors';
import { chooseClusters, type FleetRequest, pathFor, reaching } from './fleet';

/** What a command that writes is called with. */
export interface Destination<Proposal> {
  readonly platform: PlatformRoot;
  readonly settings: RunSettings;
  readonly context: RunContext<Proposal>;
}

/** Loads a config, and fits the settings and the context to the one cluster that is to be changed. */
export async function loadDestination<Proposal>(
  request: FleetRequest,
  settings: RunSettings,
  context: RunContext<Proposal>,
): Promise<Destination<Proposal>> {
  const [member, ...others] = chooseClusters(await loadFleet(request.file), request, context);
  if (!member || others.length > 0 || (member.entry && !request.only)) {
    throw new BrownfieldError(
      'This command changes one cluster at a time.',
      'Name it with --only. For a whole fleet, synthesize for Flux or Argo CD.',
    );
  }
  const { platform, entry, snapshot, terraform } = member;
  if (entry && snapshot !== undefined)
    throw new BrownfieldError(
      `The fleet gives ${entry.name} a snapshot, not a cluster to reach.`,
      'Give it a "context".',
    );
  const outdir = pathFor(member, settings.outdir ?? DEFAULT_OUTPUT[settings.target ?? 'yaml']);
  return { platform, settings: { ...settings, outdir, terraform }, context: reaching(member, context) };
}
