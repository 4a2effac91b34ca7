import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  isList,
  textAt,
  withValueAt,
} from '../../kubernetes/objects/object';
import { parseYaml } from '../../kubernetes/yaml/read';
import { MANIFEST } from '../emit/address';
import { type CreatedObject, objectCreatedBy } from '../emit/resource-kinds';

/**
 * How a type of resource writes to a cluster.
 * - `object`: it creates an object, and fails if there is one.
 * - `kubectl`: it applies an object, over whatever is there.
 * - `release`: it installs a Helm release.
 * - `patch`: it sets some fields of an object that is there.
 * - `unknown`: brownfield cannot tell what it writes.
 */
export type Writer = 'object' | 'kubectl' | 'release' | 'patch' | 'unknown';

/** By type: the kind that it patches, unless its arguments say. */
const PATCHES: Readonly<Record<string, string | undefined>> = {
  kubernetes_labels: undefined,
  kubernetes_annotations: undefined,
  kubernetes_env: undefined,
  kubernetes_config_map_v1_data: 'ConfigMap',
  kubernetes_secret_v1_data: 'Secret',
  kubernetes_node_taint: 'Node',
  kubernetes_default_service_account: 'ServiceAccount',
  kubernetes_default_service_account_v1: 'ServiceAccount',
};
const OF_A_CLUSTER = /^(?:kubernetes_|kubectl_|helm_|k8s_|kustomization_|carvel_kapp$|flux_bootstrap_)/;
const STORES_NOTHING = ['kubernetes_token_request_v1', 'kubectl_server_version'];

/** Undefined for a type that has nothing to do with a cluster. */
export function writerOf(type: string): Writer | undefined {
  if (objectCreatedBy(type, {})) return 'object';
  if (type === 'kubectl_manifest') return 'kubectl';
  if (type === 'helm_release') return 'release';
  if (Object.hasOwn(PATCHES, type)) return 'patch';
  return OF_A_CLUSTER.test(type) && !STORES_NOTHING.includes(type) ? 'unknown' : undefined;
}

/** The provider that a resource has unless it names one. */
export function providerNameOf(type: string): string {
  return type.replace(/_.*/, '');
}

/** What a resource with these arguments writes. A release goes by the kind HelmRelease, so that a flag can name it. */
export function targetOf(type: string, values: Fields): CreatedObject | undefined {
  switch (writerOf(type)) {
    case 'kubectl':
      return objectCreatedBy(MANIFEST, { manifest: kubectlManifestIn(values) });
    case 'release': {
      const namespace = textAt(values, 'namespace') ?? process.env.HELM_NAMESPACE ?? 'default';
      return { apiVersion: 'v1', kind: 'HelmRelease', name: textAt(values, 'name'), namespace };
    }
    case 'patch': {
      const kind = PATCHES[type];
      const metadata = firstBlock(values.metadata);
      return {
        apiVersion: kind ? 'v1' : textAt(values, 'api_version'),
        kind: kind ?? textAt(values, 'kind'),
        name: kind === 'ServiceAccount' ? 'default' : textAt(metadata, 'name'),
        namespace: textAt(metadata, 'namespace'),
      };
    }
    default:
      return objectCreatedBy(type, values);
  }
}

/** The argument that gives the namespace, in a plan. */
export function namespacePathOf(type: string): FieldPath {
  if (type === MANIFEST) return ['manifest', 'metadata', 'namespace'];
  const writer = writerOf(type);
  if (writer === 'kubectl') return ['override_namespace'];
  return writer === 'release' ? ['namespace'] : ['metadata', 0, 'namespace'];
}

/** A plan has each block in a list, and cdktf writes a single one without. */
export function firstBlock(value: unknown): Fields {
  return fieldsAt(isList(value) ? value[0] : value);
}

/** Undefined if it is not known yet, or is no YAML, which the provider reports. It applies the first document alone. */
export function kubectlManifestIn(values: Fields): unknown {
  let manifest: unknown;
  try {
    manifest = parseYaml(textAt(values, 'yaml_body') ?? '', 'yaml_body')[0]?.value;
  } catch {
    return undefined;
  }
  const namespace = textAt(values, 'override_namespace');
  if (!namespace || at(manifest, 'metadata') === undefined) return manifest;
  return withValueAt(manifest, ['metadata', 'namespace'], namespace);
}
