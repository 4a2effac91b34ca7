import type { KubeObject } from '../../addon';
import { LABELS, NAME } from './server';

const GROUP = 'rbac.authorization.k8s.io';
const apiVersion = `${GROUP}/v1`;
const READ = ['get', 'list', 'watch'];

export function rbacObjects(namespace: string): KubeObject[] {
  const binding = (name: string, role: { kind: string; name: string }, within?: string): KubeObject => ({
    apiVersion,
    kind: `${role.kind}Binding`,
    metadata: { name, namespace: within, labels: LABELS },
    roleRef: { apiGroup: GROUP, ...role },
    subjects: [{ kind: 'ServiceAccount', name: NAME, namespace }],
  });
  const aggregated = Object.fromEntries(
    ['view', 'edit', 'admin'].map((role) => [`${GROUP}/aggregate-to-${role}`, 'true']),
  );
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: NAME, namespace, labels: LABELS } },
    {
      apiVersion,
      kind: 'ClusterRole',
      metadata: { name: NAME, labels: LABELS },
      rules: [
        { apiGroups: [''], resources: ['nodes', 'pods'], verbs: READ },
        { apiGroups: [''], resources: ['nodes/metrics'], verbs: ['get'] },
      ],
    },
    {
      apiVersion,
      kind: 'ClusterRole',
      metadata: { name: `${NAME}-viewer`, labels: { ...LABELS, ...aggregated } },
      rules: [{ apiGroups: ['metrics.k8s.io'], resources: ['nodes', 'pods'], verbs: READ }],
    },
    binding(NAME, { kind: 'ClusterRole', name: NAME }),
    // An extension API server asks the main one who its callers are, and what they may do.
    binding(`${NAME}-auth-delegator`, { kind: 'ClusterRole', name: 'system:auth-delegator' }),
    binding(`${NAME}-auth-reader`, { kind: 'Role', name: 'extension-apiserver-authentication-reader' }, 'kube-system'),
  ];
}
