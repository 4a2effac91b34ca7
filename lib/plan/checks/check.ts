import type { KindId } from '../../kubernetes/identity';
import type { KubeObject } from '../../kubernetes/object';
import type { OutputTarget } from '../declaration';
import type { Problem, Step } from '../step';
import type { World } from '../world';

export interface CheckMode {
  readonly target: OutputTarget;
  /** The output is for any cluster, so nothing is known of this one. */
  readonly portable: boolean;
}

/** An object that the plan would write. */
export interface Checked {
  readonly object: KubeObject;
  readonly kind: KindId;
  readonly step: Step;
  readonly world: World;
  readonly mode: CheckMode;
}

/** Finds what would go wrong. A problem's message continues the sentence "Deployment shop/web: ...". */
export type Check = (checked: Checked) => readonly Problem[];

/** For a need that the cluster can lose later. Then the object is already there, and blocking would only wedge the platform. */
export function unlessApplied(check: Check): Check {
  return (checked) =>
    check(checked).map((problem) =>
      checked.step.action === 'unchanged' ? { ...problem, severity: 'warning' } : problem,
    );
}
