import { contextOf } from '../../cli/context';
import { formatPlan } from '../../cli/format/text';
import { stoppingOnSignals } from '../../cli/signals';
import { EXIT, type Terminal } from '../../cli/terminal';
import { settingsOf, type WritingFlags } from '../../cli/writing';
import type { PlanReport } from '../../plan/report';
import { loadDestination } from '../destination';
import { apply } from '.';

export async function run(flags: WritingFlags, terminal: Terminal): Promise<number> {
  const format = (plan: PlanReport): string =>
    formatPlan(plan, { colour: terminal.hasColour(), verbose: flags.verbose });
  const { platform, settings, context } = await loadDestination(
    flags,
    settingsOf(flags),
    contextOf(flags, terminal, format),
  );
  const { blocked } = await stoppingOnSignals(context, (own) => apply(platform, settings, own));
  if (blocked) return EXIT.blocked;
  terminal.out('Applied.\n');
  return EXIT.fine;
}
