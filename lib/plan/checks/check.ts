import { Unknown } from '../../cluster/snapshot/cluster';
import type { KindId } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { PlanMode } from '../../model/plan';
import { idOfProblem, type Problem, warning } from '../../model/problem';
import type { WritingStep } from '../../model/step';
import type { PlannedCluster } from '../planned-cluster';

/** An object that the plan would write. */
export interface Checked {
  readonly object: KubeObject;
  readonly kind: KindId;
  readonly step: WritingStep;
  /** Where the user declared it. */
  readonly place: string;
  readonly plannedCluster: PlannedCluster;
  readonly mode: PlanMode;
}

/** Finds what would go wrong. A problem's message continues the sentence "Deployment shop/web: ...". */
export type Check = (checked: Checked) => readonly Problem[];

/**
 * For a check that only foretells whether the object will work. No harm comes of writing it unchecked, so what could
 * not be read does not block.
 * @param question Continues "it was not checked whether". Without it, nothing is said.
 */
export function advisory(check: Check, question?: string): Check {
  return orElse(check, (unknown, { step }) => {
    if (question === undefined || step.action === 'unchanged') return [];
    const message = `brownfield could not check whether ${question}, because ${unknown.message}`;
    return [warning('not-checked', message, `No change is needed. To have it checked: ${unknown.remedy}`)];
  });
}

/** `unlessUnknown` for a check. Each check runs for each object, so this makes no closure for a call. */
export function orElse(check: Check, otherwise: (unknown: Unknown, checked: Checked) => Problem[]): Check {
  return (checked) => {
    try {
      return check(checked);
    } catch (cause) {
      if (!Unknown.is(cause)) throw cause;
      return otherwise(cause, checked);
    }
  };
}

/**
 * For a need that the cluster can lose later. Then the object is already there, and an error would only stop every later
 * apply. Or it was there, and an error would stop the way back.
 */
export function unlessApplied(check: Check): Check {
  return (checked) => {
    const problems = check(checked);
    if (checked.plannedCluster.isRollback) return problems.map((problem) => ({ ...problem, severity: 'warning' }));
    const { live } = checked.step;
    const existing = live && problems.length > 0 ? check({ ...checked, object: live }).map(idOfProblem) : [];
    const isNew = (problem: Problem): boolean => !isApplied(checked) && !existing.includes(idOfProblem(problem));
    return problems.map((problem) => (isNew(problem) ? problem : { ...problem, severity: 'warning' }));
  };
}

/** It is there, and needs nothing new: adopting it, or a chart's new version label, changes only its metadata. */
function isApplied({ step: { action, live, differences = [] }, plannedCluster }: Checked): boolean {
  if (!live) return false;
  const isAsItIs =
    differences.every(({ path }) => path.startsWith('metadata.')) && (action !== 'update' || differences.length > 0);
  return isAsItIs || plannedCluster.ownership.inheritanceOf(live) !== undefined;
}
