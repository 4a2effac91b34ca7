import { setTimeout as sleep } from 'node:timers/promises';
import { mapConcurrently } from '../collections';
import { BrownfieldError } from '../errors';
import { CRD, describeKey, describeObject, type KindId, kindOf, parseKey } from '../kubernetes/identity';
import { at, type KubeObject, listAt, textAt } from '../kubernetes/object';
import type { Step } from '../plan/step';
import { listOf } from '../text';
import type { Session } from './session';
import { RUN_AGAIN, type Writer } from './writer';

/** What an object is still waiting for; undefined once it is ready. */
type Pending = (object: KubeObject) => string | undefined;

const count = (object: KubeObject, field: string): number => Number(at(object, 'status', field) ?? 0);

function condition(object: KubeObject, type: string): unknown {
  return listAt(object, 'status', 'conditions').find((one) => at(one, 'type') === type && at(one, 'status') === 'True');
}

function rollout(object: KubeObject, wanted: number, updatedField: string, readyField: string): string | undefined {
  if (count(object, 'observedGeneration') < Number(object.metadata.generation))
    return 'its controller has not seen it yet';
  const isRolling =
    at(object, 'spec', 'updateStrategy', 'type') !== 'OnDelete' && at(object, 'spec', 'paused') !== true;
  const held = Number(at(object, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0);
  const [updated, ready] = [count(object, updatedField), count(object, readyField)];
  if (ready < wanted) return `${ready} of ${wanted} ready`;
  if (isRolling && updated < wanted - held) return `${updated} of ${wanted} updated`;
  return isRolling && count(object, 'replicas') > wanted ? 'old pods are stopping' : undefined;
}

const replicasOf = (object: KubeObject): number => Number(at(object, 'spec', 'replicas') ?? 1);

const READINESS: Readonly<Record<KindId, Pending>> = {
  [CRD]: (crd) => (condition(crd, 'Established') ? undefined : 'not established'),
  'Deployment.apps': (object) => rollout(object, replicasOf(object), 'updatedReplicas', 'availableReplicas'),
  'StatefulSet.apps': (object) => rollout(object, replicasOf(object), 'updatedReplicas', 'readyReplicas'),
  'DaemonSet.apps': (object) =>
    rollout(object, count(object, 'desiredNumberScheduled'), 'updatedNumberScheduled', 'numberAvailable'),
  'Job.batch': (job) => {
    const failure = condition(job, 'Failed');
    if (failure)
      throw new BrownfieldError(
        `${describeObject(job)} failed: ${textAt(failure, 'message') ?? 'see its pods'}`,
        'Mend the cause, delete the Job, and run the command again.',
      );
    return condition(job, 'Complete') || at(job, 'spec', 'suspend') === true ? undefined : 'not complete';
  },
};

/** CRDs are waited for even with waiting turned off, since custom resources cannot be written before. */
export function waitUntilReady(steps: readonly Step[], writer: Writer, session: Session): Promise<void> {
  const watched = steps.filter(({ key }) => {
    const { kind } = parseKey(key);
    return kind in READINESS && (session.wait || kind === CRD);
  });
  return poll(watched, writer, session, (object) => object && READINESS[kindOf(object)]?.(object));
}

export function waitUntilGone(steps: readonly Step[], writer: Writer, session: Session): Promise<void> {
  return poll(session.wait ? steps : [], writer, session, (object, { live }) => {
    if (!object || object.metadata.uid !== live?.metadata.uid) return undefined;
    return `being deleted, with finalizers: ${listAt(object, 'metadata', 'finalizers').map(String).join(', ') || 'none'}`;
  });
}

async function poll(
  steps: readonly Step[],
  writer: Writer,
  { timeoutSeconds, progress }: Session,
  pending: (object: KubeObject | undefined, step: Step) => string | undefined,
): Promise<void> {
  const deadline = Date.now() + timeoutSeconds * 1000;
  let waiting = steps;
  let reported = '';
  for (let pause = 50; waiting.length > 0; pause = Math.min(pause * 2, 2000)) {
    const states = await mapConcurrently(waiting, 8, async (step) => pending(await writer.read(step), step));
    const report = listOf(
      waiting.flatMap(({ key }, index) => (states[index] ? `${describeKey(key)} (${states[index]})` : [])),
      3,
    );
    waiting = waiting.filter((_, index) => states[index]);
    if (waiting.length === 0) return;
    if (Date.now() >= deadline) {
      throw new BrownfieldError(
        `Gave up after ${timeoutSeconds} seconds of waiting for ${report}.`,
        `${RUN_AGAIN} --timeout waits longer; --no-wait does not wait.`,
      );
    }
    if (report !== reported && pause >= 400) progress(`Waiting for ${(reported = report)}`);
    await sleep(Math.min(pause, deadline - Date.now()));
  }
}
