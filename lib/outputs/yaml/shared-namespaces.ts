import { deliveringTool } from '../../cluster/owners/owners';
import { describeKey } from '../../kubernetes/objects/identity';
import { isEmpty } from '../../kubernetes/objects/object';
import type { Plan } from '../../model/plan';
import { about, error, type Problem } from '../../model/problem';
import type { LiveObject } from '../../model/snapshot';
import { isInventoryStep, isWritingStep } from '../../model/step';
import { listOf } from '../../support/text';
import { controllersOf, type Delivery } from '../gitops/delivery';

/** Two Kustomizations, or two Applications, write as one field manager, so each removes what the other has set. */
export function contestedNamespaces({ platform, steps }: Plan, delivery: Delivery): Problem[] {
  if (controllersOf(delivery).length === 0) return [];
  // The inventory is in the namespaces' stage, so whatever delivers it is ours, under any name.
  const inventory = steps.filter(isWritingStep).find(isInventoryStep)?.live;
  const ours = inventory && deliveringTool(inventory)?.name;
  // Flux applies namespaces first, so the inventory may not be there yet.
  const isOurKustomization = ({ metadata }: LiveObject): boolean =>
    metadata.labels?.['kustomize.toolkit.fluxcd.io/name'] === `${platform.name}-retained`;
  return steps.flatMap((step) => {
    if (step.action !== 'patch' || isEmpty(step.labels.ours)) return [];
    const owner = deliveringTool(step.live)?.name;
    if (owner === undefined || owner === ours || isOurKustomization(step.live)) return [];
    const labels = Object.entries(step.labels.ours).map(([key, value]) => `${key}=${value}`);
    const problem = error(
      'namespace-in-other-gitops',
      `${describeKey(step.key)} is managed by ${owner}. If this output delivered it too, each could undo the other's labels.`,
      `Add ${listOf(labels)} to the namespace in the source of ${owner}. Once that has synced, run synth again.`,
    );
    return about({ key: step.key, addon: step.addon, place: step.declaration?.place }, problem);
  });
}
