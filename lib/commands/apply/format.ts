import type { RunContext } from '../../apply/context';
import { Cancelled } from '../../cli/context';
import { formatJson } from '../../cli/format/json';
import { formatPlan } from '../../cli/format/text';
import type { Terminal } from '../../cli/terminal';
import type { WritingFlags } from '../../cli/writing';
import type { PlanReport } from '../../plan/report';
import { type Failure, failureOf } from '../failure';
import { RolledBackError } from './on-failure';

type Result = 'applied' | 'nothing-to-do' | 'blocked' | 'cancelled' | 'failed';

/** The one document that `apply --json` and `rollback --json` print: the last plan, if the run got that far, and what came of it. */
export class JsonResult {
  private readonly terminal: Terminal;
  private readonly flags: WritingFlags;
  private plan: Partial<PlanReport> = {};
  private wasConfirmed = false;

  constructor(terminal: Terminal, flags: WritingFlags) {
    this.terminal = terminal;
    this.flags = flags;
  }

  /** A context that keeps each plan off standard output. Someone who will be asked sees it on standard error. */
  watch(context: RunContext<PlanReport>, platform: string | undefined): RunContext<PlanReport> {
    this.plan = { platform };
    return {
      ...context,
      show: (plan): void => {
        this.plan = plan;
        if (!this.flags.yes) this.terminal.err(formatPlan(plan, { verbose: this.flags.verbose }));
      },
      confirm: async (question): Promise<void> => {
        await context.confirm(question);
        this.wasConfirmed = true;
      },
    };
  }

  /** @param to For a rollback. */
  print(isBlocked: boolean, to?: number): void {
    // A run asks only if it may write.
    const unblocked = this.wasConfirmed ? 'applied' : 'nothing-to-do';
    this.write(isBlocked ? 'blocked' : unblocked, undefined, isBlocked ? undefined : to);
  }

  printFailure(error: unknown): void {
    if (error instanceof Cancelled) this.write('cancelled');
    else this.write('failed', failureOf(error), error instanceof RolledBackError ? error.to : undefined);
  }

  private write(result: Result, error?: Failure, rolledBackTo?: number): void {
    const version: PlanReport['version'] = 1;
    this.terminal.out(formatJson({ version, result, error, rolledBackTo, ...this.plan }));
  }
}
