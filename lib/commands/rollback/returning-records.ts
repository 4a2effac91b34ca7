import { type Discarded, returningWith } from '../../helm/rollback/discarded-records';
import type { KubeObject } from '../../kubernetes/objects/object';
import { type Basis, type ExecutablePlan, type Restore, targetFor } from '../../model/operation';
import { bodyOf, type Surroundings } from '../restore/body';

const ALONE: Surroundings = { related: new Map(), restored: new Set(), services: [], isNamespaced: () => true };

/** The hidden Helm records that one rollback brings back. */
export class ReturningRecords {
  private readonly discarded: readonly Discarded[];
  private due: readonly KubeObject[] = [];

  constructor(discarded: readonly Discarded[]) {
    this.discarded = discarded;
  }

  get areDue(): boolean {
    return this.due.length > 0;
  }

  /** Decides which come back with a plan, and has it say so. */
  noteIn<Planned extends Basis>(planned: Planned): Planned {
    const { plan } = planned;
    const { records, problems } = returningWith(plan, this.discarded);
    this.due = records;
    return { ...planned, plan: { ...plan, problems: [...plan.problems, ...problems] } };
  }

  /** They come first, so that a run that is cut short leaves no release unguarded. */
  before(executable: ExecutablePlan): ExecutablePlan {
    const writes = this.due.map((record): Restore => {
      const { object, newOwners } = bodyOf(record, ALONE);
      return { kind: 'restore', target: targetFor(object), object, newOwners, overwritesSecret: false };
    });
    return { ...executable, operations: [...writes, ...executable.operations] };
  }
}
