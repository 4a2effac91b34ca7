import { isWrittenOnlyByControllers } from '../../cluster/owners/managed-fields';
import { controllerOf } from '../../cluster/owners/owners';
import { redact } from '../../cluster/snapshot/redact';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { LiveObject } from '../../model/snapshot';
import type { WritingStep } from '../../model/step';
import { preconditionOn } from '../../plan/write';
import type { Writer } from './writer';

/** The object that a controller made before we could, if the step may write over it. */
export async function madeByController(step: WritingStep, writer: Writer): Promise<LiveObject | undefined> {
  const { precondition } = step.write;
  if (precondition.expects !== 'absent' || !precondition.orMadeByController) return undefined;
  const found = await writer.read(step);
  const live = found && redact(found, true);
  return live && isWrittenOnlyByControllers(live) && !controllerOf(live) ? live : undefined;
}

/** Controllers fill a new namespace at once, with the ServiceAccount "default" and more. We may lose that race. */
export async function writeAfterControllers(step: WritingStep, writer: Writer): Promise<KubeObject | undefined> {
  try {
    return await writer.write(step, step.write);
  } catch (cause) {
    const live = await madeByController(step, writer).catch(() => undefined);
    if (!live) throw cause;
    return writer.write({ ...step, live }, { ...step.write, force: true, precondition: preconditionOn(live, false) });
  }
}
