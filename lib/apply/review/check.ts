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
  const reviewed = new Set(expected.review.objects.map(({ key }) => key));
  const now = reviewOf(plan, { source: 'cluster', target, addons }, reviewed);
  return { ...plan, problems: [...plan.problems, ...departuresFrom(expected, now, isUnderWay)] };
}
