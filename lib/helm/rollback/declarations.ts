import { keyOf } from '../../kubernetes/objects/identity';
import type { Declaration } from '../../model/declaration';
import { isShortLived } from '../../plan/decide';
import { isOwnObject, releaseRecordedIn } from '../records/own-objects';

/** In a release's record: its objects are as Helm had them. No chart has this digest, so the next apply is an upgrade. */
export const INHERITED = 'inherited';

/** A rollback runs no install or upgrade hook. Those that a later revision ran are pruned. */
export function withoutHookRuns(declarations: readonly Declaration[]): Declaration[] {
  return declarations.filter((declaration) => !isShortLived(declaration));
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
