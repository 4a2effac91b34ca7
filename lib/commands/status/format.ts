import { alignColumns } from '../../cli/format/table';
import { painter } from '../../cli/format/text';
import type { StringMap } from '../../kubernetes/objects/object';
import { describeRollback } from '../../plan/inventory/rollback';
import type { AddonStatus, NodeStatus, ObjectStatus, StatusReport } from '../../status/report';
import { unique } from '../../support/collections';
import { countOf, listOf, printable } from '../../support/text';

/** One cluster, as `status --json` prints it for a fleet. */
export interface ClusterStatus extends Partial<Omit<StatusReport, 'version'>> {
  readonly name: string;
  readonly labels: StringMap;
  /** `error`: its status could not be read. */
  readonly status: 'ready' | 'not ready' | 'error';
  readonly error?: string;
}

type Report = Omit<StatusReport, 'version'>;

export function formatStatus({ platform, context, ready, addons, rollback }: Report, colour: boolean): string {
  const paint = painter(colour);
  const rows = addons.map((addon) => [addon.name, addon.state, versionOf(addon), healthOf(addon)].map(printable));
  const troubled = addons.filter(({ notReady }) => notReady.length > 0);
  const notes = addons.flatMap(({ name, notReady, scaledToZero }) => {
    const lines = [
      ...notReady.flatMap(linesOn),
      ...scaledToZero.map((one) => `${one}: scaled to zero, which counts as ready`),
    ];
    return lines.length > 0 ? [paint('bold', name), ...lines.map((line) => `  ${printable(line)}`)].join('\n') : [];
  });
  const subject = `Platform ${platform} in context ${context}`;
  if (addons.length === 0)
    return `${paint('red', `${subject} is not ready: it has no addons. It was destroyed, or none was applied.`)}\n`;
  const verdict = ready
    ? paint('green', `${subject} is ready.`)
    : paint(
        'red',
        `${subject} is not ready: see ${listOf(
          troubled.map(({ name }) => name),
          5,
        )} above.`,
      );
  const table = alignColumns([['addon', 'state', 'version', 'health'], ...rows]).join('\n');
  const inForce = rollback ? [paint('yellow', describeRollback(rollback, platform))] : [];
  return `${[table, ...notes, ...inForce, verdict].join('\n\n')}\n`;
}

function versionOf({ version, chart }: AddonStatus): string {
  if (chart === undefined) return version ?? '-';
  return version === undefined ? `chart ${chart}` : `${version} (chart ${chart})`;
}

function healthOf({ health, objects, reusedObjects, notReady, scaledToZero }: AddonStatus): string {
  if (objects === 0) return 'nothing in the cluster to check';
  if (health === 'ready')
    return scaledToZero.length > 0 ? `ready, with ${countOf(scaledToZero.length, 'workload')} scaled to zero` : health;
  // Counted apart, as a plan does.
  const checked = [
    ...(objects > reusedObjects ? [`${objects - reusedObjects} managed`] : []),
    ...(reusedObjects > 0 ? [`${reusedObjects} reused`] : []),
  ];
  return `${health}: ${countOf(notReady.length, 'object')} not ready, of ${listOf(checked)}`;
}

function linesOn({ object, reused, message, details, nodes }: ObjectStatus): string[] {
  // One pod is explained at length, and may be the cause on a node too.
  const rest = details.filter((line) => !nodes.some(({ cause }) => cause === line));
  return [
    `${object}${reused ? ' (reused)' : ''}: ${message}`,
    ...[...nodes.flatMap(linesOnNode), ...rest].map((line) => `  ${line}`),
  ];
}

function linesOnNode({ name, cause, needs }: NodeStatus): string[] {
  return needs ? [`Node ${name} is not set up. It needs ${listOf(needs)}.`, `  ${cause}`] : [`Node ${name}: ${cause}`];
}

/** Each cluster in full, and then clusters down, addons across. */
export function formatFleetStatus(clusters: readonly ClusterStatus[], colour: boolean): string {
  const reports = clusters.flatMap(({ name, ...report }) =>
    report.addons ? `${painter(colour)('bold', `=== ${name}`)}\n\n${formatStatus(report as Report, colour)}\n` : [],
  );
  const names = unique(clusters.flatMap(({ addons = [] }) => addons.map(({ name }) => name)));
  const rows = clusters.map(({ name, status, addons }) => [
    name,
    status,
    ...names.map((addon) => (addons ? (addons.find((one) => one.name === addon)?.health ?? '-') : '?')),
  ]);
  return `${reports.join('')}${printable(alignColumns([['cluster', 'status', ...names], ...rows]).join('\n'))}\n`;
}
