import type { KubeObject } from '../../addon';
import type { NamespacesOptions } from './options';

export const NETWORK_POLICY = 'NetworkPolicy.networking.k8s.io';
const RBAC = 'rbac.authorization.k8s.io';

/** An object that changes how a namespace's pods are admitted or reached. */
export interface Preset {
  readonly option: keyof NamespacesOptions;
  readonly kind: string;
  readonly object: KubeObject;
}

export function presetsFor(namespace: string, { limitRange, quota, networkIsolation }: NamespacesOptions): Preset[] {
  const presets: Preset[] = [];
  if (limitRange) {
    const metadata = { name: 'preset-limits', namespace };
    const spec = { limits: [{ type: 'Container', ...limitRange }] };
    presets.push({
      option: 'limitRange',
      kind: 'LimitRange',
      object: { apiVersion: 'v1', kind: 'LimitRange', metadata, spec },
    });
  }
  if (quota) {
    const metadata = { name: 'preset-quota', namespace };
    const spec = { hard: quota };
    presets.push({
      option: 'quota',
      kind: 'ResourceQuota',
      object: { apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec },
    });
  }
  if (networkIsolation) {
    const allowed = networkIsolation === true ? [] : networkIsolation.allowFrom;
    presets.push({ option: 'networkIsolation', kind: NETWORK_POLICY, object: isolation(namespace, allowed) });
  }
  return presets;
}

function isolation(namespace: string, allowed: readonly string[]): KubeObject {
  const values = [...new Set([namespace, ...allowed])];
  const namespaceSelector = { matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values }] };
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: 'preset-isolation', namespace },
    spec: { podSelector: {}, policyTypes: ['Ingress'], ingress: [{ from: [{ namespaceSelector }] }] },
  };
}

/** One for each role, and named for it, since a binding's role cannot change. */
export function groupBindings(namespace: string, { groups }: NamespacesOptions): KubeObject[] {
  return Object.entries(groups).flatMap(([role, names = []]) =>
    names.length === 0
      ? []
      : {
          apiVersion: `${RBAC}/v1`,
          kind: 'RoleBinding',
          metadata: { name: `preset-${role}`, namespace },
          roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
          subjects: [...new Set(names)].map((name) => ({ apiGroup: RBAC, kind: 'Group', name })),
        },
  );
}
