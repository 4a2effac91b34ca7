import { withDryRun } from '../../apply/dry-run';
import { inLockedSession } from '../../apply/locked-session';
import { planAfresh } from '../../apply/session';
import { RUN_AGAIN } from '../../apply/write/writer';
import { apply } from '../../commands/apply';
import { restoreConversion } from '../../commands/restore-conversion';
import { checkNeededInputs } from '../../constructs/needed-inputs';
import { needsWrite } from '../../model/step';
import { reportOf } from '../../plan/report';
import type { Resolved } from '../../render/resolve';
import { BrownfieldError } from '../../support/errors';
import { confirm, type DeployFlags, loadDeployment } from '../deploying';
import { formatPlan } from '../format/text';
import { EXIT, type Terminal } from '../terminal';

export async function run(flags: DeployFlags, terminal: Terminal): Promise<number> {
  if (flags.addon && flags.target === 'terraform') {
    throw new BrownfieldError(
      '--addon does not work with --target terraform: each stack holds objects of every addon.',
      'Leave out --addon.',
    );
  }
  const { platform, options } = await loadDeployment(flags, terminal);
  // Taking the lock is a write already.
  checkNeededInputs(platform, options.target);
  return inLockedSession(platform, 'apply', options, async (session) => {
    const agree = async (): Promise<Resolved | undefined> => {
      const resolved = await withDryRun(await planAfresh(platform, session), session);
      const report = reportOf(resolved.plan);
      terminal.out(formatPlan(report, { colour: terminal.hasColour(), verbose: flags.verbose }));
      if (report.blocked) return undefined;
      // Terraform may change resources outside the cluster, of which the plan knows nothing.
      if (report.hasChanges || session.target === 'terraform' || resolved.plan.steps.some(needsWrite))
        await confirm(`Apply this to context ${session.api.target.context}?`, flags, terminal);
      return resolved;
    };
    let resolved = await agree();
    if (resolved?.plan.outage) {
      await restoreConversion(platform, resolved, resolved.plan.outage, session);
      resolved = await agree();
    }
    if (!resolved) return EXIT.blocked;
    if (resolved.plan.outage) throw new BrownfieldError('The conversion webhook is down again.', RUN_AGAIN);
    await apply(platform, resolved, session);
    terminal.out('Applied.\n');
    return EXIT.fine;
  });
}
