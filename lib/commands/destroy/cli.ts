import { contextOf } from '../../cli/context';
import { formatPlan } from '../../cli/format/text';
import { stoppingOnSignals } from '../../cli/signals';
import { EXIT, type Terminal } from '../../cli/terminal';
import { settingsOf, type WritingFlags } from '../../cli/writing';
import type { PlanReport } from '../../plan/report';
import { loadDestination } from '../destination';
import { destroy } from '.';
import { formatDestruction } from './format';

export async function run(flags: WritingFlags, terminal: Terminal): Promise<number> {
  const format = (plan: PlanReport): string =>
    formatPlan(plan, { colour: terminal.hasColour(), verbose: flags.verbose });
  const { platform, settings, context } = await loadDestination(
    flags,
    settingsOf(flags),
    contextOf(flags, terminal, format),
  );
  const result = await stoppingOnSignals(context, (own) => destroy(platform, settings, own));
  if (result.outcome === 'blocked') return EXIT.blocked;
  if (result.outcome === 'no-inventory')
    terminal.out(
      `Platform ${platform.name} has no inventory in context ${result.context}, so there is nothing to destroy.\n`,
    );
  else terminal.out(formatDestruction(result.left, result.history));
  return EXIT.fine;
}
