import { Interrupted, type RunContext } from '../apply/context';
import { RUN_AGAIN } from '../apply/write/writer';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Lets a command that writes give up its lock before a signal ends the process. */
export async function stoppingOnSignals<Proposal, Result>(
  context: RunContext<Proposal>,
  command: (context: RunContext<Proposal>) => Promise<Result>,
): Promise<Result> {
  const stopping = new AbortController();
  let received: NodeJS.Signals | undefined;
  const onSignal = (signal: NodeJS.Signals): void => {
    if (received) return;
    received = signal;
    stopping.abort(new Interrupted(signal, RUN_AGAIN));
    // After SIGHUP there may be no terminal to write to.
    if (signal !== 'SIGHUP') context.progress(`Stopping on ${signal}. ${RUN_AGAIN}`);
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    return await command({ ...context, signal: stopping.signal });
  } finally {
    for (const signal of SIGNALS) process.off(signal, onSignal);
    // Windows raises SIGHUP when its console closes, and cannot send it.
    if (received) process.kill(process.pid, process.platform === 'win32' ? 'SIGTERM' : received);
  }
}
