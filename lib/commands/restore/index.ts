import type { RunContext } from '../../apply/context';
import type { RunSettings } from '../../apply/run';
import { carryOut } from '../carry-out';
import { type PlatformRequest, withHistory } from '../with-history';
import { planRestore, type Wanted } from './plan';
import type { RestoreReport } from './report';

export interface RestoreRequest extends PlatformRequest, Wanted {}

export interface RestoreResult {
  /** A blocked plan was not carried out. */
  readonly report: RestoreReport;
  /** The one that this run stored. */
  readonly revision?: number;
}

/** Shows how objects would be put back as a revision stored them, asks, and writes them. */
export function restore(
  request: RestoreRequest,
  settings: RunSettings,
  context: RunContext<RestoreReport>,
): Promise<RestoreResult> {
  return withHistory('restore', request, settings, context, async (history, run) => {
    const { report, executable } = await planRestore(request, history, run);
    context.show(report);
    if (report.blocked || !report.hasChanges) return { report };
    await context.confirm(`Restore this in context ${run.api.target.context}?`);
    await carryOut(executable, run);
    return { report, revision: run.recorder.revision };
  });
}
