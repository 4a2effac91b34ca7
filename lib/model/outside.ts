import type { Difference } from './decision';

/** `release` leaves an imported resource in place. */
export type OutsideAction = 'create' | 'update' | 'import' | 'unchanged' | 'destroy' | 'release';

/** What Terraform will do to one resource outside the cluster. */
export interface OutsideStep {
  /** Such as `aws_iam_role.ebs_csi`. */
  readonly address: string;
  readonly addon: string;
  readonly action: OutsideAction;
  readonly reason: string;
  /** For an update: the arguments that change, or may. */
  readonly arguments?: readonly string[];
  readonly differences?: readonly Difference[];
  /** It counts as unchanged, but nothing records what was declared before. */
  readonly uncompared?: true;
}

export function isOutsideChange({ action }: OutsideStep): boolean {
  return action !== 'unchanged';
}
