import { formatPath, isWithin } from '../../kubernetes/objects/field-path';
import { kindOf } from '../../kubernetes/objects/identity';
import { at, type KubeObject } from '../../kubernetes/objects/object';
import type { Mismatch } from './compare';

const under = (parent: string, ...fields: string[]): string[] => fields.map((field) => `${parent}.${field}`);

/** Fields that the API server refuses to change, by kind. */
const IMMUTABLE: Readonly<Record<string, readonly string[]>> = {
  'Deployment.apps': ['spec.selector'],
  'DaemonSet.apps': ['spec.selector'],
  'ReplicaSet.apps': ['spec.selector'],
  'StatefulSet.apps': under('spec', 'selector', 'serviceName', 'volumeClaimTemplates', 'podManagementPolicy'),
  'Job.batch': under('spec', 'selector', 'template', 'completionMode', 'podFailurePolicy'),
  PersistentVolumeClaim: under(
    'spec',
    'accessModes',
    'storageClassName',
    'volumeMode',
    'volumeName',
    'selector',
    'dataSource',
  ),
  PersistentVolume: under('spec', 'csi', 'hostPath', 'local', 'nfs', 'volumeMode', 'nodeAffinity'),
  Secret: ['type'],
  ResourceQuota: ['spec.scopes'],
  'RoleBinding.rbac.authorization.k8s.io': ['roleRef'],
  'ClusterRoleBinding.rbac.authorization.k8s.io': ['roleRef'],
  'StorageClass.storage.k8s.io': ['provisioner', 'parameters', 'reclaimPolicy', 'volumeBindingMode'],
  'CSIDriver.storage.k8s.io': under('spec', 'attachRequired', 'volumeLifecycleModes'),
  'IngressClass.networking.k8s.io': ['spec.controller'],
  'PriorityClass.scheduling.k8s.io': ['value', 'preemptionPolicy'],
  'RuntimeClass.node.k8s.io': ['handler'],
  'EndpointSlice.discovery.k8s.io': ['addressType'],
};

export function immutableMismatches(live: KubeObject, found: readonly Mismatch[]): Mismatch[] {
  const fields = immutableFieldsOf(live, found);
  return found.filter((one) => fields.some((field) => isUnder(field, one)));
}

/** The immutable fields that would change, each as a whole. */
export function changedImmutableFields(live: KubeObject, found: readonly Mismatch[]): string[] {
  return immutableFieldsOf(live, found).filter((field) => found.some((one) => isUnder(field, one)));
}

function immutableFieldsOf(live: KubeObject, found: readonly Mismatch[]): readonly string[] {
  const kind = kindOf(live);
  if (['ConfigMap', 'Secret'].includes(kind) && at(live, 'immutable') === true)
    return ['data', 'binaryData', 'immutable'];
  if (kind !== 'Service') return IMMUTABLE[kind] ?? [];
  // A Service's class and its address may come and go with the type that has them.
  const type = found.find((one) => isUnder('spec.type', one));
  const types = [type?.declared, type?.live];
  return under(
    'spec',
    ...(types.includes('ExternalName') ? [] : ['clusterIP']),
    ...(types.includes('LoadBalancer') ? [] : ['loadBalancerClass']),
  );
}

function isUnder(field: string, { path }: Mismatch): boolean {
  return isWithin(formatPath(path), field);
}
