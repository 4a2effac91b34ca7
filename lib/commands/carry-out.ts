import { execute, type Outcome } from '../apply/execute';
import type { Run } from '../apply/run';
import type { ExecutablePlan } from '../model/operation';
import type { Planned } from '../render/flow';
import { StackRunner } from '../terraform/run/runner';
import type { PlanReview } from '../terraform/run/stack';

/** Hands a plan to the executor, with the code that its operations need. */
export function carryOut(
  plan: ExecutablePlan,
  run: Run,
  { source, knownAddons }: Partial<Planned> = {},
  review?: PlanReview,
): Promise<Outcome> {
  return execute(plan, { ...run, source, knownAddons, terraformRunner: new StackRunner(run, plan.platform, review) });
}
