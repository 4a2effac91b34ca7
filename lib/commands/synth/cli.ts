import { contextOf } from '../../cli/context';
import type { ConnectionFlags } from '../../cli/flags';
import { clusterPlansOf, exitStatusOf, formatOutcomes } from '../../cli/fleet';
import { formatFleet } from '../../cli/format/fleet';
import { formatPlan } from '../../cli/format/text';
import { EXIT, type Terminal } from '../../cli/terminal';
import { synthFleet, type SynthRequest } from '.';

interface SynthFlags extends SynthRequest, ConnectionFlags {
  readonly output?: string;
}

export async function run(flags: SynthFlags, terminal: Terminal): Promise<number> {
  const outcomes = await synthFleet({ ...flags, outdir: flags.output }, contextOf(flags, terminal));
  const options = { colour: terminal.hasColour(), verbose: flags.verbose };
  if (flags.portable) terminal.out('Terraform decides while it plans. On an empty cluster, it would do this:\n\n');
  terminal.out(
    formatOutcomes(
      outcomes,
      (plan) => formatPlan(plan, options),
      (named) => formatFleet(clusterPlansOf(named), options),
    ),
  );
  return exitStatusOf(outcomes, ({ blocked }) => blocked && EXIT.blocked);
}
