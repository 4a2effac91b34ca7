import { apply } from '../../commands/apply';
import type { PlanReport } from '../../plan/report';
import { BrownfieldError } from '../../support/errors';
import { type DeployFlags, loadDeployment } from '../deploying';
import { formatPlan } from '../format/text';
import { stoppingOnSignals } from '../signals';
import { EXIT, type Terminal } from '../terminal';

export async function run(flags: DeployFlags, terminal: Terminal): Promise<number> {
  if (flags.addon && flags.target === 'terraform') {
    throw new BrownfieldError(
      '--addon does not work with --target terraform: each stack holds objects of every addon.',
      'Leave out --addon.',
    );
  }
  const { platform, settings, context } = await loadDeployment(flags, terminal);
  const show = (report: PlanReport): void =>
    terminal.out(formatPlan(report, { colour: terminal.hasColour(), verbose: flags.verbose }));
  const { blocked } = await stoppingOnSignals({ ...context, show }, (own) => apply(platform, settings, own));
  if (blocked) return EXIT.blocked;
  terminal.out('Applied.\n');
  return EXIT.fine;
}
