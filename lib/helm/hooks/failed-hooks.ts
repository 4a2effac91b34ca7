import type { Run } from '../../apply/run';
import { Writer } from '../../apply/write/writer';
import { healthOf } from '../../kubernetes/health';
import { describeKey } from '../../kubernetes/objects/identity';
import { PLATFORM_LABEL } from '../../model/marks';
import { isManagedStep } from '../../model/step';
import { preconditionOn } from '../../plan/write';
import type { Planned } from '../../render/flow';
import { messageOf } from '../../support/errors';

/** After a failure, which has been explained by now: deletes the failed hooks that ask for it. It adds no error of its own. */
export async function deleteFailedHooks({ plan, cluster }: Planned, { api, progress }: Run): Promise<void> {
  const writer = new Writer(api, plan.platform.name).learnKinds(cluster);
  for (const step of plan.steps
    .filter(isManagedStep)
    .filter(({ declaration }) => declaration.handling.deleteIfFailed)) {
    try {
      const live = await writer.read(step);
      if (live?.metadata.labels?.[PLATFORM_LABEL] !== plan.platform.name || healthOf(live).state !== 'failed') continue;
      await writer.delete(step, preconditionOn(live, false));
      progress(`delete ${describeKey(step.key)}, as its hook-delete-policy says`);
    } catch (cause) {
      progress(`warning: ${describeKey(step.key)} was left in place: ${messageOf(cause).split('\n')[0] ?? ''}`);
    }
  }
}
