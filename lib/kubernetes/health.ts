import { CRD, type KindId, kindOf } from './identity';
import { at, type KubeObject, listAt, textAt } from './object';

export type Health = { readonly state: 'ready' } | { readonly state: 'waiting' | 'failed'; readonly message: string };

const READY: Health = { state: 'ready' };
const waiting = (message: string): Health => ({ state: 'waiting', message });

const count = (object: KubeObject, field: string): number => Number(at(object, 'status', field) ?? 0);

function condition(object: KubeObject, type: string): unknown {
  return listAt(object, 'status', 'conditions').find((one) => at(one, 'type') === type && at(one, 'status') === 'True');
}

function rollout(object: KubeObject, wanted: number, updatedField: string, readyField: string): Health {
  if (count(object, 'observedGeneration') < Number(object.metadata.generation))
    return waiting('its controller has not seen it yet');
  const isRolling =
    at(object, 'spec', 'updateStrategy', 'type') !== 'OnDelete' && at(object, 'spec', 'paused') !== true;
  const held = Number(at(object, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0);
  const [updated, ready] = [count(object, updatedField), count(object, readyField)];
  if (ready < wanted) return waiting(`${ready} of ${wanted} ready`);
  if (isRolling && updated < wanted - held) return waiting(`${updated} of ${wanted} updated`);
  return isRolling && count(object, 'replicas') > wanted ? waiting('old pods are stopping') : READY;
}

const replicasOf = (object: KubeObject): number => Number(at(object, 'spec', 'replicas') ?? 1);

const RULES: Readonly<Record<KindId, (object: KubeObject) => Health>> = {
  [CRD]: (crd) => (condition(crd, 'Established') ? READY : waiting('not established')),
  'Deployment.apps': (object) => rollout(object, replicasOf(object), 'updatedReplicas', 'availableReplicas'),
  'StatefulSet.apps': (object) => rollout(object, replicasOf(object), 'updatedReplicas', 'readyReplicas'),
  'DaemonSet.apps': (object) =>
    rollout(object, count(object, 'desiredNumberScheduled'), 'updatedNumberScheduled', 'numberAvailable'),
  'Job.batch': (job) => {
    const failure = condition(job, 'Failed');
    if (failure) return { state: 'failed', message: textAt(failure, 'message') ?? 'see its pods' };
    return condition(job, 'Complete') || at(job, 'spec', 'suspend') === true ? READY : waiting('not complete');
  },
};

/** Whether objects of this kind can be anything but ready. */
export function reportsHealth(kind: KindId): boolean {
  return kind in RULES;
}

export function healthOf(object: KubeObject): Health {
  return RULES[kindOf(object)]?.(object) ?? READY;
}
