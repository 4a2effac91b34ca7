import { type AddonContext, compareVersions, defineAddon, type KubeObject, listOf, namespaceOutput } from '../../addon';
import { declareOperatorPolicy, ENDPOINT_SLICE, NETWORK_POLICY } from './api-server';
import { type OperatorPods, TENANT_LABEL, tenantPolicies } from './network-policies';
import { operatorWorkload } from './operator';
import { type EckOptions, managedBy, options } from './options';
import { rbacObjects } from './rbac';
import { CRDS, ECK_VERSION, KINDS, OPERATOR, OPERATOR_LABELS, SUPPORTED } from './release';
import { checkOperator, findOperator, type OperatorFacts } from './reuse';
import { webhookObjects } from './webhook';

export const Eck = defineAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'eck',
  description: 'The Elastic operator (ECK), with tenants in namespaces that may already be in use.',
  options,
  provides: ['eck'],
  // Selectors rely on the label kubernetes.io/metadata.name.
  kubernetes: { min: '1.21' },
  reads: ({ softMultiTenancy, apiServer }) => (softMultiTenancy && !apiServer ? [ENDPOINT_SLICE, NETWORK_POLICY] : []),
  witness: (given) => ({
    kind: 'ClusterRole.rbac.authorization.k8s.io',
    name: OPERATOR,
    uncheckedNeed: given.managedNamespaces.length > 0 ? `that it manages ${listOf(managedBy(given))}` : undefined,
  }),
  outputs: {
    namespace: namespaceOutput(),
  },
  detect: ({ cluster, options: given }) => findOperator(cluster, given),
  async render(context) {
    const { namespace, softMultiTenancy } = context.options;
    warnIfUnsupported(context);
    context.namespace(namespace);
    await declareCrds(context);
    context.add(operatorObjects(context.options));
    declareManaged(context, { namespace, selector: { matchLabels: OPERATOR_LABELS } });
    if (softMultiTenancy) declareOperatorPolicy(context);
    context.provide('eck', { version: ECK_VERSION, namespace });
  },
  reuse(context, { provider, facts }) {
    const operator = facts as OperatorFacts;
    context.add(operatorObjects(context.options), { skip: 'the existing Elastic operator is used instead' });
    checkOperator(context, provider, operator);
    declareManaged(context, operator);
  },
});

function operatorObjects(given: EckOptions): KubeObject[] {
  return [...rbacObjects(given), ...(given.webhook ? webhookObjects(given) : []), operatorWorkload(given)];
}

/** The operator writes whole resources back, so a CRD that lacks one of its fields would prune it. */
async function declareCrds(context: AddonContext<EckOptions>): Promise<void> {
  for (const crd of await context.fetchManifests(CRDS)) {
    const kind = KINDS.find(({ plural, group }) => crd.object.metadata.name === `${plural}.${group}`);
    context.add([crd], { needs: { versions: kind?.versions.slice(0, 1), fields: 'all' } });
  }
}

function declareManaged(context: AddonContext<EckOptions>, operator: OperatorPods): void {
  const { softMultiTenancy } = context.options;
  for (const name of managedBy(context.options)) {
    context.namespace(name, softMultiTenancy ? { [TENANT_LABEL]: name } : {});
    if (softMultiTenancy) context.add(tenantPolicies(name, operator));
  }
}

function warnIfUnsupported(context: AddonContext<EckOptions>): void {
  const { version } = context.cluster;
  const { min, max } = SUPPORTED;
  if (!version || (compareVersions(version, min) >= 0 && compareVersions(version, max) <= 0)) return;
  context.warn(
    'unsupported-kubernetes',
    `Elastic supports ECK ${ECK_VERSION} on Kubernetes ${min} to ${max}, and the cluster has ${version}.`,
    'Use a cluster in that range, or try the operator out before you rely on it.',
  );
}
