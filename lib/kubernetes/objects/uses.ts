import { unique } from '../../support/collections';
import type { RoleBinding } from '../views/cluster';
import type { Gateway, Ingress, Route, Service } from '../views/network';
import type { Container, PodSpec } from '../views/pods';
import type { PersistentVolume, PersistentVolumeClaim, StorageClass } from '../views/storage';
import { asList, asMap, asText, items } from '../views/tolerant';
import { type HorizontalPodAutoscaler, podSpecOf } from '../views/workloads';
import { formatKey, type Identity, type KindId, kindOf, type ObjectKey, parseKey } from './identity';
import {
  API_SERVICE,
  AUTOSCALER,
  containersOf,
  CONTROLLERS,
  CSI_DRIVER,
  INGRESS_CLASS,
  isBuiltInNamespaced,
  STORAGE_CLASS,
} from './kinds';
import { isEmpty, type KubeObject, textAt } from './object';

export const CLAIM: KindId = 'PersistentVolumeClaim';
const INGRESS: KindId = 'Ingress.networking.k8s.io';

/** What an Ingress uses that names no class. */
export const NO_INGRESS_CLASS: ObjectKey = formatKey({ kind: INGRESS_CLASS, name: '' });
/** Not a kind of Kubernetes. It stands for whatever gives Services of one `loadBalancerClass` their addresses. */
export const LOAD_BALANCER: KindId = 'LoadBalancerClass';

const RBAC = 'rbac.authorization.k8s.io';
const SNAPSHOTS = 'snapshot.storage.k8s.io';
const GATEWAYS = 'gateway.networking.k8s.io';
export const GATEWAY: KindId = `Gateway.${GATEWAYS}`;
const ROUTES = ['HTTP', 'GRPC', 'TLS', 'TCP', 'UDP'].map((protocol) => `${protocol}Route.${GATEWAYS}`);
const WORKLOADS = [...CONTROLLERS, 'CronJob.batch', 'Job.batch', 'Pod'];

type Named = Omit<Identity, 'kind'>;

/** A field by which objects of some kinds name an object of another. From the Kubernetes API reference. */
interface Reference {
  readonly from: readonly KindId[];
  readonly to: KindId;
  /** A bare name is in the object's own namespace, or in none. Whatever is no name is left out. */
  readonly namesIn: (object: KubeObject) => readonly (string | undefined | Named)[];
}

const CUSTOM_METRICS = ['v1beta1.custom.metrics.k8s.io', 'v1beta2.custom.metrics.k8s.io'];
/** The APIServices that serve each type of an autoscaler's metrics. */
const METRICS_APIS: ReadonlyMap<unknown, readonly string[]> = new Map([
  ['Resource', ['v1beta1.metrics.k8s.io']],
  ['ContainerResource', ['v1beta1.metrics.k8s.io']],
  ['Pods', CUSTOM_METRICS],
  ['Object', CUSTOM_METRICS],
  ['External', ['v1beta1.external.metrics.k8s.io']],
]);

/** For a custom resource, which has no view. */
const inSpec =
  (field: string): Reference['namesIn'] =>
  (object) => [textAt(object, 'spec', field)];

const inPod =
  (namesIn: (podSpec: PodSpec | undefined) => readonly (string | undefined)[]): Reference['namesIn'] =>
  (object) =>
    namesIn(podSpecOf(object));

const boundRole =
  (kind: string): Reference['namesIn'] =>
  ({ roleRef }: RoleBinding) =>
    roleRef?.kind === kind ? [roleRef.name] : [];

