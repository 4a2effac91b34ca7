import { type Cluster, type Unknown, unlessUnknown } from '../../cluster/snapshot/cluster';
import { describeObject, keyOf, kindOf } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { OnExisting } from '../../model/declaration';
import { error } from '../../model/problem';
import type { LiveObject } from '../../model/snapshot';
import { listOf } from '../../support/text';
import type { Decided, Taken } from './decided';
import type { Intent } from './guard';
import type { Instance } from './model';
import { overwrittenBy } from './overwrites';

export type Decision = Pick<Decided, 'action' | 'reason' | 'problems' | 'taken'>;

/** A resource that is not in the state, and what it writes. The planner knows nothing of releases and patches. */
export interface Subject {
  readonly instance: Instance;
  readonly object: KubeObject;
  readonly onExisting: OnExisting;
  readonly isPolicyByFlag?: boolean;
}

export function decidePatch(subject: Subject, cluster: Cluster): Decision {
  const { instance, object } = subject;
  return unlessUnknown(
    (): Decision => {
      const live = cluster.get(kindOf(object), object.metadata.name, object.metadata.namespace);
      if (!live) return { action: 'create', reason: 'the object that it changes does not exist yet', problems: [] };
      const fields = overwrittenBy(instance.block.type, instance.values, live);
      if (fields.length === 0) return { action: 'patch', reason: 'it only adds to the object', problems: [] };
      return byPolicy(subject, live, `it would overwrite ${listOf(fields, 3)}`);
    },
    (unknown) => blockedBy(instance, unknown),
  );
}

export function takenAs(intent: Intent, declared: KubeObject, live: LiveObject, isImported: boolean): Taken {
  return { intent, declared, live, crd: undefined, isImported, isForced: intent === 'write' };
}

export function byPolicy(subject: Subject, live: LiveObject, reason: string): Decision {
  const { instance, object, onExisting } = subject;
  if (onExisting === 'reuse' || onExisting === 'adopt') {
    const taken = takenAs(onExisting === 'reuse' ? 'reuse' : 'write', object, live, false);
    return { action: onExisting, reason, problems: [], taken };
  }
  const message = `${instance.address} (${describeObject(object)}): ${reason}.`;
  const remedy = `Leave it as it is with ${ruleOf(subject, 'reuse')}, or let Terraform change it with ${ruleOf(subject, 'adopt')}.`;
  return { action: 'blocked', reason, problems: [error('already-exists', message, remedy)] };
}

/** How the user chooses a policy for it. */
export function ruleOf({ object, isPolicyByFlag }: Subject, policy: OnExisting): string {
  return isPolicyByFlag ? `--${policy} ${keyOf(object)}` : `objects: { "${keyOf(object)}": { onExisting: ${policy} } }`;
}

export function blockedBy({ address }: Instance, unknown: Unknown): Decision {
  const reason = `it cannot be checked, because ${unknown.message}`;
  return { action: 'blocked', reason, problems: [unknown.asProblem(() => `${address}: ${reason}.`)] };
}
