import pMap from 'p-map';
import { listKind } from '../cluster/client/lister';
import { PARALLEL_REQUESTS } from '../cluster/client/transport';
import { Unknown } from '../cluster/snapshot/cluster';
import { healthOf } from '../kubernetes/health';
import { describeKey, keyOf, kindOf, type ObjectKey } from '../kubernetes/objects/identity';
import { holdsData, runsToCompletion } from '../kubernetes/objects/kinds';
import { fieldsAt, type KubeObject, listAt, textAt, withMetadata } from '../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../model/marks';
import {
  type ExecutablePlan,
  type ExpectNone,
  type ObjectOperation,
  type Prerequisite,
  type Restore,
  type RunOnce,
  targetFor,
} from '../model/operation';
import { lookUp } from '../support/collections';
import { BrownfieldError, messageOf } from '../support/errors';
import type { Run } from './run';
import { hasSucceeded, untilFinished } from './wait/readiness';
import type { Waits } from './wait/waiting';
import { RUN_AGAIN } from './write/refusals';
import { Writer } from './write/writer';

type Context = Pick<Run, 'api' | 'progress'>;

/** Carries out the operations on objects that no step writes. */
export class ObjectRunner {
  private readonly plan: ExecutablePlan;
  private readonly context: Context;
  private readonly waits: Waits;
  private readonly writer: Writer;
  private readonly started = new Map<Prerequisite, Promise<void>>();
  private readonly restored = new Map<ObjectKey, KubeObject>();

  constructor(plan: ExecutablePlan, context: Context, waits: Waits) {
    this.plan = plan;
    this.context = context;
    this.waits = waits;
    this.writer = new Writer(context.api, plan.platform, waits.signal).learnKinds(plan.served);
  }

  perform(operation: ObjectOperation): Promise<void> {
    const { writer } = this;
    switch (operation.kind) {
      case 'create':
        return this.retry(keyOf(operation.object), () => writer.create(operation.object, operation.manager));
      case 'patch':
        return this.retry(operation.target.key, () =>
          writer.patch(operation.target, operation.patch, operation.precondition, operation.manager),
        );
      case 'delete':
        return this.retry(operation.target.key, () => writer.delete(operation.target, operation.precondition));
      case 'transfer':
        return this.retry(operation.target.key, () => writer.transfer(operation));
      case 'restore':
        return this.restore(operation);
      case 'run':
        return this.runOnce(operation);
      case 'expect-none':
        return this.expectNone(operation);
    }
  }

  /** After a failure no more requests start, and those that are under way are waited for. */
  async performTogether(operations: readonly ObjectOperation[]): Promise<void> {
    if (operations.length === 0) return;
    const perform = (one: ObjectOperation): Promise<void> =>
      this.perform(one).catch((cause: unknown) => this.waits.fail(cause));
    await pMap(operations, perform, { concurrency: PARALLEL_REQUESTS, stopOnError: false }).catch(() => undefined);
    this.waits.signal.throwIfAborted();
  }

  /**
   * Carries out what must come before an object's deletion, or waits for it if another deletion has started it.
   * @param check Throws if that deletion is no longer safe.
   */
  async prepareToDelete(key: ObjectKey, check: () => Promise<void>): Promise<void> {
    for (const prerequisite of this.plan.beforeDeleting?.filter(({ keys }) => keys.includes(key)) ?? []) {
      await check();
      const work = this.started.get(prerequisite) ?? this.performAll(prerequisite.operations);
      this.started.set(prerequisite, work);
      await work;
    }
  }

  private async performAll(operations: readonly ObjectOperation[]): Promise<void> {
    for (const operation of operations) await this.perform(operation);
  }

  private async restore({ target, object, newOwners }: Restore): Promise<void> {
    const { writer, context, restored } = this;
    const ownerReferences = listAt(object.metadata.ownerReferences).flatMap((reference) => {
      const key = lookUp(newOwners, textAt(reference, 'uid') ?? '');
      if (key === undefined) return [reference];
      // Of objects that own each other, the first has no owner yet.
      const uid = restored.get(key)?.metadata.uid;
      return uid === undefined ? [] : [{ ...fieldsAt(reference), uid }];
    });
    const subject = describeKey(target.key);
    const note = (text: string): void => context.progress(`warning: ${subject}: ${text}`);
    context.progress(`restore ${subject}`);
    await this.retry(target.key, async () =>
      restored.set(target.key, await writer.restore(target, withMetadata(object, { ownerReferences }), note)),
    );
    await this.retry(target.key, () => writer.restoreManagers(object, restored.get(target.key) as KubeObject));
  }

