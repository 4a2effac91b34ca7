import { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { KINDS, pluralOf } from './crds';
import type { TraefikOptions } from './options';

const READ = ['get', 'list', 'watch'];

const CLUSTER_RULES: k8s.PolicyRule[] = [
  { apiGroups: [''], resources: ['namespaces', 'nodes'], verbs: READ },
  { apiGroups: ['networking.k8s.io'], resources: ['ingressclasses'], verbs: READ },
];

const NAMESPACED_RULES: k8s.PolicyRule[] = [
  { apiGroups: [''], resources: ['configmaps', 'secrets', 'services'], verbs: READ },
  { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices'], verbs: READ },
  { apiGroups: ['networking.k8s.io'], resources: ['ingresses'], verbs: READ },
  { apiGroups: ['networking.k8s.io'], resources: ['ingresses/status'], verbs: ['update'] },
  { apiGroups: ['traefik.io'], resources: KINDS.map(pluralOf), verbs: READ },
];

/** With watched namespaces, Traefik can read Secrets only in those. */
export function declareRbac(
  scope: Construct,
  { namespace, watchedNamespaces = [] }: TraefikOptions,
  labels: Record<string, string>,
): void {
  const name = `traefik-${namespace}`;
  const subjects = [{ kind: 'ServiceAccount', name: 'traefik', namespace }];
  const roleRef = (kind: string): k8s.RoleRef => ({ apiGroup: 'rbac.authorization.k8s.io', kind, name });

  new k8s.KubeServiceAccount(scope, 'account', { metadata: { name: 'traefik', namespace, labels } });
  const rules = watchedNamespaces.length > 0 ? CLUSTER_RULES : [...CLUSTER_RULES, ...NAMESPACED_RULES];
  new k8s.KubeClusterRole(scope, 'role', { metadata: { name, labels }, rules });
  new k8s.KubeClusterRoleBinding(scope, 'binding', {
    metadata: { name, labels },
    roleRef: roleRef('ClusterRole'),
    subjects,
  });
  for (const watched of new Set(watchedNamespaces)) {
    const metadata = { name, namespace: watched, labels };
    new k8s.KubeRole(scope, `role-${watched}`, { metadata, rules: NAMESPACED_RULES });
    new k8s.KubeRoleBinding(scope, `binding-${watched}`, { metadata, roleRef: roleRef('Role'), subjects });
  }
}
