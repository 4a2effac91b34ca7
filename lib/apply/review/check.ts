import { isBlocked, type Plan } from '../../model/plan';
import type { Run } from '../run';
import { departuresFrom, type Expected } from './compare';
import { reviewOf } from '.';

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
