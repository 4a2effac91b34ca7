import type { Lister } from '../../cluster/snapshot/source';
import { keyOf, parseKey } from '../../kubernetes/objects/identity';
import type { Declaration } from '../../model/declaration';
import type { RollbackHook } from '../../model/desired';
import { HOOK_RUN_ANNOTATION, PLATFORM_LABEL } from '../../model/marks';
import { isShortLived } from '../../plan/decide';
import { isLastingRun } from '../hooks/attempts';
import { isOwnObject, releaseRecordedIn } from '../records/own-objects';

/** In a release's record: its objects are as Helm had them. No chart has this digest, so the next apply is an upgrade. */
export const INHERITED = 'inherited';

/**
 * A rollback runs no install or upgrade hook. Their Jobs are pruned, but for one that pods may look for by its name.
 * @param rollbackHooks These take the names of their earlier runs.
 */
export async function withoutHookRuns(
  declarations: readonly Declaration[],
  rollbackHooks: readonly RollbackHook[],
  list: Lister,
): Promise<Declaration[]> {
  const asLeft = async (declaration: Declaration): Promise<Declaration[]> => {
    const { object, handling } = declaration;
    const key = keyOf(object);
    if (!handling.hook?.isRun || rollbackHooks.some((hook) => keyOf(hook.object) === key)) return [];
    const listing = await list(parseKey(key));
    const [live] = 'resources' in listing ? listing.resources : [];
    const { labels = {}, annotations = {} } = live?.metadata ?? {};
    if (!live || !isLastingRun(live) || !(HOOK_RUN_ANNOTATION in annotations && PLATFORM_LABEL in labels)) return [];
    return [{ ...declaration, handling: { order: handling.order, hook: { isRun: true }, writeOnce: true } }];
  };
  return (await Promise.all(declarations.map(async (one) => (isShortLived(one) ? asLeft(one) : [one])))).flat();
}

/**
 * What stays of an object that a take-over created, when that is undone. The release stays ours, so it keeps its record,
 * of a revision that no config gives. Deleting that would uninstall it. It keeps its delete hooks too.
 */
export function afterUndoneTakeOver(declaration: Declaration, revision: string = INHERITED): Declaration | undefined {
  const { object } = declaration;
  if (!releaseRecordedIn(keyOf(object))) return isOwnObject(keyOf(object)) ? declaration : undefined;
  return { ...declaration, object: { ...object, data: { event: 'upgrade', revision } } };
}
