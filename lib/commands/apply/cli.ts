import { contextOf } from '../../cli/context';
import type { JsonFlag } from '../../cli/flags';
import { formatPlan } from '../../cli/format/text';
import { stoppingOnSignals } from '../../cli/signals';
import { EXIT, type Terminal } from '../../cli/terminal';
import { settingsOf, type WritingFlags } from '../../cli/writing';
import type { PlanReport } from '../../plan/report';
import type { FailOn } from '../../render/warnings';
import { loadDestination } from '../destination';
import { JsonResult } from './format';
import { apply, type ApplySettings } from '.';

interface ApplyFlags extends WritingFlags, JsonFlag, FailOn, Pick<ApplySettings, 'expect' | 'rollbackOnFailure'> {}

export async function run(flags: ApplyFlags, terminal: Terminal): Promise<number> {
  const json = flags.json ? new JsonResult(terminal, flags) : undefined;
  const fail = (error: unknown): never => {
    json?.printFailure(error);
    throw error;
  };
  const format = (plan: PlanReport): string =>
    formatPlan(plan, { colour: terminal.hasColour(), verbose: flags.verbose });
  const { platform, settings, context } = await loadDestination(
    flags,
    settingsOf(flags),
    contextOf(flags, terminal, format),
  ).catch(fail);
  // The result is printed in here, because a signal ends the process right after.
  return stoppingOnSignals(json?.watch(context, platform.name) ?? context, async (own) => {
    const { failOn, expect, rollbackOnFailure, json: forReview } = flags;
    const chosen = { ...settings, failOn, expect, rollbackOnFailure, forReview };
    const { blocked } = await apply(platform, chosen, own).catch(fail);
    if (json) json.print(blocked);
    else if (!blocked) terminal.out('Applied.\n');
    return blocked ? EXIT.blocked : EXIT.fine;
  });
}
