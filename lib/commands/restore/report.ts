import type { ObjectKey } from '../../kubernetes/objects/identity';
import type { Difference } from '../../model/decision';
import type { Problem } from '../../model/problem';
import type { Revision } from '../../model/revision';
import type { Restoration } from './decide';

/** What `restore` is about to do. It holds no secrets. */
export interface RestoreReport {
  readonly platform: string;
  readonly blocked: boolean;
  readonly hasChanges: boolean;
  /** In the order of the writes. */
  readonly objects: readonly RestoredObject[];
  readonly problems: readonly Problem[];
}

export interface RestoredObject extends Pick<Restoration, 'action' | 'notes'> {
  readonly key: ObjectKey;
  readonly reason: string;
  readonly differences: readonly Difference[];
  /** Undefined if the plan is blocked. */
  readonly nextApply?: string;
}

export function reasonFor({ action, image }: Restoration): string {
  return `${action === 'unchanged' ? 'already ' : ''}as it was before ${describeRevision(image.revision)}`;
}

function describeRevision({ revision, command, user, time }: Revision): string {
  return `revision ${revision} (${command}${user === undefined ? '' : `, by ${user}`}, ${time})`;
}
