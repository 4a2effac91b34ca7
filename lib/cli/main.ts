import { CommanderError } from 'commander';
import { BrownfieldError, messageOf } from '../errors';
import { createProgram } from './program';
import { EXIT, type Terminal } from './terminal';

/** Runs the command line, and returns its exit status. */
export async function main(args: readonly string[], terminal: Terminal): Promise<number> {
  let status: number = EXIT.fine;
  try {
    await createProgram(terminal, (result) => (status = result)).parseAsync(args, { from: 'user' });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.fine : EXIT.failed;
    terminal.err(`error: ${describeFailure(error)}\n`);
    return EXIT.failed;
  }
}

export function describeFailure(error: unknown): string {
  if (process.env.BROWNFIELD_DEBUG && error instanceof Error) return error.stack ?? error.message;
  if (BrownfieldError.is(error)) return error.message;
  return `${messageOf(error)}\nThis looks like a fault in brownfield. Run again with BROWNFIELD_DEBUG=1, and report what it prints.`;
}
