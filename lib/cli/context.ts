import type { RunContext } from '../apply/context';
import { BrownfieldError } from '../support/errors';
import type { ConnectionFlags } from './flags';
import type { Terminal } from './terminal';

/** The user was asked, and did not agree. */
export class Cancelled extends BrownfieldError {}

/** @param format For a command that shows what it is about to do. */
export function contextOf<Proposal = never>(
  { kubeconfig, context, requestTimeout, yes }: ConnectionFlags & { readonly yes?: boolean },
  terminal: Terminal,
  format: (proposal: Proposal) => string = String,
): RunContext<Proposal> {
  return {
    connection: { kubeconfig, context, requestTimeoutSeconds: requestTimeout },
    progress: (message) => terminal.err(`${message}\n`),
    show: (proposal) => terminal.out(format(proposal)),
    confirm: (question) => (yes ? Promise.resolve() : confirm(question, terminal)),
  };
}

async function confirm(question: string, terminal: Terminal): Promise<void> {
  const answer = await terminal.ask(`${question} [y/N] `);
  if (answer === undefined)
    throw new BrownfieldError(
      'Cannot ask for confirmation without a terminal, so nothing was changed.',
      'Pass --yes to go ahead.',
    );
  if (!/^y(es)?$/i.test(answer.trim())) throw new Cancelled('Cancelled.', 'Nothing was changed.');
}
