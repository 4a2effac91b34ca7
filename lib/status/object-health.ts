import { explain } from '../apply/wait/explain';
import type { ApiClient } from '../cluster/client/api';
import { conditionOf, healthOf, withReason } from '../kubernetes/health';
import { CRD, kindOf } from '../kubernetes/objects/identity';
import { API_SERVICE, STORAGE_CLASS } from '../kubernetes/objects/kinds';
import { type KubeObject, withValueAt } from '../kubernetes/objects/object';
import type { PersistentVolumeClaim } from '../kubernetes/views/storage';
import type { Workload } from '../kubernetes/views/workloads';
import { redactQuoted } from '../secrets/text/mask';
import { type LiveObjects, objectsIn } from './live-objects';
import type { ObjectStatus } from './report';

export type Trouble = Pick<ObjectStatus, 'health' | 'message'> & Partial<Pick<ObjectStatus, 'details' | 'nodes'>>;

/**
 * Why a live object is not ready, if it is not. The rules are those of `apply`, and also cover what that does not wait for.
 * @param isEquivalent It stands in for an addon.
 */
export async function troubleWith(
  given: KubeObject,
  isEquivalent: boolean,
  live: LiveObjects,
  api: ApiClient,
): Promise<Trouble | undefined> {
  const kind = kindOf(given);
  const waiting = (message: string): Trouble => ({ health: 'waiting', message: redactQuoted(message) });
  if (given.metadata.deletionTimestamp) return waiting('being deleted');
  if (kind === CRD && live.isEstablished(given.metadata.name)) return undefined;
  if (isEquivalent && (given as Workload).spec?.replicas === 0) return waiting('scaled to zero');
  const available = kind === API_SERVICE ? conditionOf(given, 'Available') : undefined;
  if (available?.status === 'False') return waiting(withReason('Available=False', available));

  const object = kind === 'StatefulSet.apps' ? withoutManualRollout(given) : given;
  const { state } = healthOf(object);
  if (state === 'ready' || (kind === 'PersistentVolumeClaim' && (await awaitsFirstUse(object, live)))) return undefined;
  const { message, details, nodes } = await explain(api, object, []);
  return { health: state, message, details: details.slice(1).map((line) => line.slice(2)), nodes };
}

/** With `OnDelete` no pod need be updated, as with a partition above them all. But they must be ready. */
function withoutManualRollout(set: KubeObject): KubeObject {
  const { spec }: Workload = set;
  if (spec?.updateStrategy?.type !== 'OnDelete') return set;
  return withValueAt(set, ['spec', 'updateStrategy'], { rollingUpdate: { partition: spec.replicas } });
}

/** If its class cannot be read, the claim gets the benefit of the doubt, as in `apply`: a pod that uses it would show. */
async function awaitsFirstUse(claim: PersistentVolumeClaim, live: LiveObjects): Promise<boolean> {
  const name = claim.spec?.storageClassName;
  const isInUse = claim.metadata.annotations?.['volume.kubernetes.io/selected-node'] !== undefined;
  if (!name || isInUse || claim.status?.phase !== 'Pending') return false;
  const listing = await live.list({ kind: STORAGE_CLASS, name });
  return 'unread' in listing || objectsIn(listing)[0]?.volumeBindingMode === 'WaitForFirstConsumer';
}
