import { parseKey } from '../../kubernetes/objects/identity';
import { isBlocked, type Plan } from '../../model/plan';
import type { EarlierOutput } from '../../render/addons/rendering';
import type { Run } from '../run';
import { departuresFrom, type Expected } from './compare';
import { reviewOf } from '.';

/** Shows each chart the time of the reviewed plan. With another, what it prints would never be as reviewed. */
export function reviewedTimes({ review }: Expected): EarlierOutput {
  return {
    find(key) {
      const time = review.objects.find((one) => one.key === key)?.time;
      const { kind, name, namespace } = parseKey(key);
      return Promise.resolve(
        time ? { apiVersion: 'v1', kind, metadata: { name, namespace }, data: { time } } : undefined,
      );
    },
  };
}

/** The plan, blocked if it is not the reviewed one. */
export function heldTo(
  expected: Expected,
  plan: Plan,
  { target, addons }: Pick<Run, 'target' | 'addons'>,
  isUnderWay: boolean,
): Plan {
  if (isBlocked(plan)) return plan;
  // What a conversion webhook's outage hides is compared in the second plan.
  const postponed = new Set(plan.outage?.postponed);
  const objects = expected.review.objects.filter(({ key }) => !postponed.has(key));
  const now = reviewOf(plan, { source: 'cluster', target, addons }, new Set(objects.map(({ key }) => key)));
  const departures = departuresFrom({ ...expected, review: { ...expected.review, objects } }, now, isUnderWay);
  return { ...plan, problems: [...plan.problems, ...departures] };
}
