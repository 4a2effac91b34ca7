import type { AddOptions } from '../../constructs/contract';
import { kindOf } from '../../kubernetes/objects/identity';
import { type KubeObject, withValueAt } from '../../kubernetes/objects/object';
import type { HelmContext } from '../chart/context';
import { type Item, liveOf } from '../chart/items';
import { isDataHookKind, TRANSIENT_ANNOTATION } from './marks';
import { isRun, outcomeOf, type Scheduled } from './schedule';

export interface DueHook extends Scheduled<Item> {
  readonly handling: AddOptions;
}

/**
 * The hooks to declare. Once a revision is applied, one that is gone does not come back, and those with the policy
 * `hook-succeeded` are left out as soon as all have succeeded, which prunes them.
 */
export function dueHooks(context: HelmContext, hooks: readonly Scheduled<Item>[], isApplied: boolean): DueHook[] {
  const live = (item: Item): KubeObject | undefined => liveOf(context, item.object);
  const isUnderWay = ({ item, isRetry = false }: Scheduled<Item>): boolean =>
    isRun(item.object) && (isRetry || (live(item) !== undefined && outcomeOf(live(item)) !== 'succeeded'));
  const isOver = isApplied && !hooks.some(isUnderWay);

  return hooks.flatMap(({ item, order, isRetry }): DueHook[] => {
    const found = live(item);
    const goesOnSuccess =
      item.deletePolicies.includes('hook-succeeded') && item.object.kind !== 'CustomResourceDefinition';
    // A hook that Helm or an earlier brownfield made has no mark, and stays.
    const mark = found ? found.metadata.annotations?.[TRANSIENT_ANNOTATION] : markOfNew(context, item, goesOnSuccess);
    const isTransient = mark === 'true';
    const staysGone = isRun(item.object) ? isApplied && !isRetry : isOver && goesOnSuccess;
    if (found ? isOver && isTransient && context.isApplied : staysGone) return [];
    const object = withValueAt(item.object, ['metadata', 'annotations', TRANSIENT_ANNOTATION], mark);
    // On an applied revision, a failed hook that is gone would pass for one that has succeeded.
    const deleteIfFailed = item.deletePolicies.includes('hook-failed') && isRun(object) && !isApplied;
    return [{ item: { ...item, object }, order, handling: { isTransient, deleteIfFailed } }];
  });
}

function markOfNew(context: HelmContext, { object }: Item, goesOnSuccess: boolean): string | undefined {
  if (!goesOnSuccess) return undefined;
  if (context.isApplied) return 'true';
  return isDataHookKind(kindOf(object)) ? 'with-addon' : undefined;
}
