import type { Plan } from '../../model/plan';
import { contestedNamespaces } from '../yaml/shared-namespaces';
import type { ScannedManifest } from '../yaml/stages';
import type { Delivery } from './delivery';
import { fluxTurnsOf } from './flux-turns';
import { secretsForGit } from './plain-secrets';

/** The plan, with the problems that it has only because its YAML is meant for Git. */
export function withDeliveryProblems(
  plan: Plan,
  manifests: readonly ScannedManifest[],
  delivery: Delivery | undefined,
): Plan {
  if (!delivery) return plan;
  const found = [...contestedNamespaces(plan, delivery), ...secretsForGit(manifests, delivery)];
  const ofTurns = delivery.flux ? fluxTurnsOf(plan).problems : [];
  return { ...plan, problems: [...plan.problems, ...found, ...ofTurns] };
}
