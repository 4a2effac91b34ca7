import type { LockedRun, RunSettings } from '../../apply/run';
import { identityOf, type PlatformRoot } from '../../constructs/platform-root';
import { BrownfieldError } from '../../support/errors';
import { failureOf } from '../failure';

/** A run that failed, and was undone. Its fault is the run's own. */
export class RolledBackError extends BrownfieldError {
  readonly to: number;

  constructor(fault: string, remedy: string, to: number) {
    super(fault, remedy);
    this.to = to;
  }
}

export function requireHistory(platform: PlatformRoot, { history }: RunSettings): void {
  if (history !== false && platform.settings.history?.keep !== 0) return;
  throw new BrownfieldError(
    '--rollback-on-failure needs a revision to go back by, and this run would store none.',
    history === false ? 'Leave out --no-history.' : 'Set "history: { keep: 1 }" or more in the config.',
  );
}

/** The error of a run that has written something also says how to undo that. A first installation has no way back. */
export function withWayBack(cause: unknown, { recorder: { revision = 0 }, lock }: LockedRun): unknown {
  const isPlainFailure = BrownfieldError.is(cause) && cause.constructor === BrownfieldError;
  if (revision <= 1 || lock.signal.aborted || !isPlainFailure) return cause;
  const remedy = `${cause.remedy}\nTo undo this run instead, use "brownfield rollback".`;
  return new BrownfieldError(cause.eachFault, remedy, { place: cause.place, cause: cause.cause });
}

/** Undoes a run that has failed, and throws its first cause together with what came of that. */
export async function rollBackAfter(cause: unknown, platform: PlatformRoot, run: LockedRun): Promise<never> {
  // It has written nothing, or may write no more.
  if (run.recorder.revision === undefined || run.lock.signal.aborted) throw cause;
  const { message } = failureOf(cause);
  run.progress(`The run failed, and is being rolled back: ${message.split('\n')[0] ?? ''}`);
  const { rollBackFailedRun } = await import('../rollback/index.js');
  const { to, target } = await rollBackFailedRun(identityOf(platform), run).catch((second: unknown) => {
    const failure = failureOf(second);
    throw new BrownfieldError(
      [message, `The rollback failed too: ${failure.message}`],
      'Changes that were already made are kept. To go on with the rollback, fix that error and run: brownfield rollback',
    );
  });
  throw new RolledBackError(message, `Rolled back to ${target}. Fix the error above, and apply again.`, to);
}
