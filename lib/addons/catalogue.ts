import type { AddonDefinition } from '../addon';

type Load = () => Promise<{ readonly definition: unknown }>;

/** Each is loaded only when it is used, which keeps start-up short. */
const BUILT_IN: Readonly<Record<string, Load>> = {
  manifests: async () => (await import('./manifests/index.js')).Manifests,
  namespaces: async () => (await import('./namespaces/index.js')).Namespaces,
  traefik: async () => (await import('./traefik/index.js')).Traefik,
};

export const BUILT_IN_NAMES: readonly string[] = Object.keys(BUILT_IN);

export async function loadBuiltIn(name: string): Promise<AddonDefinition | undefined> {
  const load = Object.hasOwn(BUILT_IN, name) ? BUILT_IN[name] : undefined;
  return load && ((await load()).definition as AddonDefinition);
}
