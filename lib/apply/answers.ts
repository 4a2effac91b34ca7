import { parseInventory, withAnswers } from '../cluster/inventory/format';
import { redact } from '../cluster/snapshot/redact';
import type { ObjectKey } from '../kubernetes/objects/identity';
import { type KubeObject, textAt } from '../kubernetes/objects/object';
import type { Plan } from '../model/plan';
import type { LiveObject } from '../model/snapshot';
import { isInventoryStep, isManagedStep, type ManagedStep, type WritingStep } from '../model/step';
import { answersIn } from '../plan/diff/answers';
import { preconditionOn } from '../plan/write';
import { lookUp } from '../support/collections';

/** Collects what admission put in place of our values, so that the next plan does not take it for drift. */
export class Answers {
  private readonly noted = new Map<ObjectKey, readonly string[]>();
  private inventory?: ManagedStep;
  private stored?: LiveObject;

  constructor({ steps }: Plan) {
    this.inventory = steps.filter(isManagedStep).find(isInventoryStep);
    this.stored = this.inventory?.live;
  }

  note(step: WritingStep, reply: KubeObject | undefined): void {
    if (!reply || !isManagedStep(step) || step.write.method !== 'apply') return;
    if (isInventoryStep(step)) [this.inventory, this.stored] = [step, redact(reply, true)];
    else this.noted.set(step.key, answersIn(reply, step));
  }

  /** The step that stores them, and where the config lives; undefined if the inventory has them already. */
  inventoryUpdate(): ManagedStep | undefined {
    const { inventory, stored } = this;
    if (!inventory || !stored) return undefined;
    const { write } = inventory;
    const { answers: known, home } = parseInventory(stored);
    const hasAll = [...this.noted].every(([key, answers]) => answers.every((one) => lookUp(known, key)?.includes(one)));
    if (hasAll && home === (textAt(write.body, 'data', 'home') ?? home)) return undefined;
    const body = withAnswers(write.body, { ...parseInventory(write.body).answers, ...Object.fromEntries(this.noted) });
    return {
      ...inventory,
      live: stored,
      write: { ...write, body, force: true, handover: undefined, precondition: preconditionOn(stored, true) },
    };
  }
}
