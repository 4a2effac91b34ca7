import { fieldSetsIn, kindOfManager } from '../cluster/owners/managed-fields';
import { AUTOSCALER } from '../kubernetes/objects/kinds';
import { at, fieldsAt, type KubeObject, listAt } from '../kubernetes/objects/object';
import { Managers } from '../plan/diff/managers';
import { type LiveObjects, objectsIn } from './live-objects';

const REPLICAS = ['f:spec', 'f:replicas'];

/**
 * Why a workload of ours with no replicas is not ready. Undefined if it was declared so, or an autoscaler chose that.
 * The inventory holds no manifests, so this goes by who last set the field.
 */
export async function whyStopped(
  workload: KubeObject,
  platform: string,
  live: LiveObjects,
): Promise<string | undefined> {
  const fieldSets = fieldSetsIn(workload);
  const managers = new Managers({ ...workload, metadata: { ...workload.metadata, fieldSets } }, platform);
  // A restored object has lost its managers.
  if (fieldSets.length === 0 || managers.isOurs(REPLICAS)) return undefined;
  const holder = managers.otherHolderOf(REPLICAS);
  if (holder) return kindOfManager(holder) === 'controller' ? undefined : `scaled to zero by ${holder.manager}`;
  // Scaling to zero through the scale subresource leaves the field with no manager.
  return (await mayBeAutoscaledToZero(workload, live)) ? undefined : 'scaled to zero since it was applied';
}

/** A plain autoscaler stops at `minReplicas`. One that a controller made, as KEDA does, leaves the last step to that. */
async function mayBeAutoscaledToZero({ kind, metadata }: KubeObject, live: LiveObjects): Promise<boolean> {
  const listing = await live.list({ kind: AUTOSCALER, namespace: metadata.namespace });
  return objectsIn(listing).some((autoscaler) => {
    const target = fieldsAt(autoscaler, 'spec', 'scaleTargetRef');
    const reachesZero =
      at(autoscaler, 'spec', 'minReplicas') === 0 || listAt(autoscaler, 'metadata', 'ownerReferences').length > 0;
    return target.kind === kind && target.name === metadata.name && reachesZero;
  });
}
