import { clusterOf } from '../../cluster/snapshot/cluster';
import { keyOf } from '../../kubernetes/objects/identity';
import { declarationsOf } from '../../model/desired';
import type { Losses } from '../../model/observed';
import type { Plan } from '../../model/plan';
import { isDeleteStep } from '../../model/step';
import { namespacesScaledDown } from '../checks/volume-loss';
import type { PlanInput } from '../input';
import { classesLostWith } from './class-controllers';
import { deletionIn } from './replacements';

/** Undefined if the plan takes nothing away, so that no dependants need to be read. */
export function lossesIn(plan: Plan, { desired, observed, knownAddons }: PlanInput): Losses | undefined {
  const cluster = clusterOf(observed.snapshot);
  const deletions = plan.steps.filter(isDeleteStep);
  const scaledDownIn = namespacesScaledDown(declarationsOf(desired), cluster);
  const replaced = plan.steps.flatMap((step) => deletionIn(step) ?? []);
  if (deletions.length + replaced.length + scaledDownIn.length === 0) return undefined;
  const context = { cluster, knownAddons, steps: plan.steps, inventory: plan.previousInventory };
  return {
    keys: [...deletions, ...replaced].map(({ key }) => key),
    classes: deletions.flatMap((step) => classesLostWith(step, context)).map(keyOf),
    scaledDownIn,
  };
}
