import { loadConfig } from '../../config/load';
import { plan } from '../../constructs/operations';
import type { SourceFlags } from '../flags';
import { formatPlan } from '../format/text';
import { planOptions } from '../source';
import { EXIT, type Terminal } from '../terminal';

interface PlanFlags extends SourceFlags {
  readonly json?: boolean;
}

export async function run(flags: PlanFlags, terminal: Terminal): Promise<number> {
  const { platform } = await loadConfig(flags.file);
  const report = await plan(platform, planOptions(flags, terminal));
  terminal.out(
    flags.json ? `${JSON.stringify(report, null, 2)}\n` : formatPlan(report, { colour: terminal.hasColour() }),
  );
  return report.blocked ? EXIT.blocked : EXIT.fine;
}
