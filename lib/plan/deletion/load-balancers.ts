import { isController } from '../../cluster/dependants/kinds';
import { kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { type KubeObject, textAt } from '../../kubernetes/objects/object';
import { loadBalancerKey } from '../../kubernetes/objects/uses';
import { type DeleteStep, isManagedStep } from '../../model/step';
import { findIn } from '../capabilities';
import type { KnownAddons } from '../capabilities/knowledge';
import { stateOf } from '../planned-cluster';
import type { DeletionContext } from './context';

/** The class of load balancer that a deletion leaves without a controller, if any. */
export function loadBalancerLostWith(
  { live }: DeleteStep,
  { steps, knownAddons }: DeletionContext,
): ObjectKey | undefined {
  const lost = loadBalancerServedBy(live, knownAddons);
  if (lost === undefined) return undefined;
  const isReplaced = steps.some(
    (step) =>
      isManagedStep(step) && isController(step.key) && loadBalancerServedBy(step.write.body, knownAddons) === lost,
  );
  return isReplaced ? undefined : lost;
}

/** No Kubernetes object names a load balancer's controller, so the addons must recognise the workload. */
function loadBalancerServedBy(workload: KubeObject, knownAddons: KnownAddons): ObjectKey | undefined {
  const alone = stateOf((kind) => (kind === kindOf(workload) ? [workload] : []), knownAddons);
  const found = findIn(alone, 'load-balancer');
  return found?.evidence && loadBalancerKey(textAt(found.facts, 'loadBalancerClass'));
}
