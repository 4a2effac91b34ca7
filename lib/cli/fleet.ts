import type { Outcome } from '../commands/fleet';
import type { PlanReport } from '../plan/report';
import type { ClusterPlan } from './format/fleet';
import { EXIT } from './terminal';

export type NamedOutcome<Result> = Outcome<Result> & { readonly name: string };

/** The one cluster of a config without "clusters" is printed with nothing around it. */
export function formatOutcomes<Result>(
  outcomes: readonly Outcome<Result>[],
  formatOne: (result: Result) => string,
  formatFleet: (outcomes: readonly NamedOutcome<Result>[]) => string,
): string {
  const named = outcomes.filter((outcome): outcome is NamedOutcome<Result> => outcome.name !== undefined);
  if (named.length > 0) return formatFleet(named);
  return outcomes.map(({ result }) => (result === undefined ? '' : formatOne(result))).join('');
}

/** A failure on any cluster comes first, and then the first status that a result has. */
export function exitStatusOf<Result>(
  outcomes: readonly Outcome<Result>[],
  statusOf: (result: Result) => number | false = (): false => false,
): number {
  if (outcomes.some(({ error }) => error !== undefined)) return EXIT.failed;
  return outcomes.map(({ result }) => result !== undefined && statusOf(result)).find(Boolean) || EXIT.fine;
}

export function clusterPlansOf(outcomes: readonly NamedOutcome<PlanReport>[]): ClusterPlan[] {
  return outcomes.map(({ name, labels, result: plan, error }) =>
    plan
      ? { name, labels, status: plan.blocked ? 'blocked' : 'fine', plan }
      : { name, labels, status: 'failed', error },
  );
}
