import { kindOf } from '../../kubernetes/identity';
import { at, type KubeObject } from '../../kubernetes/object';
import type { Mismatch } from './compare';

const under = (parent: string, ...fields: string[]): string[] => fields.map((field) => `${parent}.${field}`);

/** Fields that the API server refuses to change, by kind. */
const IMMUTABLE: Readonly<Record<string, readonly string[]>> = {
  'Deployment.apps': ['spec.selector'],
  'DaemonSet.apps': ['spec.selector'],
  'ReplicaSet.apps': ['spec.selector'],
  'StatefulSet.apps': under('spec', 'selector', 'serviceName', 'volumeClaimTemplates', 'podManagementPolicy'),
  'Job.batch': under('spec', 'selector', 'template', 'completionMode', 'podFailurePolicy'),
  Service: under('spec', 'clusterIP', 'loadBalancerClass'),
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
  const kind = kindOf(live);
  const isSealed = ['ConfigMap', 'Secret'].includes(kind) && at(live, 'immutable') === true;
  const fields = isSealed ? ['data', 'binaryData', 'immutable'] : (IMMUTABLE[kind] ?? []);
  return found.filter(({ path }) => fields.some((field) => `${path.join('.')}.`.startsWith(`${field}.`)));
}
