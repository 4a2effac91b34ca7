import type { ConnectOptions } from '../cluster/client/api';
import { BrownfieldError } from '../support/errors';

/** What a command needs from whoever runs it: the way to the cluster, and someone to tell and to ask. */
export interface RunContext<Proposal = never> {
  readonly connection: Omit<ConnectOptions, 'onProgress'>;
  /** Stops the command. One that writes lets the writes under way end, gives up its lock, and throws the reason. */
  readonly signal?: AbortSignal;
  readonly progress: (message: string) => void;
  /** Given what the command is about to do, before its first write. */
  readonly show: (proposal: Proposal) => void;
  /** Throws to change nothing. */
  readonly confirm: (question: string) => Promise<void>;
}

export function connectOptions({ connection, progress }: Pick<RunContext, 'connection' | 'progress'>): ConnectOptions {
  return { ...connection, onProgress: progress };
}

/** The reason with which the command line aborts a context's signal. */
export class Interrupted extends BrownfieldError {
  readonly signal: NodeJS.Signals;

  constructor(signal: NodeJS.Signals, remedy: string) {
    super(`Stopped by ${signal}.`, remedy);
    this.signal = signal;
  }
}
