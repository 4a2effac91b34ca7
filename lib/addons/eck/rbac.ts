import type { KubeObject } from '../../addon';
import { type EckOptions, managedBy } from './options';
import { KINDS, OPERATOR, OPERATOR_LABELS as labels } from './release';
import { webhookName } from './webhook';

const RBAC = 'rbac.authorization.k8s.io';
const apiVersion = `${RBAC}/v1`;
const READ = ['get', 'list', 'watch'];
const WRITE = ['create', 'update', 'patch'];
const MANAGE = [...READ, ...WRITE, 'delete'];

function rule(group: string, resources: string[], verbs: string[], resourceNames?: string[]): object {
  return { apiGroups: [group], resources, verbs, resourceNames };
}

const NAMESPACED_RULES = [
  rule('', ['configmaps', 'events', 'persistentvolumeclaims', 'pods', 'secrets', 'services'], MANAGE),
  rule('', ['endpoints'], READ),
  rule('apps', ['daemonsets', 'deployments', 'statefulsets'], MANAGE),
  rule('events.k8s.io', ['events'], MANAGE),
  rule('policy', ['poddisruptionbudgets'], MANAGE),
  rule('coordination.k8s.io', ['leases'], ['create']),
  rule('coordination.k8s.io', ['leases'], ['get', 'watch', 'update'], [`${OPERATOR}-leader`]),
  ...KINDS.map(({ group, plural }) =>
    rule(group, [plural, `${plural}/status`, `${plural}/finalizers`], [...READ, ...WRITE]),
  ),
];

function clusterRules(options: EckOptions): object[] {
  const onWebhooks = (verbs: string[], names?: string[]): object =>
    rule('admissionregistration.k8s.io', ['validatingwebhookconfigurations'], verbs, names);
  return [
    rule('', ['namespaces', 'nodes'], READ),
    rule('storage.k8s.io', ['storageclasses'], READ),
    rule('authorization.k8s.io', ['subjectaccessreviews'], ['create']),
    ...(options.webhook ? [onWebhooks(READ), onWebhooks(['update'], [webhookName(options)])] : []),
  ];
}

export function rbacObjects(options: EckOptions): KubeObject[] {
  const grant = (kind: 'Role' | 'ClusterRole', rules: object[], namespace?: string): KubeObject[] => {
    const metadata = { name: OPERATOR, namespace, labels };
    const subjects = [{ kind: 'ServiceAccount', name: OPERATOR, namespace: options.namespace }];
    return [
      { apiVersion, kind, metadata, rules },
      { apiVersion, kind: `${kind}Binding`, metadata, roleRef: { apiGroup: RBAC, kind, name: OPERATOR }, subjects },
    ];
  };
  const isLimited = options.rbac === 'namespaces';
  const limitedTo = isLimited ? [...new Set([options.namespace, ...managedBy(options)])] : [];
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: OPERATOR, namespace: options.namespace, labels } },
    ...grant('ClusterRole', [...clusterRules(options), ...(isLimited ? [] : NAMESPACED_RULES)]),
    ...limitedTo.flatMap((namespace) => grant('Role', NAMESPACED_RULES, namespace)),
    userRole('view', READ),
    userRole('edit', [...WRITE, 'delete', 'deletecollection']),
  ];
}

/** Extends one of Kubernetes' user roles to the Elastic kinds. "edit" includes "view", and "admin" both. */
function userRole(role: string, verbs: string[]): KubeObject {
  return {
    apiVersion,
    kind: 'ClusterRole',
    metadata: { name: `${OPERATOR}-${role}`, labels: { ...labels, [`${RBAC}/aggregate-to-${role}`]: 'true' } },
    rules: KINDS.map(({ group, plural }) => rule(group, [plural], verbs)),
  };
}
