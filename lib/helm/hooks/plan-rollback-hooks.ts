import { describeObject, parseKey } from '../../kubernetes/objects/identity';
import { stageOf } from '../../kubernetes/objects/kinds';
import type { DesiredAddon } from '../../model/desired';
import type { Basis, ExecutablePlan } from '../../model/operation';
import { about, type Problem, warning } from '../../model/problem';
import type { Revision } from '../../model/revision';
import { isChange, isDeleteStep, isManagedStep, type Step } from '../../model/step';
import type { ClusterSource } from '../../cluster/snapshot/source';
import { isOwnObject } from '../records/own-objects';
import { isHookRun } from './roles';
import { withRollbackHooks } from './run-rollback-hooks';
import { outcomeOf } from './schedule';

/** The hooks of one rollback. */
export class RollbackHooks {
  private readonly since: readonly Revision[];
  /** The addons whose hooks an earlier attempt at this rollback had yet to finish. */
  private readonly unfinished: readonly string[];
  private readonly areRun: boolean;
  private due: readonly DesiredAddon[] = [];

  constructor(target: number, revisions: readonly Revision[], areRun: boolean = true) {
    const newest = revisions.at(-1);
    this.since = revisions.filter(({ revision }) => revision > target);
    this.unfinished = newest?.rolledBackTo === target && newest.result !== 'succeeded' ? (newest.hooksOf ?? []) : [];
    this.areRun = areRun;
  }

  /** Those whose hooks the last plan runs. Undefined if there are none. */
  get addons(): string[] | undefined {
    return this.due.length > 0 ? this.due.map(({ outcome }) => outcome.name) : undefined;
  }

  /** Decides which hooks a plan runs, and has it name them. */
  noteIn<Planned extends Basis>(planned: Planned): Planned {
    const { plan, desired, mode } = planned;
    const due = desired.addons.filter(
      ({ outcome: { name }, rollbackHooks = [] }) =>
        rollbackHooks.length > 0 && (mode.addons?.includes(name) ?? true) && this.isRolledBack(name, plan.steps),
    );
    this.due = this.areRun ? due : [];
    return { ...planned, plan: { ...plan, problems: [...plan.problems, ...due.map((addon) => this.noteOn(addon))] } };
  }

  /** Adds them before and after the operations of that plan. */
  around(executable: ExecutablePlan, agreed: Basis & { readonly source: ClusterSource }): Promise<ExecutablePlan> {
    return withRollbackHooks(executable, this.due, agreed, agreed.source.list);
  }

  /** To undo someone's edit by hand is no rollback of the release. */
  private isRolledBack(addon: string, steps: readonly Step[]): boolean {
    if (this.unfinished.includes(addon)) return true;
    const changes = steps.filter((step) => step.addon === addon && isChange(step));
    const hasMovedOn =
      changes.some(({ key }) => isOwnObject(key)) ||
      this.since.some(({ addons }) => addons.some(({ name, change }) => name === addon && change !== 'unchanged'));
    return hasMovedOn && changes.some(changesRelease);
  }

  private noteOn({ outcome: { name }, rollbackHooks = [] }: DesiredAddon): Problem {
    const names = rollbackHooks.map(({ event, object }) => `${event} ${describeObject(object)}`).join(', ');
    const problem = this.areRun
      ? warning(
          'rollback-hooks-run',
          `Rolling ${name} back runs its chart's rollback hooks, and brownfield cannot check what they do: ${names}.`,
          'To go back without them, pass --no-hooks.',
        )
      : warning(
          'hooks-not-run',
          `Rolling ${name} back does not run its chart's rollback hooks: ${names}.`,
          'To run them, leave out --no-hooks.',
        );
    return about({ addon: name }, problem);
  }
}

function changesRelease(step: Step): boolean {
  if (isOwnObject(step.key) || stageOf(parseKey(step.key).kind) === 'retained') return false;
  // An upgrade that got no further than its hook has begun. One that has succeeded is merely tidied away.
  if (isDeleteStep(step) && isHookRun(step.key, step.entry)) return outcomeOf(step.live) !== 'succeeded';
  if (!isManagedStep(step) || step.action === 'create') return true;
  return step.isUncompared === true || (step.differences ?? []).length > 0;
}
