import { CommanderError } from 'commander';
import { describeFailure } from '../commands/failure';
import { createProgram, type Prepare } from './program';
import { EXIT, redacting, type Terminal } from './terminal';

/** Runs the command line, and returns its exit status. */
export async function main(args: readonly string[], device: Terminal, prepare?: Prepare): Promise<number> {
  const terminal = redacting(device);
  let status: number = EXIT.fine;
  try {
    await createProgram(terminal, (result) => (status = result), prepare).parseAsync(args, { from: 'user' });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.fine : EXIT.failed;
    terminal.err(`error: ${describeFailure(error)}\n`);
    return EXIT.failed;
  }
}
