import { hasOurKeepMarks, keepMarksOn } from '../../cluster/owners/keep-marks';
import { DIGEST_ANNOTATION, NO_PRUNE_ANNOTATIONS } from '../../model/marks';
import type { ChartRole } from '../../model/observed';
import type { DeleteStep } from '../../model/step';

/** Why an object stays for what it is or says itself; undefined if nothing speaks for that. */
export function whyItStays(step: DeleteStep, role: ChartRole | undefined): string | undefined {
  if (role?.mustGo) return undefined;
  const [mark] = othersMarksOn(step);
  if (mark) return `it is marked ${mark.join('=')}`;
  return role?.mayHoldData ? "it is a chart's hook, and may hold data" : undefined;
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
