import { CRD, type KindId, NAMESPACE, splitKindId } from './identity';
import { at, type FieldPath, type Fields, fieldsAt, type KubeObject, listAt } from './object';

/** Kubernetes' own API groups, each with its cluster-scoped kinds. Stages depend on this list, so it only grows with Kubernetes. */
const BUILT_IN_GROUPS: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    '': ['Namespace', 'Node', 'PersistentVolume'],
    'admissionregistration.k8s.io': [
      'MutatingAdmissionPolicy',
      'MutatingAdmissionPolicyBinding',
      'MutatingWebhookConfiguration',
      'ValidatingAdmissionPolicy',
      'ValidatingAdmissionPolicyBinding',
      'ValidatingWebhookConfiguration',
    ],
    'apiextensions.k8s.io': ['CustomResourceDefinition'],
    'apiregistration.k8s.io': ['APIService'],
    apps: [],
    autoscaling: [],
    batch: [],
    'certificates.k8s.io': ['CertificateSigningRequest', 'ClusterTrustBundle'],
    'coordination.k8s.io': [],
    'discovery.k8s.io': [],
    'events.k8s.io': [],
    'flowcontrol.apiserver.k8s.io': ['FlowSchema', 'PriorityLevelConfiguration'],
    'networking.k8s.io': ['IngressClass', 'IPAddress', 'ServiceCIDR'],
    'node.k8s.io': ['RuntimeClass'],
    policy: ['PodSecurityPolicy'],
    'rbac.authorization.k8s.io': ['ClusterRole', 'ClusterRoleBinding'],
    'resource.k8s.io': ['DeviceClass', 'ResourceSlice'],
    'scheduling.k8s.io': ['PriorityClass'],
    'storage.k8s.io': ['CSIDriver', 'CSINode', 'StorageClass', 'VolumeAttachment', 'VolumeAttributesClass'],
  }),
);

export const API_SERVICE: KindId = 'APIService.apiregistration.k8s.io';
export const AUTOSCALER: KindId = 'HorizontalPodAutoscaler.autoscaling';
export const CSI_DRIVER: KindId = 'CSIDriver.storage.k8s.io';
export const HELM_CHART: KindId = 'HelmChart.helm.cattle.io';
export const INGRESS_CLASS: KindId = 'IngressClass.networking.k8s.io';
export const STORAGE_CLASS: KindId = 'StorageClass.storage.k8s.io';
export const CONTROLLERS: readonly KindId[] = ['Deployment.apps', 'DaemonSet.apps', 'StatefulSet.apps'];
export const MUTATING_WEBHOOKS: KindId = 'MutatingWebhookConfiguration.admissionregistration.k8s.io';
export const WEBHOOKS: readonly KindId[] = [
  MUTATING_WEBHOOKS,
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
];

const USUAL_KINDS = [
  ...[
    'ConfigMap',
    'Secret',
    'Service',
    'ServiceAccount',
    'Pod',
    'PersistentVolumeClaim',
    'LimitRange',
    'ResourceQuota',
  ],
  ...['Deployment', 'DaemonSet', 'StatefulSet', 'Job', 'CronJob', 'HorizontalPodAutoscaler', 'PodDisruptionBudget'],
  ...['Ingress', 'NetworkPolicy', 'Role', 'RoleBinding', ...[...BUILT_IN_GROUPS.values()].flat()],
];

/** The built-in kind that this one spells in other capitals, if any. */
export function properSpellingOf(kind: string): string | undefined {
  return USUAL_KINDS.includes(kind)
    ? undefined
    : USUAL_KINDS.find((usual) => usual.toLowerCase() === kind.toLowerCase());
}

export function isBuiltIn(kind: KindId): boolean {
  return BUILT_IN_GROUPS.has(splitKindId(kind).group);
}

/** Whether a built-in kind lives in namespaces; undefined for any other kind. */
export function isBuiltInNamespaced(id: KindId): boolean | undefined {
  const { kind, group } = splitKindId(id);
  const clusterScoped = BUILT_IN_GROUPS.get(group);
  return clusterScoped && !clusterScoped.includes(kind);
}

export const STAGES = ['retained', 'addons', 'resources'] as const;
export type Stage = (typeof STAGES)[number];

export function stageOf(kind: KindId): Stage {
  if (kind === NAMESPACE || kind === CRD) return 'retained';
  return isBuiltIn(kind) ? 'addons' : 'resources';
}

/** Whether deleting the object would take data with it. */
export function holdsData(kind: KindId, object: KubeObject): boolean {
  return (
    [NAMESPACE, CRD, 'PersistentVolume', 'PersistentVolumeClaim'].includes(kind) ||
    (kind === 'StatefulSet.apps' &&
      at(object, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete')
  );
}

/** Whether an object of this kind does its work by running once, rather than by existing. */
export function runsToCompletion(kind: KindId): boolean {
  return kind === 'Job.batch' || kind === 'Pod';
}

export function isSystemNamespace(name: string): boolean {
  return name === 'default' || name.startsWith('kube-');
}

const TEMPLATED = [...CONTROLLERS, 'ReplicaSet.apps', 'ReplicationController', 'Job.batch'];

/** Where a workload of this kind keeps its pod spec; undefined if it runs no pods. */
export function podSpecPath(kind: KindId): FieldPath | undefined {
  if (kind === 'Pod') return ['spec'];
  if (kind === 'CronJob.batch') return ['spec', 'jobTemplate', 'spec', 'template', 'spec'];
  return TEMPLATED.includes(kind) ? ['spec', 'template', 'spec'] : undefined;
}

export function containersOf(podSpec: unknown): Fields[] {
  return [...listAt(podSpec, 'initContainers'), ...listAt(podSpec, 'containers')].map((item) => fieldsAt(item));
}

const DEFAULT_CLASS_MARK = /^(storageclass(\.beta)?|ingressclass)\.kubernetes\.io\/is-default-class$/;

/** For a StorageClass or an IngressClass. */
export function isDefaultClass({ metadata }: KubeObject): boolean {
  return Object.entries(metadata.annotations ?? {}).some(
    ([key, value]) => value === 'true' && DEFAULT_CLASS_MARK.test(key),
  );
}
