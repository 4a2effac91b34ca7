import { isBlocked, type Plan } from '../../plan/plan';
import type { Delivery } from './delivery';
import { secretsForGit } from './plain-secrets';
import { contestedNamespaces } from './shared-namespaces';

/** The plan, with the problems that it has only because its YAML is meant for Git. */
export function withDeliveryProblems(plan: Plan, delivery: Delivery | undefined): Plan {
  if (!delivery) return plan;
  const found = [...contestedNamespaces(plan, delivery), ...(isBlocked(plan) ? [] : secretsForGit(plan, delivery))];
  return { ...plan, problems: [...plan.problems, ...found] };
}
