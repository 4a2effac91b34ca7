import { contextOf } from '../../cli/context';
import { stoppingOnSignals } from '../../cli/signals';
import { EXIT, type Terminal } from '../../cli/terminal';
import type { WritingFlags } from '../../cli/writing';
import { restore, type RestoreRequest } from '.';
import { formatOutcome, formatRestoring } from './format';
import type { RestoreReport } from './report';

interface RestoreFlags extends Omit<WritingFlags, 'target'>, Omit<RestoreRequest, 'objects'> {}

export async function run(flags: RestoreFlags, terminal: Terminal, objects: readonly string[]): Promise<number> {
  const format = (report: RestoreReport): string =>
    formatRestoring(report, { colour: terminal.hasColour(), verbose: flags.verbose });
  const result = await stoppingOnSignals(contextOf(flags, terminal, format), (context) =>
    restore({ ...flags, objects }, { history: flags.history }, context),
  );
  if (result.report.blocked) return EXIT.blocked;
  if (result.report.hasChanges) terminal.out(formatOutcome(result));
  return EXIT.fine;
}
