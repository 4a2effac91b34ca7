import { isIdOfRelease, releaseRecordedIn } from '../../cluster/owners/inheritance';
import { hasOurKeepMarks, isDataHookKind, keepMarksOn, TRANSIENT_ANNOTATION } from '../../cluster/owners/keep-marks';
import type { Ownership } from '../../cluster/owners/ownership';
import { releaseWithHooksIn } from '../../helm/hooks/delete-hooks-secret';
import { parseKey } from '../../kubernetes/objects/identity';
import { DIGEST_ANNOTATION, NO_PRUNE_ANNOTATIONS } from '../../model/marks';
import type { DeleteStep } from '../../model/step';

/** Why an object stays for what it is or says itself; undefined if nothing speaks for that. */
export function whyItStays(step: DeleteStep, ownership: Ownership): string | undefined {
  const { key, live } = step;
  const transient = live.metadata.annotations?.[TRANSIENT_ANNOTATION];
  // A release's record that stayed would keep the next install from running its hooks.
  if (transient === 'true' || releaseRecordedIn(key) || releaseWithHooksIn(key)) return undefined;
  const [mark] = othersMarksOn(step);
  if (mark) return `it is marked ${mark.join('=')}`;
  const isDataHook = transient === undefined && isDataHookKind(parseKey(key).kind) && isHook(step, ownership);
  return isDataHook ? "it is a chart's hook, and may hold data" : undefined;
}

/** We mark a generated Secret, and what is ours until edited, only so that other tools leave deleting it to us. */
function othersMarksOn({ live, entry }: DeleteStep): [string, string][] {
  const { annotations = {}, writers = [] } = live.metadata;
  const isGenerated = live.kind === 'Secret' && !(DIGEST_ANNOTATION in annotations);
  const areOurs =
    (isGenerated || entry.flags.includes('ours-until-edited')) &&
    hasOurKeepMarks(live) &&
    // Someone may have marked it before we did.
    !writers.some(({ manager }) => manager === 'kubectl-annotate');
  const isOurs = ([key, value]: [string, string]): boolean =>
    areOurs && NO_PRUNE_ANNOTATIONS[key] === value && live.metadata.labels?.[key] === undefined;
  return keepMarksOn(live).filter((mark) => !isOurs(mark));
}

/** Hooks are retained when they are declared. This finds those that were taken over, and those of a brownfield that did not retain them. */
function isHook({ key, live, entry: { addonId, order } }: DeleteStep, ownership: Ownership): boolean {
  if (ownership.inheritanceOf(live)?.hooks.includes(key)) return true;
  if (order === 0) return false;
  // A chart's ordinary objects have the order 0, unless another addon includes it and has shifted them.
  if (isIdOfRelease(addonId)) return true;
  return (
    order < 0 &&
    Object.entries(ownership.inventory.objects).some(
      ([listed, record]) => record.addonId === addonId && record.order > 0 && releaseRecordedIn(listed),
    )
  );
}
