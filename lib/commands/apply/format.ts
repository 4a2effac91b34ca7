import type { RunContext } from '../../apply/context';
import { Cancelled } from '../../cli/context';
import { formatJson } from '../../cli/format/json';
import { alignColumns } from '../../cli/format/table';
import { formatPlan } from '../../cli/format/text';
import type { Terminal } from '../../cli/terminal';
import type { WritingFlags } from '../../cli/writing';
import type { PlanReport } from '../../plan/report';
import { type Failure, failureOf } from '../failure';
import { RolledBackError } from './on-failure';
import type { Turn } from './roll-out';

type Result = 'applied' | 'nothing-to-do' | 'blocked' | 'cancelled' | 'failed' | 'not-started';

/** What came of one run, with its last plan if it got that far. */
interface Outcome extends Partial<PlanReport> {
  readonly result: Result;
  readonly error?: Failure;
  readonly rolledBackTo?: number;
}

type NamedOutcome = Partial<Outcome> & { readonly name: string };

const VERSION: PlanReport['version'] = 1;

/** The one document that `apply --json` and `rollback --json` print. */
export class JsonResult {
  private readonly terminal: Terminal;
  private readonly flags: WritingFlags;
  private plan: Partial<PlanReport> = {};
  private wasConfirmed = false;

  constructor(terminal: Terminal, flags: WritingFlags) {
    this.terminal = terminal;
    this.flags = flags;
  }

  /**
   * A context that keeps each plan off standard output. Someone who will be asked sees it on standard error.
   * @param showsAsUsual No JSON is printed, and only the result is wanted.
   */
  watch(context: RunContext<PlanReport>, platform?: string, showsAsUsual: boolean = false): RunContext<PlanReport> {
    this.plan = { platform };
    return {
      ...context,
      show: (plan): void => {
        this.plan = plan;
        if (showsAsUsual) context.show(plan);
        else if (!this.flags.yes) this.terminal.err(formatPlan(plan, { verbose: this.flags.verbose }));
      },
      confirm: async (question): Promise<void> => {
        await context.confirm(question);
        this.wasConfirmed = true;
      },
    };
  }

  /** @param to For a rollback. */
  print(isBlocked: boolean, to?: number): void {
    this.terminal.out(formatJson({ version: VERSION, ...this.ofEnd(isBlocked, to) }));
  }

  printFailure(error: unknown): void {
    this.terminal.out(formatJson({ version: VERSION, ...this.ofFailure(error) }));
  }

  of({ report, error }: Turn): Outcome {
    if (report) return this.ofEnd(report.blocked);
    return error === undefined ? { result: 'not-started' } : this.ofFailure(error);
  }

  private ofEnd(isBlocked: boolean, rolledBackTo?: number): Outcome {
    if (isBlocked) return { result: 'blocked', ...this.plan };
    // A run asks only if it may write.
    return { result: this.wasConfirmed ? 'applied' : 'nothing-to-do', rolledBackTo, ...this.plan };
  }

  private ofFailure(error: unknown): Outcome {
    if (error instanceof Cancelled) return { result: 'cancelled', ...this.plan };
    const rolledBackTo = error instanceof RolledBackError ? error.to : undefined;
    return { result: 'failed', error: failureOf(error), rolledBackTo, ...this.plan };
  }
}

function isDone({ result }: NamedOutcome): boolean {
  return result === 'applied' || result === 'nothing-to-do';
}

export function rollOutAsJson(clusters: readonly NamedOutcome[]): object {
  const done = clusters.some(({ result }) => result === 'applied') ? 'applied' : 'nothing-to-do';
  const stopped = clusters.find((one) => !isDone(one))?.result;
  return { version: VERSION, result: stopped === 'not-started' ? 'cancelled' : (stopped ?? done), clusters };
}

export function formatRollOut(clusters: readonly NamedOutcome[]): string {
  const table = alignColumns([['cluster', 'result'], ...clusters.map((one) => [one.name, describe(one)])]);
  const rest = clusters.filter((one) => !isDone(one)).map(({ name }) => name);
  const last =
    rest.length > 0
      ? `The roll-out stopped at ${rest[0] ?? ''}. To go on from there, run the same command with: --only ${rest.join(',')}`
      : 'Applied.';
  return `\n${table.join('\n')}\n\n${last}\n`;
}

function describe({ result = 'not-started', rolledBackTo, objects }: NamedOutcome): string {
  if (rolledBackTo !== undefined) return `failed, and rolled back to revision ${rolledBackTo}`;
  const texts: Record<Result, string> = {
    applied: 'applied',
    'nothing-to-do': 'no changes',
    blocked: 'blocked, and not applied',
    cancelled: 'cancelled, and not applied',
    failed: objects ? 'failed, and may be partly applied' : 'failed, and not applied',
    'not-started': 'not started',
  };
  return texts[result];
}
