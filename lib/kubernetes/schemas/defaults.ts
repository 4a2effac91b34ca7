import { type FieldPath, isFields } from '../objects/object';

// What the API server does to built-in kinds, and its published schemas do not say.
// Source: the defaults.go files under pkg/apis, and the Go types in k8s.io/api, of Kubernetes 1.34.

/** The server chooses the value. */
const ALLOCATED = Symbol('allocated');

/** Each with the end of a path, written without list positions. */
const DEFAULTS: readonly (readonly [path: RegExp, value: unknown])[] = [
  [/^spec\.(replicas|minReplicas|completions|parallelism)$/, 1],
  [/^spec\.revisionHistoryLimit$/, 10],
  [/^spec\.progressDeadlineSeconds$/, 600],
  [/^spec\.(strategy|updateStrategy)\.type$/, 'RollingUpdate'],
  [/^spec\.strategy\.rollingUpdate\.max(Surge|Unavailable)$/, '25%'],
  [/^spec\.updateStrategy\.rollingUpdate\.(maxSurge|partition)$/, 0],
  [/^spec\.updateStrategy\.rollingUpdate\.maxUnavailable$/, 1],
  [/^spec\.podManagementPolicy$/, 'OrderedReady'],
  [/^spec\.persistentVolumeClaimRetentionPolicy\.when\w+$/, 'Retain'],
  [/^spec\.volumeClaimTemplates\.(apiVersion|kind|status\.phase|metadata\.creationTimestamp)$/, ALLOCATED],
  [/spec\.volumeMode$/, 'Filesystem'],
  [/^spec\.backoffLimit$/, 6],
  [/^spec\.completionMode$/, 'NonIndexed'],
  [/^spec\.(suspend|manualSelector)$/, false],
  [/^spec\.podReplacementPolicy$/, 'TerminatingOrFailed'],
  [/^spec\.concurrencyPolicy$/, 'Allow'],
  [/^spec\.successfulJobsHistoryLimit$/, 3],
  [/^spec\.failedJobsHistoryLimit$/, 1],
  [/spec\.dnsPolicy$/, 'ClusterFirst'],
  [/spec\.restartPolicy$/, 'Always'],
  [/spec\.schedulerName$/, 'default-scheduler'],
  [/spec\.terminationGracePeriodSeconds$/, 30],
  [/spec\.serviceAccount$|\.imagePullPolicy$/, ALLOCATED],
  [/\.terminationMessagePath$/, '/dev/termination-log'],
  [/\.terminationMessagePolicy$/, 'File'],
  [/Probe\.(timeoutSeconds|successThreshold)$/, 1],
  [/Probe\.periodSeconds$/, 10],
  [/Probe\.failureThreshold$/, 3],
  [/\.httpGet\.scheme$/, 'HTTP'],
  [/\.httpGet\.path$/, '/'],
  [/\.(grpc\.service|hostPath\.type)$/, ''],
  [/\.fieldRef\.apiVersion$/, 'v1'],
  [/\.resourceFieldRef\.divisor$/, '0'],
  [/\.defaultMode$/, 420],
  [/\.serviceAccountToken\.expirationSeconds$/, 3600],
  [/ports\.protocol$/, 'TCP'],
  [/^spec\.type$/, 'ClusterIP'],
  [/^spec\.sessionAffinity$/, 'None'],
  [/^spec\.(internal|external)TrafficPolicy$/, 'Cluster'],
  [/^spec\.ipFamilyPolicy$/, 'SingleStack'],
  [/^spec\.allocateLoadBalancerNodePorts$/, true],
  [/^spec\.(clusterIPs?|ipFamilies|healthCheckNodePort|ports\.(nodePort|targetPort))$/, ALLOCATED],
  [/^spec\.limits\.(default|defaultRequest)\./, ALLOCATED],
  [/^(subjects|roleRef)\.apiGroup$/, 'rbac.authorization.k8s.io'],
  [/[rR]ules\.scope$/, '*'],
  [/^webhooks\.failurePolicy$/, 'Fail'],
  [/\.matchPolicy$/, 'Equivalent'],
  [/^webhooks\.reinvocationPolicy$/, 'Never'],
  [/^webhooks\.timeoutSeconds$/, 10],
  [/\.service\.port$/, 443],
  [/^spec\.conversion\.strategy$/, 'None'],
  [/^spec\.names\.(singular|listKind)$/, ALLOCATED],
  [/^type$/, 'Opaque'],
];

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
  const text = path.filter((step) => typeof step === 'string').join('.');
  return (
    value === null ||
    DEFAULTS.some(([pattern, fallback]) => pattern.test(text) && (fallback === ALLOCATED || fallback === value))
  );
}
