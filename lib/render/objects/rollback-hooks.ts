import type { RenderedHook } from '../../helm/releases';
import { describeObject } from '../../kubernetes/objects/identity';
import { omit } from '../../kubernetes/objects/object';
import type { AddonOutcome } from '../../model/declaration';
import type { DesiredAddon, RollbackHook } from '../../model/desired';
import { about, type Problem, warning } from '../../model/problem';
import { BrownfieldError } from '../../support/errors';
import type { Added } from '../addons/rendering';
import type { Customized } from './customize';

/**
 * Gives an addon's rollback hooks their final form. They are no part of this plan, so a fault in one does not block it.
 * @param finish Does that for any other object.
 */
export function finishRollbackHooks(
  hooks: readonly RenderedHook[],
  outcome: AddonOutcome,
  finish: (added: Added) => Customized,
): Pick<DesiredAddon, 'rollbackHooks' | 'problems'> {
  if (hooks.length === 0) return { problems: [] };
  const problems: Problem[] = [];
  const rollbackHooks = hooks.flatMap(({ place, namespace, ...hook }): RollbackHook[] => {
    try {
      const { declarations } = finish({ object: hook.object, place, options: { namespace } });
      return declarations.map(({ object }) => ({ ...omit(hook, ['isShared']), event: hook.event, object }));
    } catch (cause) {
      if (!BrownfieldError.is(cause)) throw cause;
      const message = `A rollback of ${outcome.name} will not run its ${hook.event} hook ${describeObject(hook.object)}. ${cause.fault}`;
      problems.push(
        about({ addon: outcome.name, place: outcome.place }, warning('hooks-not-run', message, cause.remedy)),
      );
      return [];
    }
  });
  return { rollbackHooks, problems };
}
