import { deployment, guardOn, ingressClass, namespace, service, widgetCrd } from './objects';

export const ROLES = ['crd', 'webhook', 'api', 'class', 'storage'] as const;

/** The ways in which registries are mirrored. */
export const MIRRORS: ((path: string) => string)[] = [
  (path) => `${path}:1.0`,
  (path) => `localhost:5000/${path}@sha256:abc`,
  (path) => `mirror.example.com/cache/quay.io/${path}:v1`,
  (path) => `mirror.example.com/infra/${path.replace('/', '-')}:v1`,
  (path) => `rancher/mirrored-${path.replace('/', '-')}:v1`,
  (path) => `mirror.example.com/${path}-fips:v1`,
];

export interface Installation {
  image: string;
  roles?: readonly (typeof ROLES)[number][];
  sidecars?: string[];
  className?: string;
}

/** A controller and the roles that it takes. Its namespace and its objects are named after it, as a release's are. */
export function installation(name: string, { image, roles = [], sidecars = [], className }: Installation): any[] {
  const workload = deployment(name, { image }, { namespace: name });
  const pod = workload.spec.template.spec;
  pod.serviceAccountName = name;
  pod.containers.unshift(...sidecars.map((one, index) => ({ name: `helper-${index}`, image: one })));
  const backend = { name, namespace: name };
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name } };
  const objects = {
    crd: widgetCrd(),
    webhook: guardOn(name, 'example.com/widgets', { clientConfig: { service: backend }, failurePolicy: 'Ignore' }),
    api: {
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: 'v1.sizes.example.com' },
      spec: { group: 'sizes.example.com', version: 'v1', service: backend },
    },
    class: ingressClass(className ?? 'public', 'example.com/ingress'),
    storage: {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name },
      provisioner: 'example.com/disk',
    },
  };
  const rules = [
    { apiGroups: ['example.com'], resources: ['widgets'], verbs: ['watch'] },
    { apiGroups: ['networking.k8s.io'], resources: ['ingresses'], verbs: ['watch'] },
    { apiGroups: [''], resources: ['persistentvolumes'], verbs: ['create'] },
  ];
  return [
    namespace(name),
    workload,
    service(name, { namespace: name }),
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: backend },
    { ...rbac, kind: 'ClusterRole', rules },
    {
      ...rbac,
      kind: 'ClusterRoleBinding',
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', ...backend }],
    },
    ...roles.map((role) => objects[role]),
  ];
}
