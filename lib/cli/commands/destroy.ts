import { inLockedSession } from '../../apply/locked-session';
import { destroy, planDestroy } from '../../commands/destroy';
import { isInventoryStep, isManagedStep } from '../../model/step';
import { reportOf } from '../../plan/report';
import { confirm, type DeployFlags, loadDeployment } from '../deploying';
import { formatPlan } from '../format/text';
import { EXIT, type Terminal } from '../terminal';

export async function run(flags: DeployFlags, terminal: Terminal): Promise<number> {
  const { platform, options } = await loadDeployment(flags, terminal);
  return inLockedSession(platform, 'destroy', options, async (session) => {
    const plan = await planDestroy(platform, session);
    const report = reportOf({ ...plan, steps: plan.steps.filter((step) => !isInventoryStep(step)) });
    const { context } = session.api.target;
    if (!report.blocked && !plan.steps.filter(isManagedStep).find(isInventoryStep)?.live && session.target === 'yaml') {
      terminal.out(
        `Platform ${platform.name} has no inventory in context ${context}, so there is nothing to destroy.\n`,
      );
      return EXIT.fine;
    }
    terminal.out(formatPlan(report, { colour: terminal.hasColour(), verbose: flags.verbose }));
    if (report.blocked) return EXIT.blocked;
    await confirm(`Destroy platform ${platform.name} in context ${context}?`, flags, terminal);
    const left = await destroy(platform, plan, session);
    terminal.out(
      left.length > 0
        ? `Destroyed. Left in place:\n${left.map((name) => `  ${name}\n`).join('')}`
        : 'Destroyed. Nothing is left.\n',
    );
    return EXIT.fine;
  });
}
