import { defineAddon, listOf, namespaceOutput, textAt } from '../../addon';
import { CAPABILITY, IMPLEMENTATION, knowledge } from './knowledge';
import { options } from './options';
import { checkReused, checkRivals } from './other-load-balancers';
import { ADDRESS_POOL, declarePools, warnIfNoNodeAnnounces } from './pools';
import { declareRelease, NAMESPACE, VERSION } from './release';

export const MetalLb = defineAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'metallb',
  description: 'Addresses for LoadBalancer Services without a cloud: installs or reuses MetalLB, and adds pools.',
  options,
  provides: [CAPABILITY],
  knowledge,
  kubernetes: { min: '1.25' },
  reads: ({ addressPools }) => (addressPools.length > 0 ? [] : [ADDRESS_POOL]),
  witness: ({ addressPools, loadBalancerClass }) => {
    const needs = [
      ...addressPools.map(({ name }) => `has the address pool ${name}`),
      ...(loadBalancerClass ? [`serves the class ${loadBalancerClass}`] : []),
    ];
    return {
      kind: 'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
      name: 'metallb-webhook-configuration',
      uncheckedNeed: needs.length > 0 ? `that it ${listOf(needs)}` : undefined,
    };
  },
  outputs: {
    addressPoolName: {
      description: "The first of `addressPools`. Without any, the cluster's only pool.",
      value(
        {
          options: {
            addressPools: [declared],
          },
          cluster,
        },
        equivalent,
      ) {
        if (declared) return declared.name;
        const [only, ...more] = cluster
          .list(ADDRESS_POOL, equivalent?.evidence?.metadata.namespace ?? NAMESPACE)
          .filter((pool) => !cluster.isOurs(pool));
        if (only && more.length === 0) return only.metadata.name;
        return { missing: `it declares no address pool, and the cluster has ${only ? 'several' : 'none'}` };
      },
    },
    loadBalancerClass: {
      description: 'The class that a Service must name to be served.',
      value: (context) =>
        textAt(context.capability(CAPABILITY), 'loadBalancerClass') ?? {
          missing: 'this MetalLB serves the Services that name no class',
        },
    },
    namespace: namespaceOutput(NAMESPACE),
  },
  detect({ cluster }) {
    const found = cluster.find(CAPABILITY);
    return found?.facts.implementation === IMPLEMENTATION ? found : undefined;
  },
  async render(context) {
    checkRivals(context);
    warnIfNoNodeAnnounces(context);
    await declareRelease(context);
    declarePools(context, NAMESPACE);
    context.provide(CAPABILITY, {
      implementation: IMPLEMENTATION,
      version: VERSION,
      namespace: NAMESPACE,
      loadBalancerClass: context.options.loadBalancerClass,
    });
  },
  reuse(context, { evidence, facts }) {
    checkReused(context, textAt(facts, 'loadBalancerClass'));
    declarePools(context, evidence?.metadata.namespace ?? NAMESPACE);
    context.provide(CAPABILITY, facts);
  },
});
