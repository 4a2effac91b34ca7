import type { AddonDefinition } from '../constructs/contract';

type Load = () => Promise<{ readonly definition: unknown }>;

/** Each is loaded only when it is used, which keeps start-up short. */
const BUILT_IN: Readonly<Record<string, Load>> = {
  'cert-manager': async () => (await import('./cert-manager/index.js')).CertManager,
  'ebs-csi': async () => (await import('./ebs-csi/index.js')).EbsCsi,
  eck: async () => (await import('./eck/index.js')).Eck,
  'gateway-api': async () => (await import('./gateway-api/index.js')).GatewayApi,
  helm: async () => (await import('./helm/index.js')).Helm,
  longhorn: async () => (await import('./longhorn/index.js')).Longhorn,
  manifests: async () => (await import('./manifests/index.js')).Manifests,
  metallb: async () => (await import('./metallb/index.js')).MetalLb,
  'metrics-server': async () => (await import('./metrics-server/index.js')).MetricsServer,
  namespaces: async () => (await import('./namespaces/index.js')).Namespaces,
  'node-packages': async () => (await import('./node-packages/index.js')).NodePackages,
  traefik: async () => (await import('./traefik/index.js')).Traefik,
};

export const BUILT_IN_NAMES: readonly string[] = Object.keys(BUILT_IN);

export async function loadBuiltIn(name: string): Promise<AddonDefinition | undefined> {
  const load = Object.hasOwn(BUILT_IN, name) ? BUILT_IN[name] : undefined;
  return load && ((await load()).definition as AddonDefinition);
}
