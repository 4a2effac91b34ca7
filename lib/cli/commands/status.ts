import pMap from 'p-map';
import { Api } from '../../cluster/client/api';
import { describeTarget } from '../../cluster/client/kubeconfig';
import type { FleetCluster } from '../../config/inventory-locations';
import { statusOf } from '../../status';
import type { WantedPlatform } from '../../status/find-inventory';
import { STATUS_VERSION, type StatusReport } from '../../status/report';
import { BrownfieldError } from '../../support/errors';
import { liveOptions } from '../connection';
import { describeFailure } from '../failure';
import type { ConfigFlags, ConnectionFlags, FleetFlags } from '../flags';
import { checkFleetFlags, chosenMembers, connectionOf, DEFAULT_CONCURRENCY } from '../fleet-flags';
import { type ClusterStatus, formatFleetStatus, formatStatus } from '../format/status';
import { EXIT, type Terminal } from '../terminal';

interface StatusFlags extends ConfigFlags, ConnectionFlags, FleetFlags {
  readonly platform?: string;
  readonly json?: boolean;
}

export async function run(flags: StatusFlags, terminal: Terminal): Promise<number> {
  const { platform, members } =
    flags.platform === undefined
      ? await (await import('../../config/inventory-locations.js')).readInventoryLocations(flags.file)
      : { platform: { name: flags.platform }, members: undefined };
  checkFleetFlags(members, flags);
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

  if (!members) {
    const report = await read(platform, flags, terminal);
    terminal.out(flags.json ? json(report) : formatStatus(report, terminal.hasColour()));
    return report.ready ? EXIT.fine : EXIT.notReady;
  }
  const clusters = await pMap(
    chosenMembers({ members }, flags),
    (member) => readMember(platform, member, flags, terminal),
    { concurrency: flags.concurrency ?? DEFAULT_CONCURRENCY },
  );
  const ready = clusters.every(({ status }) => status === 'ready');
  terminal.out(
    flags.json ? json({ version: STATUS_VERSION, ready, clusters }) : formatFleetStatus(clusters, terminal.hasColour()),
  );
  if (clusters.some(({ status }) => status === 'error')) return EXIT.failed;
  return ready ? EXIT.fine : EXIT.notReady;
}

async function read(platform: WantedPlatform, flags: ConnectionFlags, terminal: Terminal): Promise<StatusReport> {
  const api = await Api.connect(liveOptions(flags, terminal), 'read');
  try {
    terminal.err(`Reading ${describeTarget(api.target)}\n`);
    return await statusOf(api, platform);
  } finally {
    api.close();
  }
}

/** One that fails does not stop the rest. */
async function readMember(
  wanted: WantedPlatform,
  member: FleetCluster,
  flags: ConnectionFlags,
  terminal: Terminal,
): Promise<ClusterStatus> {
  const { name, labels, snapshot } = member;
  try {
    if (snapshot !== undefined) {
      throw new BrownfieldError(
        'status needs a cluster to reach, and the fleet gives this one a snapshot.',
        'Give it a "context", or leave it out with --only.',
      );
    }
    const own: Terminal = { ...terminal, err: (text) => terminal.err(`${name}: ${text}`) };
    const { platform, context, ready, addons } = await read(
      { ...wanted, fleetEntry: member.entry },
      connectionOf(member, flags, own),
      own,
    );
    return { name, labels, status: ready ? 'ready' : 'not ready', platform, context, ready, addons };
  } catch (cause) {
    const error = describeFailure(cause);
    terminal.err(`error: ${name}: ${error}\n`);
    return { name, labels, status: 'error', error };
  }
}
