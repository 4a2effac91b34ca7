import { takeSurvey } from '../../cluster/dependants/take-survey';
import { findOtherPlatforms } from '../../cluster/inventory/platforms';
import { ownershipIn } from '../../cluster/owners/ownership';
import { clusterOf } from '../../cluster/snapshot/cluster';
import type { ClusterSource } from '../../cluster/snapshot/source';
import { takenOverAndMissing } from '../../helm/take-over/taken-over';
import { parseKey } from '../../kubernetes/objects/identity';
import type { Losses } from '../../model/observed';
import type { PlanInput } from '../../plan/input';

/** Reads afresh who would feel the losses, and adds that to what was observed. */
export async function withDependants(input: PlanInput, losses: Losses, { list }: ClusterSource): Promise<PlanInput> {
  const { desired, observed } = input;
  const cluster = clusterOf(observed.snapshot);
  const { inventory } = ownershipIn(cluster, desired, observed.installation);
  const namespaces = losses.keys.flatMap((key) => parseKey(key).namespace ?? []);
  const [survey, others, takenOver] = await Promise.all([
    list ? takeSurvey([{ ...losses, inventory }], cluster, list) : observed.snapshot.survey,
    findOtherPlatforms(desired.platform, cluster, list, namespaces),
    desired.removals.isEverything ? {} : takenOverAndMissing(desired, observed, list),
  ]);
  return { ...input, observed: { ...observed, dependants: { of: losses, survey, others, takenOver } } };
}
