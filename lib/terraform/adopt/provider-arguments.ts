import { anyField } from '../../kubernetes/objects/field-path';
import { at, type FieldPath, type Fields, fieldsAt, isList, omit } from '../../kubernetes/objects/object';
import { isDefaultAt } from '../../kubernetes/schemas/defaults';

// Where the kubernetes provider's arguments are more than Kubernetes' fields in snake case.
// Source: hashicorp/terraform-provider-kubernetes 2.38 to 3.2: the schema_*.go files of kubernetes/ for names, sets and
// defaults, and the expand functions of its structure*.go files for what is sent.

/** By argument: its field, where the block has none of the argument's own name. */
export const RENAMED: Readonly<Record<string, string>> = {
  ceph_monitors: 'monitors',
  data_disk_uri: 'diskURI',
  endpoints_name: 'endpoints',
  rados_user: 'user',
  rbd_image: 'image',
  rbd_pool: 'pool',
  storage_provisioner: 'provisioner',
  strategy: 'updateStrategy',
};

/** Arguments that steer the provider or Terraform, or that only the server sets. */
export const NOT_OF_THE_OBJECT =
  /^(id|timeouts|wait_.*|status|target_state|default_secret_name|.*_wo_revision|\/\/|count|for_each|provider|depends_on|lifecycle|provisioner|connection)$/;

/** Arguments that the provider accepts and does not send. They go by the names that their fields would have. */
const isNeverSent = anyField(
  ...[
    '**.volumes.local',
    '**.volumes.cephfs',
    'ports.protocol',
    'spec.validations.reason',
    '**.volumes.azureFile.secretNamespace',
    'spec.targetCpuUtilizationPercentage',
  ],
  ...['flexVolume', 'rbd'].map((source) => `**.volumes.${source}.secretRef.namespace`),
);

/** Text that is read as an octal number. */
export const isOctal = anyField('**.defaultMode', '**.items.mode');

/** Lists whose order means nothing. The provider has them as sets, and sends them in the order of their hashes. */
export const isSet = anyField(
  ...['**.values', '**.accessModes', '**.mountOptions', '**.namespaces', '**.supplementalGroups', '**.matchLabelKeys'],
  ...['**.monitors', '**.targetWWNs', 'spec.scopes', 'spec.externalIPs', 'spec.loadBalancerSourceRanges'],
  ...['apiGroups', 'resources', 'resourceNames', 'verbs'].map((field) => `rules.${field}`),
  ...['subsets', 'subsets.addresses', 'subsets.notReadyAddresses', 'subsets.ports', 'secrets', 'imagePullSecrets'],
);

/** Lists that say something by being empty: all names, all peers or ports, or no traffic at all. */
export const isMeantIfEmpty = anyField(
  ...['rules.resourceNames', 'spec.ingress', 'spec.ingress.from', 'spec.ingress.ports'],
  ...['spec.egress', 'spec.egress.to', 'spec.egress.ports'],
);

/** Text for which "" leaves the choice to the cluster. */
export const isChosenIfEmpty = anyField(
  ...['storageClassName', 'volumeName', 'nodeName', 'serviceAccountName', 'ingressClassName'].map(
    (field) => `**.spec.${field}`,
  ),
);

/** Each value that the provider fills in, with the fields in which it means the same as none. */
const SAME_AS_NONE = new Map<unknown, (path: FieldPath) => boolean>([
  [
    true,
    anyField(
      ...['**.automountServiceAccountToken', '**.enableServiceLinks', '**.allowPrivilegeEscalation'],
      'spec.allocateLoadBalancerNodePorts',
    ),
  ],
  [1, anyField('spec.jobTemplate.spec.completions', 'spec.jobTemplate.spec.parallelism')],
  [6, anyField('spec.jobTemplate.spec.backoffLimit')],
  ['1', anyField('**.resourceFieldRef.divisor')],
  ['default', anyField('spec.volumeClaimTemplates.metadata.namespace')],
  ['Equal', anyField('**.tolerations.operator')],
  ['None', anyField('**.volumeMounts.mountPropagation')],
]);

/** Whether the live object has what the value gives, without saying so. */
export function goesUnsaid(path: FieldPath, value: unknown, liveParent: unknown): boolean {
  const live = at(liveParent, ...path.slice(-1));
  // Parallel pods with no number of completions are a work queue.
  if (path.at(-1) === 'completions' && Number(at(liveParent, 'parallelism')) > 1) return false;
  if (isNeverSent(path)) return live === undefined || isDefaultAt(path, live);
  // The server stores a divisor that nobody gave as "0".
  return (live === undefined || live === '0') && SAME_AS_NONE.get(value)?.(path) === true;
}

/** A Pod's tolerations, with those that admission has added to the live one. The provider passes over them too. */
export function withAdmittedTolerations(declared: readonly unknown[], live: readonly unknown[]): unknown[] {
  const isAdmitted = (toleration: unknown): boolean => String(at(toleration, 'key')).startsWith('node.kubernetes.io/');
  return [...declared, ...live.slice(declared.length).filter(isAdmitted)];
}

/** A plan has each block in a list, and cdktf writes a single one without. An empty one may be null. */
export function blocksIn(value: unknown): Fields[] {
  return (isList(value) ? value : value ? [value] : []).map((block) => fieldsAt(block));
}

type Reshape = (block: Fields, type: string) => Fields;

const lifted =
  (argument: string): Reshape =>
  (block) => ({ ...omit(block, [argument]), ...blocksIn(block[argument])[0] });

const RESHAPED: readonly (readonly [(path: FieldPath) => boolean, Reshape])[] = [
  [anyField('spec'), lifted('persistent_volume_source')],
  [anyField('spec.matchConstraints.objectSelector'), lifted('label_selector')],
  [anyField('spec'), withCpuTargetAsMetric],
  [anyField('**.projected'), withOneSourceEach],
  // It is one of the item's keys, and only a plan has the provider's default.
  [anyField('**.topologySpreadConstraints'), (block): Fields => ({ when_unsatisfiable: 'DoNotSchedule', ...block })],
  [anyField('subjects'), withoutNamespaceOfPeople],
  [anyField('**.metadata'), (block): Fields => omit(block, ['uid', 'generation', 'resource_version'])],
];

/**
 * A block's arguments, nested as the fields at that path are.
 * @param type The resource's.
 */
export function reshaped(block: Fields, path: FieldPath, type: string): Fields {
  return RESHAPED.reduce((result, [isAt, reshape]) => (isAt(path) ? reshape(result, type) : result), block);
}

/** As the server converts autoscaling/v1. The resources of later versions have the argument, and ignore it. */
function withCpuTargetAsMetric(spec: Fields, type: string): Fields {
  const percentage = spec.target_cpu_utilization_percentage;
  if (!percentage || type.includes('_v2') || blocksIn(spec.metric).length > 0) return spec;
  const target = { type: 'Utilization', average_utilization: percentage };
  return { ...spec, metric: { type: 'Resource', resource: { name: 'cpu', target } } };
}

/** One `sources` block may hold many, which are sent in this order. */
function withOneSourceEach(projected: Fields): Fields {
  const sources = blocksIn(projected.sources).flatMap((block) =>
    ['secret', 'config_map', 'downward_api', 'service_account_token'].flatMap((kind) =>
      blocksIn(at(block, kind)).map((source) => ({ [kind]: source })),
    ),
  );
  return { ...projected, sources };
}

/** The provider gives every subject a namespace, which means nothing for a user or a group. */
function withoutNamespaceOfPeople(subject: Fields): Fields {
  return subject.kind === 'ServiceAccount' ? subject : omit(subject, ['namespace']);
}
