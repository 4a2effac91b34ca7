import { describeKey, type ObjectKey } from '../kubernetes/objects/identity';
import type { Plan } from '../model/plan';
import { type DeleteStep, isDeleteStep, type Step } from '../model/step';
import { BrownfieldError } from '../support/errors';
import type { Waits } from './wait/waiting';
import { RUN_AGAIN } from './write/refusals';

/** After a wait, or a pause this long, what was read before it no longer counts. */
const LONGEST_PAUSE_MS = 1000;

/** Makes the plan's check again before a deletion. Deletions that follow each other without a wait share one reading. */
export class DeletionCheck {
  private readonly checkAgain: () => Promise<Plan>;
  private readonly waits: Waits;
  private steps?: Promise<ReadonlyMap<ObjectKey, Step>>;
  private freshUntil = 0;
  private endedWaits = 0;

  constructor(checkAgain: () => Promise<Plan>, waits: Waits) {
    this.checkAgain = checkAgain;
    this.waits = waits;
  }

  /** Takes a plan that has only just been made for the first reading. */
  startFrom(plan: Plan): void {
    this.read(Promise.resolve(plan));
  }

  /** Deletes with the step as it is decided now. */
  async ifStillSafe(key: ObjectKey, send: (step: DeleteStep) => Promise<void>): Promise<void> {
    if (!this.steps || performance.now() > this.freshUntil || this.waits.endedCount !== this.endedWaits)
      this.read(this.checkAgain());
    const step = (await this.steps)?.get(key);
    if (!step || !isDeleteStep(step)) {
      const fault = `${describeKey(key)} was not deleted, because the cluster has changed since the plan was made.`;
      throw new BrownfieldError(`${fault} Now: ${step?.reason ?? 'it is not listed'}.`, RUN_AGAIN);
    }
    await send(step);
    this.freshUntil = Math.max(this.freshUntil, performance.now() + LONGEST_PAUSE_MS);
  }

  private read(planning: Promise<Plan>): void {
    this.freshUntil = Infinity;
    this.endedWaits = this.waits.endedCount;
    this.steps = planning.then(({ steps }) => {
      this.freshUntil = performance.now() + LONGEST_PAUSE_MS;
      return new Map(steps.map((step) => [step.key, step]));
    });
  }
}
