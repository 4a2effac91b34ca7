import type { RollbackHook } from '../../model/desired';
import type { HelmContext } from '../chart/context';
import type { Release } from '../chart/revision';
import type { Holder } from '../generated/kept-values';
import { hooksOn, type LaterHook, withKeptValues } from './later-hooks';
import { ROLLBACK_EVENTS } from './marks';
import { isRun } from './schedule';

type Hook = LaterHook<RollbackHook['event']>;

/** Puts the chart's rollback hooks with this revision, for the day that a rollback comes back to it. */
export async function declareRollbackHooks(
  { releases, options: { namespace } }: HelmContext,
  release: Release,
  holders: readonly Holder[],
): Promise<void> {
  const renders = release.renders.outputs.map(({ rollbackHooks }) => hooksOn(ROLLBACK_EVENTS, rollbackHooks));
  const { hooks } = await withKeptValues(renders, release, holders);
  for (const hook of hooks)
    releases.rollbackHooks.push({
      ...asRollbackHook(hook),
      place: hook.item.place,
      namespace,
      isShared: isShared(hook),
    });
}

export function asRollbackHook(hook: Hook): RollbackHook {
  const { event, object, item } = hook;
  return {
    event,
    object,
    deleteIfSucceeded: item.deletePolicies.includes('hook-succeeded'),
    deleteIfFailed: item.deletePolicies.includes('hook-failed'),
    isDeclaredLater: isShared(hook) && !isRun(object),
  };
}

function isShared({ item }: Hook): boolean {
  return item.hooks.some((event) => !event.endsWith('-rollback'));
}
