import { kindOf, parseKey, splitApiVersion } from '../../kubernetes/objects/identity';
import { AUTOSCALER } from '../../kubernetes/objects/kinds';
import { at, isEmpty } from '../../kubernetes/objects/object';
import type { Consumer } from '../../model/consumer';
import type { Declaration } from '../../model/declaration';
import type { Desired } from '../../model/desired';
import { EMPTY_INVENTORY, type Inventory } from '../../model/inventory';
import type { Need } from '../../model/snapshot';
import { claimsOf } from '../../plan/checks/workload-needs';
import { MUTATING_ADMISSION } from '../../plan/diff/answers';

const SCALABLE = ['Deployment.apps', 'StatefulSet.apps'];

export function needsOfInventory({ objects, shared }: Inventory = EMPTY_INVENTORY): Need[] {
  const listed = Object.entries(objects).filter(([, { flags }]) => !flags.includes('released'));
  const holders = shared.flatMap(({ heldBy }) => heldBy);
  return [...listed.map(([key]) => parseKey(key)), ...holders.map((kind) => ({ kind }))];
}

/** What comparing the listed objects will need. Reading it along with them saves a round trip. */
export function needsToCompare(inventory: Inventory = EMPTY_INVENTORY): Need[] {
  if (isEmpty(inventory.objects)) return [];
  const workloads = needsOfInventory(inventory).filter(({ kind }) => SCALABLE.includes(kind));
  return [
    ...MUTATING_ADMISSION.map((kind) => ({ kind })),
    ...workloads.map(({ namespace }) => ({ kind: AUTOSCALER, namespace })),
  ];
}

/** Admission may have rewritten an object that is ours already, or may rewrite one that Terraform creates. */
export function needsOfAdmission(
  { inheritances }: Desired,
  inventory: Inventory | undefined,
  consumer: Consumer,
): Need[] {
  const hasObjects = !isEmpty(inventory?.objects ?? {}) || inheritances.some(({ manifests }) => !isEmpty(manifests));
  return hasObjects || consumer.usesTerraform ? MUTATING_ADMISSION.map((kind) => ({ kind })) : [];
}

export function needsOfDeclaration({ object }: Declaration): Need[] {
  const own = {
    kind: kindOf(object),
    namespace: object.metadata.namespace,
    version: splitApiVersion(object.apiVersion).version,
  };
  const isScalable = at(object, 'spec', 'replicas') !== undefined || SCALABLE.includes(own.kind);
  return [
    own,
    // A claim may bind to a volume that was made by hand.
    ...(claimsOf(object, own.kind).length > 0 ? [{ kind: 'PersistentVolume' }] : []),
    ...(isScalable ? [{ kind: AUTOSCALER, namespace: own.namespace }] : []),
  ];
}