const REFERENCES: readonly Reference[] = [
  { from: [CLAIM], to: STORAGE_CLASS, namesIn: (claim) => [storageClassOf(claim)] },
  {
    from: [CLAIM],
    to: 'VolumeAttributesClass.storage.k8s.io',
    namesIn: ({ spec }: PersistentVolumeClaim) => [spec?.volumeAttributesClassName],
  },
  { from: ['PersistentVolume'], to: CSI_DRIVER, namesIn: ({ spec }: PersistentVolume) => [spec?.csi?.driver] },
  { from: [STORAGE_CLASS], to: CSI_DRIVER, namesIn: ({ provisioner }: StorageClass) => [provisioner] },
  {
    from: [`VolumeSnapshot.${SNAPSHOTS}`],
    to: `VolumeSnapshotClass.${SNAPSHOTS}`,
    namesIn: inSpec('volumeSnapshotClassName'),
  },
  { from: [INGRESS], to: INGRESS_CLASS, namesIn: (ingress) => [ingressClassOf(ingress) ?? ''] },
  { from: [INGRESS], to: 'Service', namesIn: backendsOf },
  {
    from: [INGRESS],
    to: 'Secret',
    namesIn: ({ spec }: Ingress) => items(spec?.tls).map((tls) => tls.secretName),
  },
  { from: [GATEWAY], to: `GatewayClass.${GATEWAYS}`, namesIn: inSpec('gatewayClassName') },
  { from: ROUTES, to: GATEWAY, namesIn: gatewaysOf },
  { from: ['Service'], to: LOAD_BALANCER, namesIn: loadBalancersOf },
  { from: [AUTOSCALER], to: API_SERVICE, namesIn: metricsApisOf },
  {
    from: WORKLOADS,
    to: 'PriorityClass.scheduling.k8s.io',
    namesIn: inPod((spec) => [spec?.priorityClassName]),
  },
  { from: WORKLOADS, to: 'RuntimeClass.node.k8s.io', namesIn: inPod((spec) => [spec?.runtimeClassName]) },
  { from: WORKLOADS, to: 'ServiceAccount', namesIn: inPod((spec) => [spec?.serviceAccountName]) },
  { from: WORKLOADS, to: 'ConfigMap', namesIn: inPod(configMapNamesIn) },
  { from: WORKLOADS, to: 'Secret', namesIn: inPod((spec) => [...secretNamesIn(spec), ...pullSecretsIn(spec)]) },
  { from: WORKLOADS, to: CLAIM, namesIn: inPod(claimNamesIn) },
  { from: [`RoleBinding.${RBAC}`], to: `Role.${RBAC}`, namesIn: boundRole('Role') },
  {
    from: [`RoleBinding.${RBAC}`, `ClusterRoleBinding.${RBAC}`],
    to: `ClusterRole.${RBAC}`,
    namesIn: boundRole('ClusterRole'),
  },
  // Without a selector, the Endpoints are someone's own, and Kubernetes deletes them with the Service.
  {
    from: ['Service'],
    to: 'Endpoints',
    namesIn: ({ metadata, spec }: Service) => (isEmpty(asMap(spec?.selector)) ? [metadata.name] : []),
  },
];

/** The kinds whose objects can name an object of this kind. */
export function kindsUsing(kind: KindId): KindId[] {
  return REFERENCES.filter(({ to }) => to === kind).flatMap(({ from }) => from);
}

export function loadBalancerKey(loadBalancerClass: string | undefined): ObjectKey {
  return formatKey({ kind: LOAD_BALANCER, name: encodeURIComponent(loadBalancerClass ?? '') });
}

/** Whether a key from `usedBy` stands for a controller, and not for an object of that name. */
export function isImplicit(used: ObjectKey): boolean {
  return used === NO_INGRESS_CLASS || parseKey(used).kind === LOAD_BALANCER;
}

/** Whether objects in other namespaces may use it. It is assumed of a Gateway whose listeners are not known. */
export function admitsOtherNamespaces(object: KubeObject): boolean {
  if (kindOf(object) !== GATEWAY) return false;
  const { spec }: Gateway = object;
  const listeners = items(spec?.listeners);
  return listeners.length === 0 || listeners.some((one) => (one.allowedRoutes?.namespaces?.from ?? 'Same') !== 'Same');
}

/** Whether the kind's objects name others, which their metadata alone does not show. */
export function namesOthers(kind: KindId): boolean {
  return REFERENCES.some(({ from }) => from.includes(kind));
}

