import type { RunContext } from '../../apply/context';
import { readExpected } from '../../apply/review/file';
import type { PlanReport } from '../../plan/report';
import { throwTogether } from '../../support/errors';
import type { Destination } from '../destination';
import { apply, type ApplySettings, checkBeforeApplying } from '.';

export interface FleetDestination extends Destination<PlanReport> {
  readonly settings: ApplySettings;
}

/** What came of one cluster. One that the roll-out did not reach has neither a report nor an error. */
export interface Turn {
  readonly name: string;
  readonly report?: PlanReport;
  readonly error?: unknown;
}

/**
 * Applies to each cluster in turn. `apply` returns once its cluster is ready, so the next starts only then. The first
 * that fails or is blocked ends it.
 */
export async function rollOut(
  destinations: readonly FleetDestination[],
  onStart: (name: string) => void,
  signal?: RunContext['signal'],
): Promise<Turn[]> {
  throwTogether(destinations.flatMap(faultsKnownBeforehand));
  const turns: Turn[] = [];
  for (const { platform, settings, context } of destinations) {
    const name = platform.fleetEntry?.name ?? platform.name;
    const last = turns.at(-1);
    if (signal?.aborted || (last && last.report?.blocked !== false)) {
      turns.push({ name });
      continue;
    }
    onStart(name);
    const outcome = await apply(platform, settings, { ...context, signal }).then(
      (report) => ({ report }),
      (error: unknown) => ({ error }),
    );
    turns.push({ name, ...outcome });
  }
  return turns;
}

/** A missing secret or plan for the last cluster must not show only after the first has changed. */
function faultsKnownBeforehand({ platform, settings }: FleetDestination): unknown[] {
  try {
    checkBeforeApplying(platform, settings);
    if (settings.expect !== undefined) readExpected(settings.expect, platform.fleetEntry?.name);
    return [];
  } catch (error) {
    return [error];
  }
}
