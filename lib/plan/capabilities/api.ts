import type { KindId } from '../../kubernetes/identity';
import type { World } from '../world';
import type { Provision } from './provision';

const PREFIX = 'api:';

/** The capability that stands for a kind, such as `api:Rule.example.com`. */
export function apiCapability(kind: KindId): string {
  return `${PREFIX}${kind}`;
}

/** The kind that a capability stands for, if it is of that form. */
export function kindOfCapability(capability: string): KindId | undefined {
  return capability.startsWith(PREFIX) ? capability.slice(PREFIX.length) : undefined;
}

/** @throws Unknown */
export function findApi(kind: KindId, world: World): Provision | undefined {
  const crd = world.crdOf(kind);
  if (crd) return { provider: `The CRD ${crd.metadata.name}`, evidence: crd, facts: {} };
  return world.cluster.served(kind) && { provider: 'The API server', facts: {} };
}
