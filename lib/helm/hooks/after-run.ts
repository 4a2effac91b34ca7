import type { Transient, WriteSteps } from '../../model/operation';
import type { Plan } from '../../model/plan';
import { isManagedStep, type ManagedStep } from '../../model/step';
import { groupBy } from '../../support/collections';
import { isHookRun } from './roles';
import { isRun } from './schedule';

// What becomes of hooks within the run that creates them. `dueHooks` marks them.

/** Those with the policy `hook-failed`. */
export function hooksToDeleteIfFailed({ steps }: Plan): WriteSteps['deleteIfFailed'] {
  const hooks = steps.filter(isManagedStep).filter(({ declaration }) => declaration.handling.deleteIfFailed);
  return { keys: hooks.map(({ key }) => key), reason: 'as its hook-delete-policy says' };
}

/** Those with the policy `hook-succeeded` go once all hooks of their addon have succeeded. */
export function transientHooks({ steps }: Plan): Transient[] {
  return [...groupBy(steps.filter(isManagedStep), ({ addon }) => addon).values()].flatMap((ofAddon) => {
    const keys = ofAddon.filter(({ declaration }) => declaration.handling.isTransient).map(({ key }) => key);
    return keys.length > 0 ? { keys, onceSucceeded: ofAddon.filter(isRunningHook).map(({ key }) => key) } : [];
  });
}

function isRunningHook({ key, entry, declaration: { object, handling } }: ManagedStep): boolean {
  return isHookRun(key, entry) || (isRun(object) && handling.isTransient === true);
}