/** The objects that this one names. */
export function usedBy(object: KubeObject): ObjectKey[] {
  const kind = kindOf(object);
  const keys = REFERENCES.filter(({ from }) => from.includes(kind)).flatMap(({ to, namesIn }) => {
    const namespace = isBuiltInNamespaced(to) ? object.metadata.namespace : undefined;
    return namesIn(object).flatMap((one) => {
      const named = typeof one === 'string' ? { name: one, namespace } : one;
      return typeof named?.name === 'string' ? formatKey({ ...named, kind: to }) : [];
    });
  });
  return unique(kind === 'PersistentVolume' ? [...keys, ...claimBoundTo(object)] : keys);
}

function claimBoundTo({ spec }: PersistentVolume): ObjectKey[] {
  const name = asText(spec?.claimRef?.name);
  return name === undefined ? [] : [formatKey({ kind: CLAIM, namespace: asText(spec?.claimRef?.namespace), name })];
}

/** The Secrets whose values a pod's containers can read. */
export function secretNamesIn(podSpec: PodSpec | undefined): string[] {
  const fromContainers = containersOf(podSpec).flatMap(({ env, envFrom }: Container) => [
    ...items(env).map(({ valueFrom }) => valueFrom?.secretKeyRef?.name),
    ...items(envFrom).map(({ secretRef }) => secretRef?.name),
  ]);
  const fromVolumes = items(podSpec?.volumes).flatMap(({ secret, projected }) => [
    secret?.secretName,
    ...items(projected?.sources).map((source) => source.secret?.name),
  ]);
  return onlyText([...fromContainers, ...fromVolumes]);
}

function configMapNamesIn(podSpec: PodSpec | undefined): string[] {
  const fromContainers = containersOf(podSpec).flatMap(({ env, envFrom }: Container) => [
    ...items(env).map(({ valueFrom }) => valueFrom?.configMapKeyRef?.name),
    ...items(envFrom).map(({ configMapRef }) => configMapRef?.name),
  ]);
  const fromVolumes = items(podSpec?.volumes).flatMap(({ configMap, projected }) => [
    configMap?.name,
    ...items(projected?.sources).map((source) => source.configMap?.name),
  ]);
  return onlyText([...fromContainers, ...fromVolumes]);
}

export function claimNamesIn(podSpec: PodSpec | undefined): string[] {
  return onlyText(items(podSpec?.volumes).map((volume) => volume.persistentVolumeClaim?.claimName));
}

function pullSecretsIn(podSpec: PodSpec | undefined): (string | undefined)[] {
  return items(podSpec?.imagePullSecrets).map(({ name }) => name);
}

function backendsOf({ spec }: Ingress): (string | undefined)[] {
  const paths = items(spec?.rules).flatMap((rule) => items(rule.http?.paths));
  const backends = [spec?.defaultBackend, ...paths.map((path) => path.backend)];
  return backends.map((backend) => backend?.service?.name);
}

function gatewaysOf({ metadata, spec }: Route): Named[] {
  return items(spec?.parentRefs).flatMap(({ group = GATEWAYS, kind = 'Gateway', name, namespace }) =>
    `${kind}.${group}` === GATEWAY && typeof name === 'string'
      ? { name, namespace: asText(namespace) ?? metadata.namespace }
      : [],
  );
}

/** A Service that has no address loses nothing. */
function loadBalancersOf({ spec, status }: Service): Named[] {
  const hasAddress = spec?.type === 'LoadBalancer' && asList(status?.loadBalancer?.ingress).length > 0;
  return hasAddress ? [parseKey(loadBalancerKey(asText(spec.loadBalancerClass)))] : [];
}

/** One that names no metric scales on CPU. */
function metricsApisOf({ spec }: HorizontalPodAutoscaler): string[] {
  const types = items(spec?.metrics).map(({ type }) => type);
  return (types.length > 0 ? types : ['Resource']).flatMap((type) => METRICS_APIS.get(type) ?? []);
}

function storageClassOf({ metadata, spec }: PersistentVolumeClaim): string | undefined {
  return asText(spec?.storageClassName) ?? metadata.annotations?.['volume.beta.kubernetes.io/storage-class'];
}

function ingressClassOf({ metadata, spec }: Ingress): string | undefined {
  return asText(spec?.ingressClassName) ?? metadata.annotations?.['kubernetes.io/ingress.class'];
}

function onlyText(names: readonly unknown[]): string[] {
  return names.filter((name) => typeof name === 'string');
}
