import type { KindId } from '../../kubernetes/objects/identity';
import { isBuiltIn } from '../../kubernetes/objects/kinds';

/** The events of a hook. Its other annotations start with this too. */
export const HOOK_ANNOTATION = 'helm.sh/hook';

export const ROLLBACK_EVENTS = ['pre-rollback', 'post-rollback'] as const;

/**
 * On a hook with the policy `hook-succeeded`. "true": `apply` created it, and deletes it once the hooks have run.
 * "with-addon": another tool did, and it goes once it is no longer declared.
 */
export const TRANSIENT_ANNOTATION = 'brownfield/delete-after-hooks';

/** On each rollback hook that we create: the id of its addon. */
export const ROLLBACK_HOOK_ANNOTATION = 'brownfield/rollback-hook-of';

/** On each delete hook that we create: the UID of the Secret that it came from. */
export const DELETE_HOOK_ANNOTATION = 'brownfield/delete-hook-of';

/** "helm uninstall" leaves every hook. We leave those that may hold data, and delete the accounts, roles and workloads. */
export function isDataHookKind(kind: KindId): boolean {
  return kind === 'Secret' || kind === 'ConfigMap' || !isBuiltIn(kind);
}
