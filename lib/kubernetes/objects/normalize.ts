import { kindOf } from './identity';
import { API_SERVICE, WEBHOOKS } from './kinds';
import {
  at,
  type FieldPath,
  type Fields,
  isEmpty,
  isFields,
  isList,
  type KubeObject,
  listAt,
  omit,
  setField,
  withValueAt,
} from './object';

/** Fields that the server keeps. An export still carries them; applied again, they would tie it to its old cluster. */
export const SERVER_METADATA = [
  ...['uid', 'resourceVersion', 'generation', 'selfLink', 'managedFields'],
  ...['creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds'],
];
const SERVER_ANNOTATIONS = ['kubectl.kubernetes.io/last-applied-configuration', 'deployment.kubernetes.io/revision'];

/**
 * The object as we apply it: keys sorted; no status, server-kept fields or placeholders for controllers to fill.
 * Its nulls are gone already, by `asObject`. Clusters store the digest of this form, so it must not change.
 */
export function normalize(declared: KubeObject): KubeObject {
  const { apiVersion, kind, metadata } = declared;
  const tidied = sorted({
    ...omit(declared, ['status']),
    metadata: { ...omit(metadata, SERVER_METADATA), annotations: omit(metadata.annotations, SERVER_ANNOTATIONS) },
  }) as KubeObject;
  const { name, namespace } = tidied.metadata;
  const object: KubeObject = {
    apiVersion,
    kind,
    metadata: { name, ...(namespace ? { namespace } : {}), ...omit(tidied.metadata, ['namespace']) },
    ...omit(tidied, ['metadata']),
  };
  const isExport = metadata.uid !== undefined || metadata.resourceVersion !== undefined;
  return [...placeholders(object), ...(isExport ? assignedFields(object) : [])].reduce(
    (rest, path) => withValueAt(rest, path, undefined),
    object,
  );
}

function sorted(value: unknown): unknown {
  if (isList(value)) return value.map(sorted);
  if (!isFields(value)) return value;
  const fields = {};
  for (const key of Object.keys(value).sort()) if (value[key] !== undefined) setField(fields, key, sorted(value[key]));
  return fields;
}

/** Empty values that would take a field from the controller that fills it in. */
function placeholders(object: KubeObject): FieldPath[] {
  const kind = kindOf(object);
  const paths: FieldPath[] = [['metadata', 'labels'], ['metadata', 'annotations'], ...controllerFilledPaths(object)];
  if (kind === 'Service') paths.push(['spec', 'clusterIP']);
  if (kind === 'ClusterRole.rbac.authorization.k8s.io' && object.aggregationRule) paths.push(['rules']);
  return paths.filter((path) => {
    const value = at(object, ...path);
    return value === '' || (typeof value === 'object' && isEmpty(value as Fields));
  });
}

/** Fields that a certificate injector or a cloud's admission enforcer writes after us. */
export function controllerFilledPaths(object: KubeObject): FieldPath[] {
  const kind = kindOf(object);
  if (kind === API_SERVICE) return [['spec', 'caBundle']];
  if (object.kind === 'CustomResourceDefinition')
    return [['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle']];
  if (!WEBHOOKS.includes(kind)) return [];
  return listAt(object, 'webhooks').flatMap((_, index) => [
    ['webhooks', index, 'clientConfig', 'caBundle'],
    ['webhooks', index, 'namespaceSelector'],
    ['webhooks', index, 'objectSelector'],
  ]);
}

/** What the old cluster chose for an exported object. */
function assignedFields(object: KubeObject): FieldPath[] {
  const kind = kindOf(object);
  const paths: FieldPath[] = [['metadata', 'ownerReferences']];
  if (kind === 'Service' && at(object, 'spec', 'clusterIP') !== 'None')
    paths.push(['spec', 'clusterIP'], ['spec', 'clusterIPs']);
  if (kind === 'Job.batch' && at(object, 'spec', 'manualSelector') !== true) {
    const labels = ['controller-uid', 'job-name'].flatMap((label) => [label, `batch.kubernetes.io/${label}`]);
    paths.push(
      ['spec', 'selector'],
      ...labels.flatMap((label) => [
        ['metadata', 'labels', label],
        ['spec', 'template', 'metadata', 'labels', label],
      ]),
    );
  }
  return paths;
}
