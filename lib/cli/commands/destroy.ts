import { destroy } from '../../commands/destroy';
import type { PlanReport } from '../../plan/report';
import { type DeployFlags, loadDeployment } from '../deploying';
import { formatPlan } from '../format/text';
import { stoppingOnSignals } from '../signals';
import { EXIT, type Terminal } from '../terminal';

export async function run(flags: DeployFlags, terminal: Terminal): Promise<number> {
  const { platform, settings, context } = await loadDeployment(flags, terminal);
  const show = (report: PlanReport): void =>
    terminal.out(formatPlan(report, { colour: terminal.hasColour(), verbose: flags.verbose }));
  const result = await stoppingOnSignals({ ...context, show }, (own) => destroy(platform, settings, own));
  if (result.outcome === 'blocked') return EXIT.blocked;
  if (result.outcome === 'no-inventory')
    terminal.out(
      `Platform ${platform.name} has no inventory in context ${result.context}, so there is nothing to destroy.\n`,
    );
  else if (result.left.length === 0) terminal.out('Destroyed. Nothing is left.\n');
  else terminal.out(`Destroyed. Left in place:\n${result.left.map((name) => `  ${name}\n`).join('')}`);
  return EXIT.fine;
}
