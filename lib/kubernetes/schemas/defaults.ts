import { anyField } from '../objects/field-path';
import { type FieldPath, isFields } from '../objects/object';

// What the API server does to built-in kinds, and its published schemas do not say.
// Source: the defaults.go files under pkg/apis, and the Go types in k8s.io/api, of Kubernetes 1.34.

const inSpec = (...fields: string[]): string[] => fields.map((field) => `spec.${field}`);
const inProbes = (...fields: string[]): string[] =>
  ['liveness', 'readiness', 'startup'].flatMap((probe) => fields.map((field) => `**.${probe}Probe.${field}`));

/** Each value, with the fields that default to it. */
const DEFAULTS = new Map<unknown, readonly string[]>([
  [0, inSpec('updateStrategy.rollingUpdate.maxSurge', 'updateStrategy.rollingUpdate.partition')],
  [
    1,
    [
      ...inSpec('replicas', 'minReplicas', 'completions', 'parallelism', 'failedJobsHistoryLimit'),
      'spec.updateStrategy.rollingUpdate.maxUnavailable',
      ...inProbes('timeoutSeconds', 'successThreshold'),
    ],
  ],
  [3, ['spec.successfulJobsHistoryLimit', ...inProbes('failureThreshold')]],
  [6, ['spec.backoffLimit']],
  [10, ['spec.revisionHistoryLimit', 'webhooks.timeoutSeconds', ...inProbes('periodSeconds')]],
  [30, ['**.spec.terminationGracePeriodSeconds']],
  [420, ['**.defaultMode']],
  [443, ['**.service.port']],
  [600, ['spec.progressDeadlineSeconds']],
  [3600, ['**.serviceAccountToken.expirationSeconds']],
  [false, inSpec('suspend', 'manualSelector')],
  [true, ['spec.allocateLoadBalancerNodePorts']],
  ['', ['**.grpc.service', '**.hostPath.type']],
  ['*', ['**.rules.scope', '**.resourceRules.scope', '**.excludeResourceRules.scope']],
  ['/', ['**.httpGet.path']],
  ['/dev/termination-log', ['**.terminationMessagePath']],
  ['0', ['**.resourceFieldRef.divisor']],
  ['25%', inSpec('strategy.rollingUpdate.maxSurge', 'strategy.rollingUpdate.maxUnavailable')],
  ['Allow', ['spec.concurrencyPolicy']],
  ['Always', ['**.spec.restartPolicy']],
  ['Cluster', inSpec('internalTrafficPolicy', 'externalTrafficPolicy')],
  ['ClusterFirst', ['**.spec.dnsPolicy']],
  ['ClusterIP', ['spec.type']],
  ['default-scheduler', ['**.spec.schedulerName']],
  ['Equivalent', ['**.matchPolicy']],
  ['Fail', ['webhooks.failurePolicy']],
  ['File', ['**.terminationMessagePolicy']],
  ['Filesystem', ['**.spec.volumeMode']],
  ['HTTP', ['**.httpGet.scheme']],
  ['Never', ['webhooks.reinvocationPolicy']],
  ['None', inSpec('sessionAffinity', 'conversion.strategy')],
  ['NonIndexed', ['spec.completionMode']],
  ['Opaque', ['type']],
  ['OrderedReady', ['spec.podManagementPolicy']],
  ['rbac.authorization.k8s.io', ['subjects.apiGroup', 'roleRef.apiGroup']],
  ['Retain', ['spec.persistentVolumeClaimRetentionPolicy.**']],
  ['RollingUpdate', inSpec('strategy.type', 'updateStrategy.type')],
  ['SingleStack', ['spec.ipFamilyPolicy']],
  ['TCP', ['**.ports.protocol']],
  ['TerminatingOrFailed', ['spec.podReplacementPolicy']],
  ['v1', ['**.fieldRef.apiVersion']],
]);

const IS_DEFAULT_OF = new Map([...DEFAULTS].map(([value, fields]) => [value, anyField(...fields)]));

/** The server chooses the value. */
const isAllocated = anyField(
  ...inSpec('clusterIP', 'clusterIPs', 'ipFamilies', 'healthCheckNodePort', 'ports.nodePort', 'ports.targetPort'),
  ...inSpec('names.singular', 'names.listKind', 'limits.default.**', 'limits.defaultRequest.**'),
  ...['apiVersion', 'kind', 'status.phase', 'metadata.creationTimestamp'].map(
    (field) => `spec.volumeClaimTemplates.${field}`,
  ),
  '**.spec.serviceAccount',
  '**.imagePullPolicy',
);

/** Fields in which false, 0 or "" means something else than no value. */
const ZERO_MATTERS = new Set<unknown>([
  ...['allowPrivilegeEscalation', 'automountServiceAccountToken', 'hostUsers', 'enableServiceLinks'],
  ...['runAsUser', 'runAsGroup', 'fsGroup', 'storageClassName', 'tolerationSeconds'],
]);
/** Further fields whose zero the server stores. It drops any other. */
const ZERO_KEPT = new Set<unknown>([
  ...['privileged', 'runAsNonRoot', 'readOnlyRootFilesystem', 'optional', 'shareProcessNamespace', 'immutable'],
  ...['setHostnameAsFQDN', 'allowVolumeExpansion', 'minAvailable', 'maxUnavailable', 'mode', 'suspend', 'replicas'],
  ...['revisionHistoryLimit', 'terminationGracePeriodSeconds', 'backoffLimit', 'maxSurge', 'defaultMode'],
  ...['successfulJobsHistoryLimit', 'failedJobsHistoryLimit', 'allocateLoadBalancerNodePorts', 'parallelism'],
]);

export function zeroMatters(path: FieldPath): boolean {
  return ZERO_MATTERS.has(path.at(-1));
}

export function keepsZero(path: FieldPath): boolean {
  return zeroMatters(path) || ZERO_KEPT.has(path.at(-1));
}

/** Whether the server would put this value at the path if nobody set it. A map counts if all in it does. */
export function isDefaultAt(path: FieldPath, value: unknown): boolean {
  if (isFields(value)) return Object.keys(value).every((key) => isDefaultAt([...path, key], value[key]));
  return value === null || IS_DEFAULT_OF.get(value)?.(path) === true || isAllocated(path);
}
