import type { StringMap } from '../../kubernetes/objects/object';
import type { PlanReport } from '../../plan/report';
import { unique } from '../../support/collections';
import { countOf } from '../../support/text';
import { escapeHappening, escapeMarkdown, formatMarkdown, markdownTable } from './markdown';
import { happeningsOf } from './rows';
import { alignColumns } from './table';
import { type FormatOptions, formatPlan, painter } from './text';

/** What came of one cluster, as `plan --json` prints it for a fleet. */
export interface ClusterPlan {
  readonly name: string;
  readonly labels: StringMap;
  readonly status: 'fine' | 'blocked' | 'failed';
  readonly plan?: PlanReport;
  readonly error?: string;
}

function changesOf(plan: PlanReport | undefined): string {
  if (!plan?.hasChanges) return 'no changes';
  const restarts = plan.objects.filter(({ rollout }) => rollout?.restarts).length;
  return restarts > 0 ? `changes, ${countOf(restarts, 'restart')}` : 'changes';
}

/** Clusters down, addons across. */
function tableOf(outcomes: readonly ClusterPlan[]): string[][] {
  const happenings = outcomes.map(({ plan }) => plan && happeningsOf(plan));
  const addons = unique(happenings.flatMap((ofCluster) => [...(ofCluster?.keys() ?? [])]));
  const rows = outcomes.map(({ name, status, plan }, index) => [
    name,
    status === 'fine' ? changesOf(plan) : status,
    ...addons.map((addon) => (plan ? (happenings[index]?.get(addon) ?? '-') : '?')),
  ]);
  return [['cluster', 'status', ...addons], ...rows];
}

export function formatFleet(outcomes: readonly ClusterPlan[], options: FormatOptions): string {
  const paint = painter(options.colour ?? false);
  const plans = outcomes.flatMap(({ name, plan }) =>
    plan ? `${paint('bold', `=== ${name}`)}\n\n${formatPlan(plan, options)}\n` : [],
  );
  return `${plans.join('')}${alignColumns(tableOf(outcomes)).join('\n')}\n`;
}

export function formatFleetAsMarkdown(outcomes: readonly ClusterPlan[], options: FormatOptions): string {
  const details = outcomes.map(({ name, status, plan, error = '' }) => {
    const body = plan ? formatMarkdown(plan, options) : `${escapeMarkdown(error)}\n`;
    return `<details${status === 'fine' ? '' : ' open'}><summary>${name}</summary>\n\n${body}\n</details>\n\n`;
  });
  return `${details.join('')}${markdownTable(tableOf(outcomes).map((row) => row.map(escapeHappening)))}\n`;
}
