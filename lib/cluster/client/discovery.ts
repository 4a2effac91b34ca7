import { healthOf } from '../../kubernetes/health';
import {
  CRD,
  joinApiVersion,
  joinKindId,
  type KindId,
  kindOf,
  splitApiVersion,
} from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { ApiGroupDiscovery, ApiResourceList, DiscoveryRoot } from '../../kubernetes/views/discovery';
import { items } from '../../kubernetes/views/tolerant';
import type { ServedKind } from '../../model/snapshot';
import { unique } from '../../support/collections';
import { kindDefinedBy, servedBy } from '../snapshot/cluster';
import { type ApiClient, ApiError, hasStatus } from './api';

export interface Discovery {
  readonly served: Record<KindId, ServedKind>;
  /** Groups whose kinds are unknown, as `*.group`, with the cause. */
  readonly unread: Record<string, string>;
}

interface GroupVersion {
  readonly group: string;
  readonly version: string;
  readonly resources: readonly { kind: string; plural: string; namespaced: boolean }[];
  readonly failure?: string;
}

const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat('application/json')
  .join(',');

/** What every supported version of Kubernetes serves, and plans rely on. */
const STANDARD: Readonly<Record<string, readonly string[]>> = {
  v1: [
    ...['Namespace', 'Node', 'Pod', 'Service', 'ServiceAccount', 'Secret', 'ConfigMap'],
    ...['PersistentVolume', 'PersistentVolumeClaim'],
  ],
  'apps/v1': ['Deployment', 'StatefulSet', 'DaemonSet'],
  'batch/v1': ['Job', 'CronJob'],
  'autoscaling/v2': ['HorizontalPodAutoscaler'],
  'policy/v1': ['PodDisruptionBudget'],
  'networking.k8s.io/v1': ['Ingress', 'IngressClass', 'NetworkPolicy'],
  'storage.k8s.io/v1': ['StorageClass', 'CSIDriver'],
  'scheduling.k8s.io/v1': ['PriorityClass'],
  'rbac.authorization.k8s.io/v1': ['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'],
  'admissionregistration.k8s.io/v1': ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'],
  'apiextensions.k8s.io/v1': ['CustomResourceDefinition'],
  'apiregistration.k8s.io/v1': ['APIService'],
};
/** An aggregated API can be down for months, and must not hold up every plan. */
const RETRIES_FOR_ONE = 2;

/** The kinds that a cluster serves. A broken aggregated API is recorded, and hides nothing else. */
export async function discover(api: ApiClient): Promise<Discovery> {
  const roots = await Promise.all(['/api', '/apis'].map((root) => discoverRoot(api, root)));
  const discovery: Discovery = { served: {}, unread: {} };
  const listed = roots.flat();
  for (const { group, version, resources, failure } of [...listed, ...(await discoverOmitted(api, listed))]) {
    if (failure) discovery.unread[`*.${group}`] = failure;
    for (const { kind, plural, namespaced } of resources) {
      const id = joinKindId(kind, group);
      discovery.served[id] = {
        plural,
        namespaced,
        versions: unique([...(discovery.served[id]?.versions ?? []), version]),
      };
    }
  }
  return discovery;
}

/** Discovery can lag behind the CRDs, or leave some out. Returns the kinds that it lacked. */
export function addEstablishedKinds({ served }: Discovery, objects: Iterable<KubeObject>): KindId[] {
  const lacking = [...objects].filter(
    (crd) =>
      kindOf(crd) === CRD &&
      !(kindDefinedBy(crd) in served) &&
      servedBy(crd).versions.length > 0 &&
      healthOf(crd).state === 'ready',
  );
  for (const crd of lacking) served[kindDefinedBy(crd)] = servedBy(crd);
  return lacking.map(kindDefinedBy);
}

/** The objects of a kind that is not served count as absent, so an API is asked itself before that is believed. */
function discoverOmitted(api: ApiClient, listed: readonly GroupVersion[]): Promise<GroupVersion[]> {
  const asked = Object.entries(STANDARD).flatMap(([apiVersion, kinds]) => {
    const { group, version } = splitApiVersion(apiVersion);
    const found = listed.filter((one) => one.group === group).flatMap(({ resources }) => resources);
    const isWhole = kinds.every((kind) => found.some((resource) => resource.kind === kind));
    return isWhole ? [] : discoverOne(api, group ? '/apis' : '/api', group, version);
  });
  return Promise.all(asked);
}

async function discoverRoot(api: ApiClient, root: string): Promise<GroupVersion[]> {
  const answer = (await api.request(root, { accept: AGGREGATED })) as DiscoveryRoot | undefined;
  if (answer?.kind === 'APIGroupDiscoveryList') return items(answer.items).flatMap(fromAggregated);
  if (root === '/api') return [await discoverOne(api, root, '', 'v1')];
  return Promise.all(
    items(answer?.groups).flatMap(({ name, versions }) =>
      items(versions).map(({ version }) => discoverOne(api, root, name ?? '', version ?? '')),
    ),
  );
}

function fromAggregated({ metadata, versions }: ApiGroupDiscovery): GroupVersion[] {
  return items(versions).map(({ version, freshness, resources }) => {
    const isStale = freshness === 'Stale';
    return {
      group: metadata?.name ?? '',
      version: version ?? '',
      failure: isStale ? 'its API service does not answer' : undefined,
      resources: (isStale ? [] : items(resources)).map(({ responseKind, resource, scope }) => ({
        kind: responseKind?.kind ?? '',
        plural: resource ?? '',
        namespaced: scope === 'Namespaced',
      })),
    };
  });
}

/** Servers before 1.27, and some gateways, answer one group version at a time. */
async function discoverOne(api: ApiClient, root: string, group: string, version: string): Promise<GroupVersion> {
  try {
    const path = `${root}/${joinApiVersion(group, version)}`;
    const answer = (await api.request(path, { retries: RETRIES_FOR_ONE })) as ApiResourceList | undefined;
    const resources = items(answer?.resources).map(({ kind, name, namespaced }) => ({
      kind: kind ?? '',
      plural: name ?? '',
      namespaced: namespaced === true,
    }));
    return { group, version, resources: resources.filter(({ plural }) => !plural.includes('/')) };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { group, version, resources: [], failure: hasStatus(error, 404) ? undefined : error.message };
  }
}
