import type { RunContext } from '../apply/context';
import type { RunSettings } from '../apply/run';
import { loadFleet } from '../config/load';
import type { PlatformRoot } from '../constructs/platform-root';
import { chooseClusters, chooseDestination, fittedTo, type FleetRequest } from './fleet';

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
  const { cluster, ...fitted } = chooseDestination(await loadFleet(request.file), request, settings, context);
  return { platform: cluster.platform, ...fitted };
}

/** The same for each chosen cluster, in the config's order. */
export async function loadDestinations<Proposal>(
  request: FleetRequest,
  settings: RunSettings,
  context: RunContext<Proposal>,
): Promise<Destination<Proposal>[]> {
  return chooseClusters(await loadFleet(request.file), request, context).map((member) => {
    const { cluster, ...fitted } = fittedTo(member, settings, context);
    return { platform: cluster.platform, ...fitted };
  });
}
