import { kindOf } from './identity';
import { API_SERVICE, isBuiltIn, WEBHOOKS } from './kinds';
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

/** Maps of text, in which the API server reads null as "". */
const TEXT_MAPS = new Set(['labels', 'annotations', 'data', 'stringData', 'binaryData', 'matchLabels', 'nodeSelector']);

/** The object as we apply it: keys sorted; no nulls, status, server-kept fields or placeholders for controllers to fill. */
export function normalize(declared: KubeObject): KubeObject {
  const { apiVersion, kind, metadata } = declared;
  const builtIn = isBuiltIn(kindOf(declared));
  const tidied = tidy(
    {
      ...omit(declared, ['status']),
      metadata: { ...omit(metadata, SERVER_METADATA), annotations: omit(metadata.annotations, SERVER_ANNOTATIONS) },
    },
    builtIn,
  ) as KubeObject;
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

function tidy(value: unknown, builtIn: boolean, key: string = ''): unknown {
  if (isList(value)) return value.map((item) => tidy(item, builtIn));
  if (!isFields(value)) return value;
  const nullIsText = builtIn ? TEXT_MAPS.has(key) : key === 'labels' || key === 'annotations';
  const tidied = {};
  for (const name of Object.keys(value).sort()) {
    const item = value[name] === null && nullIsText ? '' : value[name];
    if (item !== null && item !== undefined) setField(tidied, name, tidy(item, builtIn, name));
  }
  return tidied;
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
