import { kindOf } from '../../kubernetes/objects/identity';
import { at, fieldsAt, type KubeObject, listAt, textAt } from '../../kubernetes/objects/object';
import { selects } from '../../kubernetes/objects/selector';
import { podSpecOf } from '../../kubernetes/views/workloads';

/** One rule of a role that is bound to a workload. */
export interface Grant {
  readonly groups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
  readonly isClusterWide: boolean;
}

const EVERYTHING = { apiGroups: ['*'], resources: ['*'], verbs: ['*'] };

/** What the declared roles let a declared workload do. That tells a controller from the database beside it. */
export function grantsOf(workload: KubeObject, declared: readonly KubeObject[]): Grant[] {
  const rbac = declared.filter((object) => kindOf(object).endsWith('.rbac.authorization.k8s.io'));
  const account = textAt(podSpecOf(workload), 'serviceAccountName') ?? 'default';
  const isBound = (binding: KubeObject): boolean =>
    listAt(binding, 'subjects').some((one) => at(one, 'kind') === 'ServiceAccount' && at(one, 'name') === account);
  return rbac.filter(isBound).flatMap((binding) =>
    rulesOf(textAt(binding, 'roleRef', 'kind'), textAt(binding, 'roleRef', 'name'), rbac).map((rule) => ({
      groups: listAt(rule, 'apiGroups').map(String),
      resources: listAt(rule, 'resources').map(String),
      verbs: listAt(rule, 'verbs').map(String),
      isClusterWide: binding.kind === 'ClusterRoleBinding',
    })),
  );
}

function rulesOf(kind: string | undefined, name: string | undefined, rbac: readonly KubeObject[]): unknown[] {
  if (name === 'cluster-admin') return [EVERYTHING];
  const roles = rbac.filter((role) => role.kind === kind && role.metadata.name === name);
  const aggregated = roles
    .flatMap((role) => listAt(role, 'aggregationRule', 'clusterRoleSelectors'))
    .flatMap((selector) => rbac.filter(({ metadata }) => selects(fieldsAt(selector), metadata.labels ?? {})));
  return [...roles, ...aggregated].flatMap((role) => listAt(role, 'rules'));
}

/** @param isByName A wildcard for the group does not count: a backup tool has one too. */
export function allows(grant: Grant, verb: string, group: string, resource: string, isByName: boolean): boolean {
  const has = (list: readonly string[], one: string): boolean => list.includes(one) || list.includes('*');
  const hasGroup = isByName ? grant.groups.includes(group) : has(grant.groups, group);
  return hasGroup && has(grant.resources, resource) && has(grant.verbs, verb);
}
