// The only code that listens to the process's signals. Commands see an AbortSignal.

import { Interrupted, type RunContext } from '../apply/context';
import { EXIT } from './terminal';

const TO_CONTINUE = 'Changes that were already made are kept. Run the command again to continue.';

type Command<Proposal, Result> = (context: RunContext<Proposal>) => Promise<Result>;

/** Lets a command that writes to a cluster give up its lock, and then ends the process by the signal. */
export function stoppingOnSignals<Proposal, Result>(
  context: RunContext<Proposal>,
  command: Command<Proposal, Result>,
): Promise<Result> {
  return listening(['SIGINT', 'SIGTERM', 'SIGHUP'], context, command, {
    received(signal) {
      // After SIGHUP there may be no terminal to write to.
      if (signal !== 'SIGHUP') context.progress(`Stopping on ${signal}. ${TO_CONTINUE}`);
    },
    // Windows raises SIGHUP when its console closes, and cannot send it.
    stopped: (signal) => process.kill(process.pid, process.platform === 'win32' ? 'SIGTERM' : signal),
  });
}

/** Lets a command that writes its files last remove its temporary ones, and then fails. */
export function failingOnSignals<Result>(context: RunContext, command: Command<never, Result>): Promise<Result> {
  return listening(['SIGINT', 'SIGTERM'], context, command, {
    stopped(_, hasFinished) {
      if (hasFinished) return;
      context.progress('error: Interrupted.\nNothing was written.');
      // Requests that it no longer waits for would keep the process alive.
      process.exit(EXIT.failed);
    },
  });
}

interface Reaction {
  readonly received?: (signal: NodeJS.Signals) => void;
  /** Called once the command has ended after a signal. */
  readonly stopped: (signal: NodeJS.Signals, hasFinished: boolean) => void;
}

async function listening<Proposal, Result>(
  signals: readonly NodeJS.Signals[],
  context: RunContext<Proposal>,
  command: Command<Proposal, Result>,
  { received, stopped }: Reaction,
): Promise<Result> {
  const stopping = new AbortController();
  const onSignal = (signal: NodeJS.Signals): void => {
    if (stopping.signal.aborted) return;
    stopping.abort(new Interrupted(signal, TO_CONTINUE));
    received?.(signal);
  };
  for (const signal of signals) process.on(signal, onSignal);
  let hasFinished = false;
  try {
    const result = await command({ ...context, signal: stopping.signal });
    hasFinished = true;
    return result;
  } finally {
    for (const signal of signals) process.off(signal, onSignal);
    const reason: unknown = stopping.signal.reason;
    if (reason instanceof Interrupted) {
      // Ending the process would cut off what a pipe has not taken yet.
      if (process.stdout.writableLength > 0) await new Promise((resolve) => process.stdout.write('', resolve));
      stopped(reason.signal, hasFinished);
    }
  }
}
