import { kindOf } from '../../kubernetes/objects/identity';
import { HELM_CHART, isBuiltIn, podSpecPath } from '../../kubernetes/objects/kinds';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  filterEntries,
  isEmpty,
  type KubeObject,
  listAt,
  mapStrings,
  omit,
  pick,
  textAt,
  withValueAt,
} from '../../kubernetes/objects/object';
import { INVENTORY_LABEL, PLATFORM_LABEL } from '../../model/marks';
import type { LiveMetadata, LiveObject, ManagerSummary } from '../../model/snapshot';
import { secretsIn } from '../../secrets/classifier';
import { fieldSetsIn, lastAppliedShape } from '../owners/managed-fields';
import { isPlanningAnnotation, planningFlag } from './allow-list';

/** Annotations that hold a copy of the object, or of a node's command line. */
const COPIES =
  /last-applied|^objectset\.rio\.cattle\.io\/applied$|^kapp\.k14s\.io\/original|^(k3s|rke2)\.io\/node-(args|env)$/;

export function isCopyOfObject(annotation: string): boolean {
  return COPIES.test(annotation);
}

/** Field managers whose writes say nothing of who owns or has edited an object. */
export const CONTROL_PLANE: readonly string[] = [
  'kube-apiserver',
  'kube-controller-manager',
  'k3s',
  'clusterrole-aggregation-controller',
];
const METADATA = [
  'name',
  'namespace',
  'uid',
  'resourceVersion',
  'generation',
  'deletionTimestamp',
  'labels',
  'finalizers',
  'ownerReferences',
];
const STATUS = ['conditions', 'storedVersions', 'nodeInfo', 'phase', 'loadBalancer'];

/**
 * What a run holds of an object; `forSaving` keeps less. A Secret loses its data. Passwords also turn up in ConfigMaps, custom resources
 * and pod specs, so those keep their values only if a platform declares or manages them.
 */
export function redact(object: KubeObject, isDeclared: boolean): LiveObject {
  const { apiVersion, kind } = object;
  const id = kindOf(object);
  const labels = object.metadata.labels ?? {};
  const content = omit(object, ['apiVersion', 'kind', 'metadata', 'status']);
  const withhold = (kept: Fields): LiveObject => ({
    apiVersion,
    kind,
    metadata: metadataOf(object, true, isDeclared),
    ...kept,
  });

  if (id === 'Secret') return withhold({});
  if (!isDeclared && !(PLATFORM_LABEL in labels) && !(INVENTORY_LABEL in labels)) {
    const podSpec = podSpecPath(id);
    if (podSpec) return withhold(summarizeWorkload(object, podSpec));
    if (id === 'ConfigMap') return withhold({});
    if (id === HELM_CHART) {
      const chart = textAt(object, 'spec', 'chart')?.replace(/^.*\/|\?.*$/g, '');
      return withhold({ spec: { chart, ...pick(fieldsAt(object, 'spec'), ['failurePolicy']) } });
    }
    // The shape stays, to show which fields a change of schema would prune.
    if (!isBuiltIn(id)) return withhold(mapStrings(content, () => '') as Fields);
  }
  const status = isBuiltIn(id) ? pick(fieldsAt(object, 'status'), id === 'Node' ? ['nodeInfo'] : STATUS) : {};
  return {
    apiVersion,
    kind,
    metadata: metadataOf(object, false, isDeclared),
    ...content,
    ...(isEmpty(status) ? {} : { status }),
  };
}

/** A Secret with its values, for comparing in memory. It must never reach a snapshot. */
export function withValues(secret: KubeObject): LiveObject {
  return { ...secret, metadata: metadataOf(secret, false, true) };
}

function metadataOf(object: KubeObject, withheld: boolean, isDeclared: boolean): LiveMetadata {
  const { metadata } = object;
  const annotations = filterEntries(metadata.annotations, (key) =>
    withheld ? isPlanningAnnotation(key) : !COPIES.test(key),
  );
  const writers = listAt(metadata, 'managedFields').flatMap(summaryOf);
  // Only a server's object has a version, and so could have managedFields.
  const hasFieldSets = isDeclared && metadata.resourceVersion !== undefined;
  const lastApplied = isDeclared && !withheld ? lastAppliedShape(object) : undefined;
  return {
    name: metadata.name,
    ...pick(metadata, METADATA),
    ...(isEmpty(annotations) ? {} : { annotations }),
    ...(writers.length > 0 ? { writers } : {}),
    ...(hasFieldSets ? { fieldSets: fieldSetsIn(object) } : {}),
    ...(lastApplied ? { lastApplied } : {}),
    ...(withheld ? { withheld } : {}),
  };
}

function summaryOf(entry: unknown): ManagerSummary[] {
  const manager = textAt(entry, 'manager') ?? '';
  const subresource = textAt(entry, 'subresource');
  // An autoscaler writes under the control plane's name.
  if (subresource === 'status' || (CONTROL_PLANE.includes(manager) && subresource !== 'scale')) return [];
  const fields = fieldsAt(entry, 'fieldsV1');
  const labels = Object.keys(fieldsAt(fields, 'f:metadata', 'f:labels')).flatMap(
    (key) => /^f:(.+)/.exec(key)?.[1] ?? [],
  );
  const isMarked = labels.includes(PLATFORM_LABEL);
  return [
    {
      manager,
      time: textAt(entry, 'time'),
      ...(Object.keys(fields).some((field) => field !== 'f:metadata') ? { content: true } : {}),
      ...(isMarked ? { marked: true } : {}),
      ...(/^brownfield-.*\.labels$/.test(manager) ? { labels } : {}),
    },
  ];
}

/** Enough to recognise a product: its images, ports and harmless flags. */
function summarizeWorkload(object: KubeObject, podSpec: FieldPath): Fields {
  const containers = listAt(object, ...podSpec, 'containers').map((container) => ({
    ...pick(fieldsAt(container), ['name', 'image', 'ports']),
    args: [...listAt(container, 'command'), ...listAt(container, 'args')].flatMap((argument) =>
      isHarmlessFlag(argument) ? argument : (planningFlag(String(argument)) ?? []),
    ),
  }));
  const summary = { spec: pick(fieldsAt(object, 'spec'), ['replicas', 'selector']) };
  const podLabels = [...podSpec.slice(0, -1), 'metadata', 'labels'];
  return withValueAt(
    withValueAt(summary, podLabels, podSpec.length > 1 ? at(object, ...podLabels) : undefined),
    podSpec,
    { ...pick(fieldsAt(object, ...podSpec), ['serviceAccountName']), containers },
  );
}

function isHarmlessFlag(argument: unknown): boolean {
  if (typeof argument !== 'string') return false;
  const isFlag = /^--[\w.-]+(=[\w.,:/-]{0,200})?$/.test(argument);
  return isFlag && !argument.includes('://') && secretsIn(argument).length === 0;
}
