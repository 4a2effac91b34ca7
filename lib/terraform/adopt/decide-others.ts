import { type Cluster, unlessUnknown } from '../../cluster/snapshot/cluster';
import { describeObject, keyOf, kindOf } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { OnExisting } from '../../model/declaration';
import { error, warning } from '../../model/problem';
import type { LiveObject } from '../../model/snapshot';
import { listOf } from '../../support/text';
import type { Decided, Taken } from './decided';
import type { Intent } from './guard';
import type { Instance } from './model';
import { overwrittenBy } from './overwrites';

type Decision = Pick<Decided, 'action' | 'reason' | 'problems' | 'taken'>;

/** A resource that is not in the state, and what it writes. The planner knows nothing of releases and patches. */
export interface Subject {
  readonly instance: Instance;
  readonly object: KubeObject;
  readonly onExisting: OnExisting;
  readonly isPolicyByFlag?: boolean;
}

export function decideRelease(subject: Subject, cluster: Cluster): Decision {
  const { instance, object, onExisting } = subject;
  const { address, values, isInState } = instance;
  return blockedIfUnknown(instance, () => {
    if (!cluster.hasHelmRelease(object.metadata.name, object.metadata.namespace ?? '')) {
      const message = `${address}: with take_ownership, Helm takes over any object of its chart that exists, and those are not checked.`;
      const remedy = 'Leave out take_ownership, and Helm stops at such an object.';
      const problems = values.take_ownership === true ? [warning('writes-not-checked', message, remedy)] : [];
      return { action: 'create', reason: 'the release does not exist', problems };
    }
    if (isInState === undefined && onExisting === 'auto') {
      const message = `${address}: ${describeObject(object)} exists, and is assumed to be in this stack's state, which is remote and was not read.`;
      const remedy = 'If someone else installed it, set onExisting to "reuse" or "adopt" for it.';
      return { action: 'unchanged', reason: 'it exists', problems: [warning('state-not-read', message, remedy)] };
    }
    return byPolicy(subject, object, 'the release exists, and Terraform does not have it');
  });
}

export function decidePatch(subject: Subject, cluster: Cluster): Decision {
  const { instance, object } = subject;
  return blockedIfUnknown(instance, () => {
    const live = cluster.get(kindOf(object), object.metadata.name, object.metadata.namespace);
    if (!live) return { action: 'create', reason: 'the object that it changes does not exist yet', problems: [] };
    const fields = overwrittenBy(instance.block.type, instance.values, live);
    if (fields.length === 0) return { action: 'patch', reason: 'it only adds to the object', problems: [] };
    return byPolicy(subject, live, `it would overwrite ${listOf(fields, 3)}`);
  });
}

export function takenAs(intent: Intent, declared: KubeObject, live: LiveObject, isImported: boolean): Taken {
  return { intent, declared, live, crd: undefined, isImported, isForced: intent === 'write' };
}

function byPolicy(
  { instance, object, onExisting, isPolicyByFlag }: Subject,
  live: LiveObject,
  reason: string,
): Decision {
  if (onExisting === 'reuse' || onExisting === 'adopt') {
    const taken = takenAs(onExisting === 'reuse' ? 'reuse' : 'write', object, live, false);
    return { action: onExisting, reason, problems: [], taken };
  }
  const rule = (policy: string): string =>
    isPolicyByFlag ? `--${policy} ${keyOf(object)}` : `objects: { "${keyOf(object)}": { onExisting: ${policy} } }`;
  const message = `${instance.address} (${describeObject(object)}): ${reason}.`;
  const remedy = `Leave it as it is with ${rule('reuse')}, or let Terraform change it with ${rule('adopt')}.`;
  return { action: 'blocked', reason, problems: [error('already-exists', message, remedy)] };
}

function blockedIfUnknown({ address }: Instance, decide: () => Decision): Decision {
  return unlessUnknown(decide, (unknown): Decision => {
    const reason = `it cannot be checked, because ${unknown.message}`;
    return { action: 'blocked', reason, problems: [unknown.asProblem(() => `${address}: ${reason}.`)] };
  });
}
