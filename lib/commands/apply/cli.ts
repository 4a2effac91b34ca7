import { contextOf } from '../../cli/context';
import type { JsonFlag } from '../../cli/flags';
import { formatJson } from '../../cli/format/json';
import { formatPlan } from '../../cli/format/text';
import { stoppingOnSignals } from '../../cli/signals';
import { EXIT, type Terminal } from '../../cli/terminal';
import { settingsOf, type WritingFlags } from '../../cli/writing';
import type { PlanReport } from '../../plan/report';
import type { FailOn } from '../../render/warnings';
import { loadDestinations } from '../destination';
import { describeFailure } from '../failure';
import { formatRollOut, JsonResult, rollOutAsJson } from './format';
import { apply, type ApplySettings } from '.';
import { type FleetDestination, rollOut } from './roll-out';

interface ApplyFlags extends WritingFlags, JsonFlag, FailOn, Pick<ApplySettings, 'expect' | 'rollbackOnFailure'> {}

export async function run(flags: ApplyFlags, terminal: Terminal): Promise<number> {
  const json = flags.json ? new JsonResult(terminal, flags) : undefined;
  const fail = (error: unknown): never => {
    json?.printFailure(error);
    throw error;
  };
  const format = (plan: PlanReport): string =>
    formatPlan(plan, { colour: terminal.hasColour(), verbose: flags.verbose });
  const { failOn, expect, rollbackOnFailure, json: forReview } = flags;
  const loaded = await loadDestinations(flags, settingsOf(flags), contextOf(flags, terminal, format)).catch(fail);
  const destinations = loaded.map((one) => ({
    ...one,
    settings: { ...one.settings, failOn, expect, rollbackOnFailure, forReview },
  }));
  const [{ platform, settings, context }] = destinations as [FleetDestination];
  if (platform.fleetEntry && (destinations.length > 1 || !flags.only))
    return runOnFleet(destinations, flags, terminal, fail);

  // The result is printed in here, because a signal ends the process right after.
  return stoppingOnSignals(json?.watch(context, platform.name) ?? context, async (own) => {
    const { blocked } = await apply(platform, settings, own).catch(fail);
    if (json) json.print(blocked);
    else if (!blocked) terminal.out('Applied.\n');
    return blocked ? EXIT.blocked : EXIT.fine;
  });
}

function runOnFleet(
  destinations: readonly FleetDestination[],
  flags: ApplyFlags,
  terminal: Terminal,
  fail: (error: unknown) => never,
): Promise<number> {
  const watched = destinations.map((one) => {
    const result = new JsonResult(terminal, flags);
    return { ...one, result, context: result.watch(one.context, one.platform.name, !flags.json) };
  });
  const heading = (name: string): void => (flags.json ? terminal.err : terminal.out)(`=== ${name}\n\n`);
  return stoppingOnSignals(contextOf(flags, terminal), async ({ signal }) => {
    const turns = await rollOut(watched, heading, signal).catch(fail);
    const outcomes = turns.map((turn, index) => ({ name: turn.name, ...watched[index]?.result.of(turn) }));
    const failed = turns.find(({ error }) => error !== undefined);
    if (failed) terminal.err(`error: ${failed.name}: ${describeFailure(failed.error)}\n`);
    terminal.out(flags.json ? formatJson(rollOutAsJson(outcomes)) : formatRollOut(outcomes));
    if (failed || turns.every(({ report }) => report?.blocked === false)) return failed ? EXIT.failed : EXIT.fine;
    return turns.some(({ report }) => report?.blocked) ? EXIT.blocked : EXIT.failed;
  });
}