  private async runOnce(operation: RunOnce): Promise<void> {
    const created: KubeObject[] = [];
    try {
      for (const object of operation.objects) await this.start(object, operation, created);
    } catch (cause) {
      await this.removeAfterFailure(operation, created);
      throw cause;
    }
    for (const object of created.toReversed())
      if (!holdsData(kindOf(object), object) && !operation.staying?.includes(keyOf(object))) await this.remove(object);
  }

  /**
   * Creates an object, and waits if it is a Job or a Pod.
   * @param created Gains the object, unless the platform has it anyway.
   */
  private async start(
    object: KubeObject,
    { role, mark, remedyForNamesake }: RunOnce,
    created: KubeObject[],
  ): Promise<void> {
    const { writer, waits, context } = this;
    const target = targetFor(object);
    const subject = `${role} ${describeKey(target.key)}`;
    const isRun = runsToCompletion(kindOf(object));
    const namesake = await writer.read(target);
    if (isRun && namesake?.metadata.deletionTimestamp) await this.untilGone(namesake);
    const found = isRun && namesake?.metadata.deletionTimestamp ? undefined : namesake;
    const isEarlierAttempt = found?.metadata.annotations?.[mark] === object.metadata.annotations?.[mark];
    if (found && !isRun && isEarlierAttempt) created.push(found);
    if (found && !isRun && (isEarlierAttempt || found.metadata.labels?.[PLATFORM_LABEL] === this.plan.platform)) return;
    if (found && !isEarlierAttempt) {
      const fault = `Cannot run ${subject}: an object of that name exists, and brownfield did not create it.`;
      throw new BrownfieldError(fault, remedyForNamesake);
    }
    if (found) await this.remove(found);

    context.progress(`run ${subject}`);
    created.push(await writer.create(object));
    if (isRun) await waits.until(subject, untilFinished(target, subject, writer, context));
  }

  /** It never throws, since the failure matters more, and the next attempt replaces what is left. */
  private async removeAfterFailure({ onFailure }: RunOnce, created: readonly KubeObject[]): Promise<void> {
    if (!onFailure) return;
    // The run's own writer has stopped.
    const cleaner = new Writer(this.context.api, this.plan.platform).learnKinds(this.plan.served);
    try {
      for (const object of created.toReversed().filter((one) => !holdsData(kindOf(one), one))) {
        const target = targetFor(object);
        const live = runsToCompletion(kindOf(object)) ? await cleaner.read(target) : undefined;
        const hasFailed = live !== undefined && !hasSucceeded(live);
        // One that is still under way needs the others.
        if (hasFailed && healthOf(live).state !== 'failed') return;
        if (onFailure[hasFailed ? 'failed' : 'earlier'].includes(target.key))
          await cleaner.delete(target, { expects: 'same-object', uid: textAt(object, 'metadata', 'uid') });
      }
    } catch (cause) {
      this.context.progress(`warning: Not all that has run was deleted again: ${messageOf(cause)}`);
    }
  }

  private async remove(object: KubeObject): Promise<void> {
    await this.writer.delete(targetFor(object), { expects: 'same-object', uid: textAt(object, 'metadata', 'uid') });
    await this.untilGone(object);
  }

  private async untilGone(object: KubeObject): Promise<void> {
    const target = targetFor(object);
    const uid = textAt(object, 'metadata', 'uid');
    await this.waits.until(describeKey(target.key), async () =>
      (await this.writer.read(target))?.metadata.uid === uid ? { message: 'being deleted' } : undefined,
    );
  }

  private async expectNone({ kinds, namespace, labelSelector: label, fault, progress }: ExpectNone): Promise<void> {
    for (const kind of kinds) {
      const query = { kind, namespace, label, isMetadataOnly: true };
      const listing = await listKind(this.context.api, this.plan.served, query);
      if ('unread' in listing) throw new Unknown(`${kind} in ${namespace}`, listing.unread);
      if (listing.resources.length > 0) throw new BrownfieldError(fault, RUN_AGAIN);
    }
    this.context.progress(progress);
  }

  /** A request that fails because a webhook or a kind is not there yet is sent again until the time limit. */
  private retry(key: ObjectKey, request: () => Promise<unknown>): Promise<void> {
    return this.waits.until(describeKey(key), async () => void (await request()));
  }
}
