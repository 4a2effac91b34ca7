import type { KindId } from '../../kubernetes/objects/identity';

const PREFIX = 'api:';

/** The capability that stands for a kind, such as `api:Rule.example.com`. */
export function apiCapability(kind: KindId): string {
  return `${PREFIX}${kind}`;
}

/** The kind that a capability stands for, if it is of that form. */
export function kindOfCapability(capability: string): KindId | undefined {
  return capability.startsWith(PREFIX) ? capability.slice(PREFIX.length) : undefined;
}
