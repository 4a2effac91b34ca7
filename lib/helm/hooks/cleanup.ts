import type { AddOptions } from '../../constructs/contract';
import { kindOf } from '../../kubernetes/objects/identity';
import { type KubeObject, withValueAt } from '../../kubernetes/objects/object';
import type { Hook } from '../../model/declaration';
import type { HelmContext } from '../chart/context';
import type { Item } from '../chart/items';
import type { Attempt } from './attempts';
import { isDataHookKind, TRANSIENT_ANNOTATION } from './marks';
import { isRun, outcomeOf, type Scheduled } from './schedule';

export interface DueHook extends Scheduled<Item> {
  readonly handling: AddOptions;
}

/**
 * The hooks to declare. Once a revision is applied, one that is gone does not come back, and those with the policy
 * `hook-succeeded` are left out as soon as all have succeeded, which prunes them.
 */
export function dueHooks(context: HelmContext, hooks: readonly Attempt[], isApplied: boolean): DueHook[] {
  const isUnderWay = ({ item, live, isRetry = false }: Attempt): boolean =>
    isRun(item.object) && (isRetry || (live !== undefined && outcomeOf(live) !== 'succeeded'));
  const isOver = isApplied && !hooks.some(isUnderWay);

  return hooks.flatMap((attempt): DueHook[] => {
    const { item, order, live, isRetry, isSuperseded = false, isFrozen } = attempt;
    const goesOnSuccess =
      isSuperseded ||
      (item.deletePolicies.includes('hook-succeeded') && item.object.kind !== 'CustomResourceDefinition');
    // A hook that Helm or an earlier brownfield made has no mark, and stays.
    const mark = live ? live.metadata.annotations?.[TRANSIENT_ANNOTATION] : markOfNew(context, item, goesOnSuccess);
    const isTransient = mark === 'true';
    const staysGone = isRun(item.object) ? isApplied && !isRetry : isOver && goesOnSuccess;
    if (live ? isOver && isTransient && context.isApplied : staysGone) return [];
    const object = withValueAt(withoutArgoHook(item.object), ['metadata', 'annotations', TRANSIENT_ANNOTATION], mark);
    // On an applied revision, a failed hook that is gone would pass for one that has succeeded.
    const deleteIfFailed = item.deletePolicies.includes('hook-failed') && isRun(object) && !isApplied;
    const hook = context.isApplied || isFrozen ? hookOf(context, attempt) : undefined;
    const handling = { isTransient, deleteIfFailed, hook, writeOnce: isFrozen };
    return [{ item: { hasStarted: live !== undefined, ...item, object }, order, handling }];
  });
}

/** Some charts mark a hook for Argo CD too, which would then run it at every sync. */
function withoutArgoHook(hook: KubeObject): KubeObject {
  return ['hook', 'hook-delete-policy', 'sync-wave'].reduce(
    (object, name) => withValueAt(object, ['metadata', 'annotations', `argocd.argoproj.io/${name}`], undefined),
    hook,
  );
}

function hookOf(context: HelmContext, { item, order, replaces }: Attempt): Hook {
  // Otherwise Helm would find it in its way too.
  const isDeletedFirst = item.deletePolicies.some((policy) =>
    ['', 'before-hook-creation', 'hook-succeeded'].includes(policy),
  );
  return {
    isRun: isRun(item.object),
    replaces,
    isReplaceable: isDeletedFirst,
    remedyIfEarly: remedyIfEarly(context, order),
  };
}

function remedyIfEarly({ name }: HelmContext, order: number): string | undefined {
  if (order < 0) return undefined;
  return `The chart was not ready yet. If this hook needs it to be, set "wait: true" in the options of the addon ${name}.`;
}

function markOfNew(context: HelmContext, { object }: Item, goesOnSuccess: boolean): string | undefined {
  if (!goesOnSuccess) return undefined;
  if (context.isApplied) return 'true';
  return isDataHookKind(kindOf(object)) ? 'with-addon' : undefined;
}
