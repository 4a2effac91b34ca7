import { unique } from '../../collections';
import { suggest } from '../../text';
import type { Scene, World } from '../world';
import { findApi, kindOfCapability } from './api';
import { findIngress } from './ingress';
import type { Provision } from './provision';
import { findCertificates, findGatewayApi, findLoadBalancer, findMetrics } from './services';
import { findDefaultStorage } from './storage';
import { findTraefik } from './traefik';

interface Capability {
  /** @throws Unknown */
  readonly find: (scene: Scene) => Provision | undefined;
  /** The built-in addon that would provide it here. */
  readonly addon: (scene: Scene) => string;
}

/** The capabilities that can be recognised in a cluster. Any other name is met only by a declared addon. */
export const CAPABILITIES: ReadonlyMap<string, Capability> = new Map<string, Capability>([
  ['ingress', { find: findIngress, addon: () => 'traefik' }],
  [
    'default-storage',
    { find: findDefaultStorage, addon: ({ distribution }) => (distribution === 'eks' ? 'ebs-csi' : 'longhorn') },
  ],
  ['load-balancer', { find: findLoadBalancer, addon: () => 'metallb' }],
  ['metrics', { find: findMetrics, addon: () => 'metrics-server' }],
  ['certificates', { find: findCertificates, addon: () => 'cert-manager' }],
  ['gateway-api', { find: findGatewayApi, addon: () => 'gateway-api' }],
  ['traefik', { find: findTraefik, addon: () => 'traefik' }],
]);

/** @throws Unknown */
export function findCapability(capability: string, world: World): Provision | undefined {
  const kind = kindOfCapability(capability);
  if (kind !== undefined) return findApi(kind, world);
  return world.remember(`capability ${capability}`, () => CAPABILITIES.get(capability)?.find(world));
}

/** @param declared The capabilities that addons provide. */
export function remedyForMissing(capability: string, scene: Scene, declared: readonly string[] = []): string {
  const addon = CAPABILITIES.get(capability)?.addon(scene);
  if (addon) return `Declare an addon that provides it, such as "use: ${addon}".`;
  const known = unique([...CAPABILITIES.keys(), ...declared]).filter((name) => name !== capability);
  return `Declare an addon with "provides: [${capability}]", or check the spelling. ${suggest(capability, known)}`;
}
