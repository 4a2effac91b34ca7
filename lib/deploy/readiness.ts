import { BrownfieldError } from '../errors';
import { healthOf } from '../kubernetes/health';
import { describeKey } from '../kubernetes/identity';
import { listAt } from '../kubernetes/object';
import type { DeleteStep, ManagedStep } from '../plan/step';
import type { Attempt } from './waiting';
import { RUN_AGAIN, type Writer } from './writer';

/** Looks at whether an object is ready. One that has failed ends the wait at once. */
export function untilReady(step: ManagedStep, writer: Writer): Attempt {
  return async () => {
    const object = await writer.read(step);
    if (!object)
      throw new BrownfieldError(`${describeKey(step.key)} was deleted before it was seen to be ready.`, RUN_AGAIN);
    const health = healthOf(object);
    if (health.state === 'ready') return undefined;
    if (health.state === 'waiting') return { message: health.message };
    throw new BrownfieldError(
      `${describeKey(step.key)} failed: ${health.message}`,
      'Fix the cause, delete the Job, and run the command again.',
    );
  };
}

export function untilGone(step: DeleteStep, writer: Writer): Attempt {
  return async () => {
    const object = await writer.read(step);
    if (!object || object.metadata.uid !== step.live.metadata.uid) return undefined;
    const finalizers = listAt(object, 'metadata', 'finalizers').map(String);
    return { message: `being deleted, with finalizers: ${finalizers.join(', ') || 'none'}` };
  };
}
