import type { OutsideStep } from '../../model/outside';
import type { Plan } from '../../model/plan';
import type { PlanReport } from '../../plan/report';
import { BrownfieldError } from '../../support/errors';
import type { TerraformPlan } from '../../terraform/run/json';
import type { PlanReview } from '../../terraform/run/stack';
import { isOutside, unshownIn, withUnshown } from '../../terraform/run/unshown';

interface Dialogue {
  readonly reportOf: (plan: Plan) => PlanReport;
  readonly show: (report: PlanReport) => void;
  readonly confirm: () => Promise<void>;
  readonly progress: (message: string) => void;
}

/**
 * Only Terraform reads the cloud, so only it sees drift there, a variable's new value, or what a failed run left undone.
 * Before it acts on any of that, the plan is shown again with those lines, and the user is asked.
 */
export class TerraformReview implements PlanReview {
  lastShown?: PlanReport;
  private plan: Plan;
  private isAgreed: boolean;
  private readonly dialogue: Dialogue;

  /** @param isAgreed False if the plan had nothing to ask about. */
  constructor(plan: Plan, isAgreed: boolean, dialogue: Dialogue) {
    this.plan = plan;
    this.isAgreed = isAgreed;
    this.dialogue = dialogue;
  }

  concerns(address: string): boolean {
    return isOutside(address, this.plan.outside);
  }

  questionOn(saved: TerraformPlan): (() => Promise<void>) | undefined {
    const unshown = unshownIn(saved, this.plan.outside, this.plan.platform.name);
    return unshown.length > 0 || !this.isAgreed ? (): Promise<void> => this.ask(unshown) : undefined;
  }

  private async ask(unshown: readonly OutsideStep[]): Promise<void> {
    const { reportOf, show, confirm, progress } = this.dialogue;
    const stop = (remedy: string): BrownfieldError =>
      new BrownfieldError(
        [
          'The run stopped before Terraform made changes that the first plan did not show:',
          ...unshown.map(({ action, address, reason }) => `  ${action} ${address}: ${reason}`),
        ].join('\n'),
        `What was written before that stays. ${remedy}`,
      );
    if (unshown.length === 0) {
      progress('Terraform has its state to bring up to date, or a value that only it knows.');
    } else {
      this.plan = { ...this.plan, outside: withUnshown(this.plan.outside, unshown) };
      const report = reportOf(this.plan);
      if (report.blocked)
        throw stop('A saved plan cannot hold these. To review and make them, run apply without --expect.');
      progress('Terraform has found more to change outside the cluster. The plan is now:');
      show((this.lastShown = report));
    }
    await confirm().catch((cause: unknown) => {
      throw this.isAgreed ? stop('To make them, run this command again.') : cause;
    });
    this.isAgreed = true;
  }
}
