import { type AddonContext, type AddOptions, isDefaultClass, type KubeObject } from '../../addon';
import type { TraefikFacts } from './facts';
import { CLASS_NAME, declareController, entryPointsOf } from './controller';
import { BUILT_IN_ANNOTATION, builtInCrds } from './crds';
import { checkHostPorts, hasServiceLb, isLoadBalancer, tcpPortsOf } from './host-ports';
import { TRAEFIK_VERSION, type TraefikOptions } from './options';

export const INGRESS_CLASS = 'IngressClass.networking.k8s.io';
const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';

/** Pinned apart from the image, so that a fix needs no new download. */
const OFFICIAL_CRDS = {
  url: 'https://raw.githubusercontent.com/traefik/traefik/v3.7.1/docs/content/reference/dynamic-configuration/kubernetes-crd-definition-v1.yml',
  sha256: 'cd2a9f0ac0575dab99cc0f1743e5177684e001122e2e12fa4afd700102f99def',
};

export async function install(context: AddonContext<TraefikOptions>): Promise<void> {
  const { options } = context;
  context.namespace(options.namespace);
  await declareCrds(context);
  declareController(context.scope, options);
  context.add([ingressClass(shouldBeDefault(context))]);
  checkServicePorts(context);

  const facts: TraefikFacts = {
    version: options.image === undefined ? TRAEFIK_VERSION : '3',
    apiGroups: ['traefik.io'],
    className: CLASS_NAME,
    watchedNamespaces: options.watchedNamespaces ?? [],
    entryPoints: entryPointsOf(options),
  };
  context.provide('traefik', facts);
  context.provide('ingress', facts);
}

function checkServicePorts(context: AddonContext<TraefikOptions>): void {
  const { options, cluster, portable } = context;
  if ((options.serviceType ?? 'LoadBalancer') !== 'LoadBalancer' || !(portable || hasServiceLb(context))) return;
  const live = cluster.get('Service', 'traefik', options.namespace);
  const exposed = Object.entries(entryPointsOf(options)).flatMap(([name, { exposedPort }]) =>
    exposedPort ? [[name, exposedPort] as const] : [],
  );
  checkHostPorts(context, {
    ports: Object.fromEntries(exposed),
    alreadyOpen: live && isLoadBalancer(live) ? tcpPortsOf(live) : [],
    own: live ? [live] : [],
    openedBy: portable ? 'On k3s, ServiceLB' : "k3s's ServiceLB",
  });
}

async function declareCrds(context: AddonContext<TraefikOptions>): Promise<void> {
  const isOfficial = context.options.crds === 'official';
  const crds = isOfficial ? (await context.fetchManifests(OFFICIAL_CRDS)).map(({ object }) => object) : builtInCrds();
  for (const crd of crds) {
    const live = context.cluster.get(CRD, crd.metadata.name);
    context.add([crd], { needs: { versions: ['v1alpha1'] }, schema: schemaRule(isOfficial, live) });
  }
}

/** Between two CRDs from the same source, the usual rule for schemas applies. */
function schemaRule(declaresOfficial: boolean, live: KubeObject | undefined): AddOptions['schema'] {
  const isLiveBuiltIn = live?.metadata.annotations?.[BUILT_IN_ANNOTATION] !== undefined;
  // Ours accept any field, so Traefik's own replace them only if no live resource would lose one.
  if (declaresOfficial && isLiveBuiltIn) return 'if-nothing-pruned';
  // Ours validate less, so they never replace Traefik's own.
  if (!declaresOfficial && !isLiveBuiltIn) return 'keep';
  return undefined;
}

export function ingressClass(isDefault: boolean): KubeObject {
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'IngressClass',
    metadata: {
      name: CLASS_NAME,
      annotations: isDefault ? { 'ingressclass.kubernetes.io/is-default-class': 'true' } : {},
    },
    spec: { controller: 'traefik.io/ingress-controller' },
  };
}

/** Ours stays the default once it is. A leftover class of the same name is used as it is. */
function shouldBeDefault({ options, cluster, portable }: AddonContext<TraefikOptions>): boolean {
  if (options.defaultClass !== undefined) return options.defaultClass;
  const namesake = cluster.get(INGRESS_CLASS, CLASS_NAME);
  if (namesake && (isDefaultClass(namesake) || !cluster.isOurs(namesake))) return isDefaultClass(namesake);
  return !portable && !cluster.list(INGRESS_CLASS).some(isDefaultClass);
}
