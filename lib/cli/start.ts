import { describeFailure } from '../commands/failure';
import { codeOf, messageOf } from '../support/errors';
import { main } from './main';
import type { Prepare } from './program';
import { withStatusLine } from './status-line';
import { EXIT, processTerminal, redacting } from './terminal';

/** These only report, so a reader such as "head" may stop early. */
const REPORTS = /^(?:plan|doctor|addons|status|help|-h|--version|-V|)$/;

const args = process.argv.slice(2);
let lost: string | undefined;

const device = processTerminal((stream, error) => {
  const isClosed = codeOf(error) === 'EPIPE';
  if (isClosed && (REPORTS.test(args[0] ?? '') || args.includes('--help'))) return;
  lost ??= `Cannot write to ${stream}: ${isClosed ? 'its reader closed the pipe' : messageOf(error)}.`;
});

const isWatched = process.stderr.isTTY && process.env.TERM !== 'dumb';
// A terminal that does not know its size has 0 columns.
const terminal = isWatched ? withStatusLine(device, () => process.stderr.columns || 80) : device;

process.on('exit', () => {
  if (lost === undefined) return;
  const remedy =
    'The command went on without it, so what it printed is incomplete. Check the reader or the free space.';
  terminal.err(`error: ${lost}\n${remedy}\n`);
  process.exitCode = EXIT.failed;
});

// Node would print the error whole, with any secret in it.
process.on('uncaughtException', (error) => {
  redacting(terminal).err(`error: ${describeFailure(error)}\n`);
  process.exit(EXIT.failed);
});

const prepare: Prepare = async (flags, access) => {
  if (['cluster', 'assumeEmpty', 'portable', 'only', 'serverDryRun'].some((name) => name in flags)) return undefined;
  const stop = (await import('../cluster/client/kubectl.js')).startKubectlAhead(flags, access);
  // Later, Node would have to compile it: see tuneForShortRuns.
  await import('node:http');
  return stop;
};

void main(args, terminal, prepare).then((status) => (process.exitCode = status));
