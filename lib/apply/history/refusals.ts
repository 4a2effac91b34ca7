import type { ApiError } from '../../cluster/client/api';
import { describeKey, parseKey } from '../../kubernetes/objects/identity';
import type { PlatformIdentity } from '../../model/inventory';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { describeRefusal } from '../dry-run/message';
import type { Change } from './changes';

const OPT_OUT = 'To go on without a way back, pass --no-history, or set "history: { keep: 0 }".';

/** Where a revision must be stored for these changes to be undone. Empty if none of them destroys anything. */
export function neededNamespaces(changes: readonly Change[], { inventoryNamespace }: PlatformIdentity): string[] {
  const destroyed = changes.filter(({ isDestructive }) => isDestructive);
  return unique(destroyed.flatMap(({ key }) => [inventoryNamespace, parseKey(key).namespace ?? inventoryNamespace]));
}

/** The namespace is missing, or is being deleted with all that is in it. */
export function isGone(refusal: ApiError): boolean {
  return refusal.status === 404 || refusal.causes.some(({ field }) => field === 'metadata.namespace');
}

export function notStored(namespace: string, refusal: ApiError): BrownfieldError {
  const remedy = refusal.message.includes(' cannot ')
    ? `Grant "get", "list", "create", "patch" and "delete" on secrets in the namespace ${namespace}.`
    : 'Fix that, and run the command again.';
  return new BrownfieldError(
    `This run cannot be undone, because its revision cannot be stored in the namespace ${namespace}: ${describeRefusal(refusal)}.`,
    `${remedy} ${OPT_OUT}`,
  );
}

export function notRead({ key }: Change, why: string): BrownfieldError {
  return new BrownfieldError(
    `Nothing was changed, because ${describeKey(key)} cannot be read for this run's revision: ${why}.`,
    `Grant "get" on it. ${OPT_OUT}`,
  );
}
