import { contextOf } from '../../cli/context';
import type { JsonFlag } from '../../cli/flags';
import { formatPlan } from '../../cli/format/text';
import { stoppingOnSignals } from '../../cli/signals';
import { EXIT, type Terminal } from '../../cli/terminal';
import { settingsOf, type WritingFlags } from '../../cli/writing';
import type { PlanReport } from '../../plan/report';
import { BrownfieldError } from '../../support/errors';
import { JsonResult } from '../apply/format';
import { rollback, type RollbackRequest } from '.';

interface RollbackFlags extends WritingFlags, JsonFlag, RollbackRequest {}

export async function run(flags: RollbackFlags, terminal: Terminal, [typed]: readonly string[]): Promise<number> {
  const json = flags.json ? new JsonResult(terminal, flags) : undefined;
  const format = (plan: PlanReport): string =>
    formatPlan(plan, { colour: terminal.hasColour(), verbose: flags.verbose });
  const context = contextOf(flags, terminal, format);
  // The result is printed in here, because a signal ends the process right after.
  return stoppingOnSignals(json?.watch(context, flags.platform) ?? context, async (own) => {
    try {
      const { report, to, target, hasActed } = await rollback(
        { ...flags, revision: numberIn(typed) },
        settingsOf(flags),
        own,
      );
      if (json) json.print(report.blocked, to);
      else if (!report.blocked) terminal.out(hasActed ? rolledBack(target) : `Already as in ${target}.\n`);
      return report.blocked ? EXIT.blocked : EXIT.fine;
    } catch (error) {
      json?.printFailure(error);
      throw error;
    }
  });
}

function rolledBack(target: string): string {
  return `Rolled back to ${target}.\nRevert or correct the config too: the next apply undoes this.\n`;
}

function numberIn(typed: string | undefined): number | undefined {
  if (typed === undefined) return undefined;
  if (/^\d{1,9}$/.test(typed)) return Number(typed);
  throw new BrownfieldError(
    `"${typed}" is not the number of a revision.`,
    '"brownfield history" lists them. Name a platform with --platform, and an addon with --addon.',
  );
}
