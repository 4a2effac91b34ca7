import { keyOf, type ObjectKey } from '../kubernetes/objects/identity';
import type { Desired } from '../model/desired';
import { type PlanAgain, type Transient, writing } from '../model/operation';
import { writingDirectly } from '../model/plan';
import { isInventoryStep } from '../model/step';
import { unlessBlocked } from '../plan/blocked';
import { StepRunner, type Tools } from './steps';

/** Minutes may have passed since the plan was made. What is left to do must be both agreed to and still right. */
export async function secondPass(first: StepRunner, { without }: PlanAgain, tools: Tools): Promise<StepRunner> {
  const { desired, mode, plan } = first.basis;
  const over = await transientsThatAreOver(without, first);
  const fresh = await tools.replanner.afresh(withoutObjects(desired, over), writingDirectly(mode));
  const { steps } = unlessBlocked(fresh.plan);
  const agreed = new Map(plan.steps.map(({ key, action }) => [key, action]));
  const cleanedUp = steps.filter(({ key, action }) => action === 'delete' && over.has(key));
  for (const { key } of cleanedUp) agreed.set(key, 'delete');
  const second = new StepRunner(fresh, tools, agreed);
  // As for any deletion, the inventory is written first.
  if (cleanedUp.length > 0) await new StepRunner(fresh, tools).write(writing(steps.filter(isInventoryStep)));
  return second;
}

async function transientsThatAreOver(transients: readonly Transient[], steps: StepRunner): Promise<Set<ObjectKey>> {
  const over = await Promise.all(
    transients.map(async ({ keys, onceSucceeded }) => {
      const underWay = await Promise.all(onceSucceeded.map((key) => steps.hasYetToSucceed(key)));
      return underWay.includes(true) ? [] : keys;
    }),
  );
  return new Set(over.flat());
}

function withoutObjects(desired: Desired, keys: ReadonlySet<ObjectKey>): Desired {
  if (keys.size === 0) return desired;
  const addons = desired.addons.map((addon) => ({
    ...addon,
    declarations: addon.declarations.filter(({ object }) => !keys.has(keyOf(object))),
  }));
  return { ...desired, addons };
}
