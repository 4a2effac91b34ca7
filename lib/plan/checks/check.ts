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
