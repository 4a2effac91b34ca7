import { contextOf } from '../../cli/context';
import type { ConnectionFlags, JsonFlag } from '../../cli/flags';
import { exitStatusOf, formatOutcomes, type NamedOutcome } from '../../cli/fleet';
import { formatJson } from '../../cli/format/json';
import { painter } from '../../cli/format/text';
import type { Terminal } from '../../cli/terminal';
import type { PlatformRequest } from '../with-history';
import { fleetHistory } from '.';
import { formatHistory } from './format';
import { HISTORY_VERSION, type HistoryReport } from './report';

export async function run(flags: PlatformRequest & ConnectionFlags & JsonFlag, terminal: Terminal): Promise<number> {
  const outcomes = await fleetHistory(flags, contextOf(flags, terminal));
  const colour = terminal.hasColour();
  const section = ({ name, result }: NamedOutcome<HistoryReport>): string =>
    `${painter(colour)('bold', `=== ${name}`)}\n\n${result ? formatHistory(result, colour) : 'Its history could not be read.\n'}`;
  terminal.out(
    formatOutcomes(
      outcomes,
      (report) => (flags.json ? formatJson(report) : formatHistory(report, colour)),
      (named) =>
        flags.json
          ? formatJson({
              version: HISTORY_VERSION,
              clusters: named.map(({ result, ...cluster }) => ({ ...cluster, ...result, version: undefined })),
            })
          : named.map(section).join('\n'),
    ),
  );
  return exitStatusOf(outcomes);
}
