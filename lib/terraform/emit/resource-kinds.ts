import { at, isList, textAt } from '../../kubernetes/objects/object';
import { MANIFEST } from './address';

// Source: hashicorp/terraform-provider-kubernetes 2.38 to 3.2, the ResourcesMap of kubernetes/provider.go and
// internal/framework.
// Left out are those that patch someone's object (kubernetes_labels, kubernetes_default_service_account and the like).
// So is kubernetes_certificate_signing_request, which deletes its object as soon as it has the certificate.

/** By apiVersion and kind: the resource types that create one, without their "kubernetes_". */
const TYPES: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>> = {
  v1: {
    ConfigMap: ['config_map', 'config_map_v1'],
    Endpoints: ['endpoints', 'endpoints_v1'],
    LimitRange: ['limit_range', 'limit_range_v1'],
    Namespace: ['namespace', 'namespace_v1'],
    PersistentVolume: ['persistent_volume', 'persistent_volume_v1'],
    PersistentVolumeClaim: ['persistent_volume_claim', 'persistent_volume_claim_v1'],
    Pod: ['pod', 'pod_v1'],
    ReplicationController: ['replication_controller', 'replication_controller_v1'],
    ResourceQuota: ['resource_quota', 'resource_quota_v1'],
    Secret: ['secret', 'secret_v1'],
    Service: ['service', 'service_v1'],
    ServiceAccount: ['service_account', 'service_account_v1'],
  },
  'admissionregistration.k8s.io/v1': {
    MutatingWebhookConfiguration: ['mutating_webhook_configuration', 'mutating_webhook_configuration_v1'],
    ValidatingAdmissionPolicy: ['validating_admission_policy_v1'],
    ValidatingWebhookConfiguration: ['validating_webhook_configuration', 'validating_webhook_configuration_v1'],
  },
  'apiregistration.k8s.io/v1': { APIService: ['api_service', 'api_service_v1'] },
  'apps/v1': {
    DaemonSet: ['daemonset', 'daemon_set_v1'],
    Deployment: ['deployment', 'deployment_v1'],
    StatefulSet: ['stateful_set', 'stateful_set_v1'],
  },
  // The first two write autoscaling/v1, which hides all metrics but one in annotations.
  'autoscaling/v2': {
    HorizontalPodAutoscaler: [
      'horizontal_pod_autoscaler',
      'horizontal_pod_autoscaler_v1',
      'horizontal_pod_autoscaler_v2',
    ],
  },
  'autoscaling/v2beta2': { HorizontalPodAutoscaler: ['horizontal_pod_autoscaler_v2beta2'] },
  'batch/v1': { CronJob: ['cron_job_v1'], Job: ['job', 'job_v1'] },
  'batch/v1beta1': { CronJob: ['cron_job'] },
  'discovery.k8s.io/v1': { EndpointSlice: ['endpoint_slice_v1'] },
  'extensions/v1beta1': { Ingress: ['ingress'] },
  'networking.k8s.io/v1': {
    Ingress: ['ingress_v1'],
    IngressClass: ['ingress_class', 'ingress_class_v1'],
    NetworkPolicy: ['network_policy', 'network_policy_v1'],
  },
  'node.k8s.io/v1': { RuntimeClass: ['runtime_class_v1'] },
  'policy/v1': { PodDisruptionBudget: ['pod_disruption_budget_v1'] },
  'policy/v1beta1': {
    PodDisruptionBudget: ['pod_disruption_budget'],
    PodSecurityPolicy: ['pod_security_policy', 'pod_security_policy_v1beta1'],
  },
  'rbac.authorization.k8s.io/v1': {
    ClusterRole: ['cluster_role', 'cluster_role_v1'],
    ClusterRoleBinding: ['cluster_role_binding', 'cluster_role_binding_v1'],
    Role: ['role', 'role_v1'],
    RoleBinding: ['role_binding', 'role_binding_v1'],
  },
  'scheduling.k8s.io/v1': { PriorityClass: ['priority_class', 'priority_class_v1'] },
  'storage.k8s.io/v1': { CSIDriver: ['csi_driver_v1'], StorageClass: ['storage_class', 'storage_class_v1'] },
  'storage.k8s.io/v1beta1': { CSIDriver: ['csi_driver'] },
};

const KINDS = new Map(
  Object.entries(TYPES).flatMap(([apiVersion, kinds]) =>
    Object.entries(kinds).flatMap(([kind, types]) => types.map((type) => [`kubernetes_${type}`, { apiVersion, kind }])),
  ) as [string, { apiVersion: string; kind: string }][],
);

/** Each part is as the resource gives it, so it may be missing, or hold an expression. */
export interface CreatedObject {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly name?: string;
  /** A typed resource of a namespaced kind that gives none means "default". */
  readonly namespace?: string;
}

/**
 * The Kubernetes object that a Terraform resource creates; undefined for a type that creates none.
 * @param body Its arguments, from Terraform JSON or from a plan.
 */
export function objectCreatedBy(type: string, body: unknown): CreatedObject | undefined {
  const source = type === MANIFEST ? at(body, 'manifest') : body;
  const kind =
    type === MANIFEST ? { apiVersion: textAt(source, 'apiVersion'), kind: textAt(source, 'kind') } : KINDS.get(type);
  const block = at(source, 'metadata');
  const metadata = isList(block) ? block[0] : block;
  return kind && { ...kind, name: textAt(metadata, 'name'), namespace: textAt(metadata, 'namespace') };
}
