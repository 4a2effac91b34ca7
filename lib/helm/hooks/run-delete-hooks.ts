import type { Run } from '../../apply/run';
import { untilFinished } from '../../apply/wait/readiness';
import type { Waits } from '../../apply/wait/waiting';
import type { ObjectTarget, Writer } from '../../apply/write/writer';
import { describeKey, keyOf, kindOf } from '../../kubernetes/objects/identity';
import { holdsData } from '../../kubernetes/objects/kinds';
import { type KubeObject, textAt, withMetadata } from '../../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../../model/marks';
import type { DueDeleteHooks, Plan } from '../../model/plan';
import type { DeleteStep } from '../../model/step';
import { BrownfieldError } from '../../support/errors';
import { type DeleteHook, deleteHooksIn } from './delete-hooks-secret';

/** On each hook that we create: the UID of the Secret that it came from. */
const HOOK_OF_ANNOTATION = 'brownfield/delete-hook-of';

interface Tools {
  readonly writer: Writer;
  readonly waits: Waits;
}

/** Runs the delete hooks of the plan that the user agreed to, each event once. */
export class DeleteHookRunner {
  private readonly plan: Plan;
  private readonly run: Run;
  private readonly runs = new Map<string, Promise<void>>();

  constructor(agreed: Plan, run: Run) {
    this.plan = agreed;
    this.run = run;
  }

  isDueBefore({ addon }: DeleteStep): boolean {
    return this.plan.deleteHooks.some(({ secret }) => secret.addon === addon);
  }

  /** Pre-delete hooks come before any deletion in their addon, and post-delete hooks before the last. */
  async runBefore(step: DeleteStep, tools: Tools): Promise<void> {
    for (const due of this.plan.deleteHooks.filter(({ secret }) => secret.addon === step.addon)) {
      if (due.includesPreDelete) await this.once(due, 'pre-delete', tools);
      if (due.secret.key === step.key) await this.once(due, 'post-delete', tools);
    }
  }

  private once({ secret }: DueDeleteHooks, event: DeleteHook['event'], tools: Tools): Promise<void> {
    const id = `${secret.key} ${event}`;
    const running = this.runs.get(id) ?? this.runHooks(secret, event, tools);
    this.runs.set(id, running);
    return running;
  }

  private async runHooks(step: DeleteStep, event: DeleteHook['event'], tools: Tools): Promise<void> {
    const secret = await tools.writer.read(step);
    const hooks = secret?.metadata.uid === step.live.metadata.uid ? deleteHooksIn(secret) : undefined;
    if (!secret || !hooks) {
      throw new BrownfieldError(
        `Cannot run the ${event} hooks of ${step.addon}, because ${describeKey(step.key)} no longer holds them.`,
        'Enable the addon and apply, which stores them again. Or remove it with "deleteHooks: false".',
      );
    }
    const created: KubeObject[] = [];
    for (const { object } of hooks.filter((hook) => hook.event === event))
      created.push(...(await this.start(object, secret, event, tools)));
    // A failure leaves them in place, with their logs.
    for (const hook of created.toReversed()) if (!holdsData(kindOf(hook), hook)) await remove(hook, tools);
  }

  /** Creates a hook, and waits if it is a Job or a Pod. Returns the object, unless the addon has it anyway. */
  private async start(object: KubeObject, secret: KubeObject, event: string, tools: Tools): Promise<KubeObject[]> {
    const { writer, waits } = tools;
    const target = targetOf(object);
    const subject = `the ${event} hook ${describeKey(target.key)}`;
    const isRun = ['Job.batch', 'Pod'].includes(kindOf(object));
    const found = await writer.read(target);
    const isEarlierAttempt = found?.metadata.annotations?.[HOOK_OF_ANNOTATION] === secret.metadata.uid;
    if (found && !isRun && (isEarlierAttempt || found.metadata.labels?.[PLATFORM_LABEL] === this.plan.platform.name))
      return isEarlierAttempt ? [found] : [];
    if (found && !isEarlierAttempt) {
      throw new BrownfieldError(
        `Cannot run ${subject}: an object of that name exists, and brownfield did not create it.`,
        'Have its owner move it to another name, and run the command again. Or remove the addon with "deleteHooks: false".',
      );
    }
    if (found) await remove(found, tools);

    this.run.progress(`run ${subject}`);
    const created = await writer.create(target, marked(object, secret));
    if (isRun) await waits.until(subject, untilFinished(target, subject, writer, this.run));
    return [created];
  }
}

/** As the Secret's dependant, a hook that has failed counts as the addon's, and goes with it. */
function marked(object: KubeObject, secret: KubeObject): KubeObject {
  const { name, namespace } = secret.metadata;
  const uid = textAt(secret, 'metadata', 'uid') ?? '';
  const isOwned = object.metadata.namespace === namespace && kindOf(object) !== 'Secret';
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Secret', name, uid }];
  return withMetadata(object, {
    annotations: { ...object.metadata.annotations, [HOOK_OF_ANNOTATION]: uid },
    ...(isOwned && !holdsData(kindOf(object), object) ? { ownerReferences } : {}),
  });
}

async function remove(hook: KubeObject, { writer, waits }: Tools): Promise<void> {
  const target = targetOf(hook);
  const uid = textAt(hook, 'metadata', 'uid');
  await writer.delete(target, { expects: 'same-object', uid });
  await waits.until(describeKey(target.key), async () =>
    (await writer.read(target))?.metadata.uid === uid ? { message: 'being deleted' } : undefined,
  );
}

function targetOf(object: KubeObject): ObjectTarget {
  return { key: keyOf(object), apiVersion: object.apiVersion, live: undefined };
}
