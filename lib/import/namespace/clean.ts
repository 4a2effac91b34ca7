import { fieldSetsIn, kindOfManager, LAST_APPLIED } from '../../cluster/owners/managed-fields';
import { CONTROL_PLANE } from '../../cluster/snapshot/redact';
import { anyField, formatPath } from '../../kubernetes/objects/field-path';
import { kindOf, NAMESPACE, splitApiVersion } from '../../kubernetes/objects/identity';
import { isBuiltIn } from '../../kubernetes/objects/kinds';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  filterEntries,
  isEmpty,
  isFields,
  isList,
  type KubeObject,
  mapValues,
  omit,
  sameJson,
} from '../../kubernetes/objects/object';
import { isDefaultAt } from '../../kubernetes/schemas/defaults';
import { type Schema, versionsOf } from '../../kubernetes/schemas/schema';
import { asText } from '../../kubernetes/views/tolerant';
import { declaredIn, isAutoscaled, type IsDeclared } from './declared';

/** Labels and annotations that Kubernetes writes. */
const SERVER_KEYS =
  /^(?:kubernetes\.io\/metadata\.name$|deployment\.kubernetes\.io\/|deprecated\.daemonset\.|(?:pv|volume)\.kubernetes\.io\/|volume\.beta\.kubernetes\.io\/storage-provisioner$)/;
/** The cluster chooses these, unless someone did. */
const isAssigned = anyField('spec.clusterIP', 'spec.healthCheckNodePort', 'spec.ports.nodePort', 'spec.volumeName');
/** Empty, these mean the same as absent. Others do not, such as an `emptyDir` or a `podSelector`. */
const meansNothing = anyField(
  ...['containers', 'initContainers', 'ephemeralContainers'].map((list) => `**.${list}.resources`),
  ...['spec.securityContext', 'strategy', 'updateStrategy', 'rollingUpdate'].map((field) => `**.${field}`),
  ...['persistentVolumeClaimRetentionPolicy', 'status', 'metadata'].map((field) => `**.${field}`),
);
/** The keys in these are the user's. */
const isInUsersMap = anyField(
  ...['labels', 'annotations', 'matchLabels', 'nodeSelector'].map((map) => `**.${map}.**`),
  'spec.selector.**',
  'spec.limits.**',
);

/**
 * A live object as someone would write it. Applying that changes nothing. A default stays only if it was declared.
 * @param crd Of a custom resource, for its defaults.
 * @param autoscalers Those of its namespace.
 */
export function cleanManifest(live: KubeObject, crd?: KubeObject, autoscalers: readonly KubeObject[] = []): KubeObject {
  const { apiVersion, kind } = live;
  const { name, namespace, finalizers } = live.metadata;
  const written = (map: unknown): Fields =>
    filterEntries(fieldsAt(map), (key) => key !== LAST_APPLIED && !SERVER_KEYS.test(key));
  const maps = { labels: written(live.metadata.labels), annotations: written(live.metadata.annotations) };
  const metadata = {
    name,
    ...(namespace ? { namespace } : {}),
    ...filterEntries(maps, (_, map) => !isEmpty(map)),
    ...(isSetByUser(live, 'finalizers') && finalizers ? { finalizers } : {}),
  };
  const content = omit(live, ['apiVersion', 'kind', 'metadata', 'status']);
  return {
    apiVersion,
    kind,
    metadata,
    ...(kindOf(live) === NAMESPACE ? {} : cleanContent(content, live, crd, declaredIn(live, crd, autoscalers))),
  };
}

function cleanContent(content: Fields, live: KubeObject, crd: KubeObject | undefined, isDeclared: IsDeclared): Fields {
  if (isBuiltIn(kindOf(live)))
    return content.spec ? { ...content, spec: withoutDefaults(content.spec, ['spec'], live, isDeclared) } : content;
  const { version } = splitApiVersion(live.apiVersion);
  const served = crd && versionsOf(crd).find(({ name }) => name === version);
  return fieldsAt(withoutSchemaDefaults(content, served?.schema?.openAPIV3Schema, [], isDeclared));
}

function withoutDefaults(value: unknown, path: FieldPath, live: KubeObject, isDeclared: IsDeclared): unknown {
  if (isList(value)) return value.map((item, index) => withoutDefaults(item, [...path, index], live, isDeclared));
  if (!isFields(value)) return value;
  const cleaned = mapValues(value, (child, key) => withoutDefaults(child, [...path, key], live, isDeclared));
  return filterEntries(cleaned, (key, child) => !isSetByServer([...path, key], child, value, live, isDeclared));
}

function isSetByServer(
  path: FieldPath,
  value: unknown,
  parent: Fields,
  live: KubeObject,
  isDeclared: IsDeclared,
): boolean {
  const text = formatPath(path);
  if (isInUsersMap(path.slice(0, -1))) return false;
  if (isFields(value)) return isEmpty(value) && meansNothing(path);
  // A claim that was bound to a volume made by hand needs that very volume.
  if (text === 'spec.volumeName' && !isProvisioned(live)) return false;
  if (isAssigned(path)) return value !== 'None' && !isSetByUser(live, String(path.at(-1)));
  if (text === 'spec.replicas' && isAutoscaled(live)) return true;
  return isDefault(path, value, parent, live) && !isDeclared(path);
}

function isDefault(path: FieldPath, value: unknown, parent: Fields, live: KubeObject): boolean {
  const field = String(path.at(-1));
  switch (field) {
    case 'imagePullPolicy':
      return value === defaultPullPolicy(asText(parent.image) ?? '');
    case 'targetPort':
      return value === parent.port;
    case 'ipFamilies':
      return !isSetByUser(live, field);
    case 'completions':
    case 'parallelism':
      return parent.completions === 1 && parent.parallelism === 1;
    default:
      return isDefaultAt(path, value);
  }
}

function defaultPullPolicy(image: string): string {
  const [, tag, digest] = /(?::([\w.-]+))?(@.+)?$/.exec(image) ?? [];
  return tag === 'latest' || (!tag && !digest) ? 'Always' : 'IfNotPresent';
}

/** Whether a person or their tool set a field of this name. */
function isSetByUser(live: KubeObject, field: string): boolean {
  return fieldSetsIn(live).some(
    (set) =>
      !CONTROL_PLANE.includes(set.manager) &&
      kindOfManager(set) !== 'controller' &&
      JSON.stringify(set.fields).includes(`"f:${field}"`),
  );
}

function isProvisioned({ metadata }: KubeObject): boolean {
  return Object.keys(metadata.annotations ?? {}).some((key) => key.endsWith('/storage-provisioner'));
}

function withoutSchemaDefaults(
  value: unknown,
  schema: Schema | undefined,
  path: FieldPath,
  isDeclared: IsDeclared,
): unknown {
  if (isList(value))
    return value.map((item, index) => withoutSchemaDefaults(item, schema?.items, [...path, index], isDeclared));
  if (!isFields(value)) return value;
  const propertyOf = (key: string): Schema | undefined => at(schema?.properties, key) as Schema | undefined;
  const ofOtherKeys = typeof schema?.additionalProperties === 'object' ? schema.additionalProperties : undefined;
  const given = filterEntries(
    value,
    (key, child) => !sameJson(child, propertyOf(key)?.default) || isDeclared([...path, key]),
  );
  return mapValues(given, (child, key) =>
    withoutSchemaDefaults(child, propertyOf(key) ?? ofOtherKeys, [...path, key], isDeclared),
  );
}
