import pLimit from 'p-limit';
import { type ApiClient, ApiError } from '../cluster/client/api';
import { type KindId, parseKey, splitKindId } from '../kubernetes/objects/identity';
import { at, listAt } from '../kubernetes/objects/object';
import type { Plan } from '../model/plan';
import { isManagedStep, type ManagedStep, type Step } from '../model/step';
import type { Attempt } from './wait/waiting';

/** Waits until the cluster serves a kind that an operator defines when it runs. */
export function untilServed({ key, apiVersion }: Step, api: ApiClient): Attempt {
  const { kind } = splitKindId(parseKey(key).kind);
  return async () => {
    const served = await api.request(`/apis/${apiVersion}`).catch((cause: unknown) => {
      if (!(cause instanceof ApiError)) throw cause;
    });
    const isServed = listAt(served, 'resources').some((resource) => at(resource, 'kind') === kind);
    return isServed ? undefined : { message: `its operator has not defined ${kind} in ${apiVersion} yet` };
  };
}

/**
 * A late kind's scope and schema, and whether its operator made an object of that name itself, are unknown until it is
 * served. So its steps are planned again then.
 */
export class LateKinds {
  private readonly planAgain: () => Promise<Plan>;
  private readonly plans = new Map<KindId, Promise<Plan>>();
  private readonly oneAtATime = pLimit(1);

  /** @param planAgain It also writes the new plan's inventory. */
  constructor(planAgain: () => Promise<Plan>) {
    this.planAgain = planAgain;
  }

  /** The step to carry out in place of one whose kind is now served. Undefined if its object turns out to be reused. */
  async replacementFor({ key, addon }: Step): Promise<ManagedStep | undefined> {
    const { kind, name } = parseKey(key);
    const planning = this.plans.get(kind) ?? this.oneAtATime(this.planAgain);
    this.plans.set(kind, planning);
    const namesakes = (await planning).steps.filter(
      (step) => step.addon === addon && parseKey(step.key).kind === kind && parseKey(step.key).name === name,
    );
    const step = namesakes.find((one) => one.key === key) ?? namesakes[0];
    return step && isManagedStep(step) ? step : undefined;
  }
}
