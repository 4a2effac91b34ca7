import { contextOf } from '../../cli/context';
import type { ConnectionFlags, JsonFlag } from '../../cli/flags';
import { exitStatusOf, formatOutcomes, type NamedOutcome } from '../../cli/fleet';
import { formatJson } from '../../cli/format/json';
import { EXIT, type Terminal } from '../../cli/terminal';
import { STATUS_VERSION, type StatusReport } from '../../status/report';
import { fleetStatus, type StatusRequest } from '.';
import { type ClusterStatus, formatFleetStatus, formatStatus } from './format';

export async function run(flags: StatusRequest & ConnectionFlags & JsonFlag, terminal: Terminal): Promise<number> {
  const outcomes = await fleetStatus(flags, contextOf(flags, terminal));
  const ready = outcomes.every(({ result }) => result?.ready);
  const colour = terminal.hasColour();
  terminal.out(
    formatOutcomes(
      outcomes,
      (report) => (flags.json ? formatJson(report) : formatStatus(report, colour)),
      (named) => {
        const clusters = named.map(clusterStatusOf);
        return flags.json
          ? formatJson({ version: STATUS_VERSION, ready, clusters })
          : formatFleetStatus(clusters, colour);
      },
    ),
  );
  return exitStatusOf(outcomes, (report) => !report.ready && EXIT.notReady);
}

function clusterStatusOf({ name, labels, result, error }: NamedOutcome<StatusReport>): ClusterStatus {
  if (!result) return { name, labels, status: 'error', error };
  const { platform, context, ready, addons, rollback } = result;
  return { name, labels, status: ready ? 'ready' : 'not ready', platform, context, ready, addons, rollback };
}
