import { healthOf } from '../kubernetes/health';
import { describeKey, keyOf, type ObjectKey, parseKey } from '../kubernetes/objects/identity';
import type { KubeObject } from '../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../model/marks';
import { type Basis, targetFor, type WaitForSteps, type WriteSteps } from '../model/operation';
import { type Plan, writingDirectly } from '../model/plan';
import type { Graph } from '../model/schedule';
import {
  type Action,
  type DeleteStep,
  isDeleteStep,
  isFullyKnown,
  isInventoryStep,
  isManagedStep,
  isWritingStep,
  needsWrite,
  type Step,
  type WritingStep,
} from '../model/step';
import { unlessBlocked } from '../plan/blocked';
import { deletionIn } from '../plan/deletion/replacements';
import { preconditionOn } from '../plan/write';
import { BrownfieldError, messageOf } from '../support/errors';
import { Answers } from './answers';
import { Bypasses } from './bypass';
import { checkResourcesAgain } from './crd-check';
import { DeletionCheck } from './deletions';
import { LateKinds, untilServed } from './late-kinds';
import type { ObjectRunner } from './objects';
import type { Replanner } from './replanner';
import type { Run } from './run';
import { type GraphWork, runGraph } from './run-graph';
import { hasSucceeded, untilConverting, untilGone, untilReady } from './wait/readiness';
import { stuckPodsOf } from './wait/stuck-pods';
import type { Poll, Waits } from './wait/waiting';
import { bringBack } from './write/comeback';
import { madeByController, writeAfterControllers } from './write/made-by-controller';
import { NotAvailableYet } from './write/refusals';
import { Writer } from './write/writer';

/** What all the operations of one run share. */
export interface Tools {
  readonly run: Pick<Run, 'api' | 'progress' | 'wait' | 'timeoutSeconds'>;
  readonly waits: Waits;
  readonly objects: ObjectRunner;
  readonly replanner: Replanner;
  /** The Secrets that were detached from what was deleted. */
  readonly leftBehind: Set<ObjectKey>;
}

/** Carries out the steps of one plan, each at most once. */
export class StepRunner {
  readonly basis: Basis;
  private readonly plan: Plan;
  private readonly tools: Tools;
  private readonly agreed?: ReadonlyMap<ObjectKey, Action>;
  private readonly steps: Map<ObjectKey, Step>;
  private readonly done = new Set<ObjectKey>();
  private readonly polls = new Map<ObjectKey, Poll>();
  private readonly writer: Writer;
  /** It still works after the run has failed. */
  private readonly cleaner: Writer;
  private readonly bypasses: Bypasses;
  private readonly lateKinds = new LateKinds(() => this.planLateKinds());
  private readonly answers: Answers;
  private readonly deletionCheck: DeletionCheck;

  /** @param agreed For a plan that has only just been made, and that nobody has seen: the actions of the one that was shown. */
  constructor(basis: Basis, tools: Tools, agreed?: ReadonlyMap<ObjectKey, Action>) {
    const { plan, observed } = basis;
    const writerFor = (signal?: AbortSignal): Writer =>
      new Writer(tools.run.api, plan.platform.name, signal).learnKinds(observed.snapshot.served, plan.steps);
    this.basis = basis;
    this.plan = plan;
    this.tools = tools;
    this.agreed = agreed;
    this.steps = new Map(plan.steps.map((step) => [step.key, step]));
    this.writer = writerFor(tools.waits.signal);
    this.cleaner = writerFor();
    this.bypasses = new Bypasses(plan, this.cleaner, tools.run.progress);
    this.answers = new Answers(plan);
    this.deletionCheck = new DeletionCheck(() => tools.replanner.checkDeletions(basis), tools.waits);
    if (agreed) this.deletionCheck.startFrom(plan);
  }

  early(keys: readonly ObjectKey[]): Promise<void> {
    return this.run({ order: keys, edges: [] }, keys, []);
  }

  async write({ keys, wait, deleteIfFailed }: WriteSteps): Promise<void> {
    try {
      await this.run(this.plan.schedule.writes, keys, wait ? keys : []);
    } catch (cause) {
      for (const key of deleteIfFailed?.keys ?? []) await this.deleteIfFailed(key, deleteIfFailed?.reason ?? '');
      throw cause;
    }
  }

  async prune(keys: readonly ObjectKey[]): Promise<void> {
    await this.run(this.plan.schedule.deletes, keys, keys);
    for (const { key, action, reason } of this.stepsOf(keys))
      if (action === 'release' && this.agreed?.get(key) === 'delete')
        this.tools.run.progress(
          `warning: ${describeKey(key)} was not deleted, although the plan said so. It is ${reason}.`,
        );
  }

  async waitFor({ until, keys }: WaitForSteps): Promise<void> {
    const { waits, run } = this.tools;
    if (until === 'ready') return this.run({ order: this.plan.schedule.writes.order, edges: [] }, [], keys);
    if (until === 'served') {
      for (const step of this.stepsOf(keys)) await waits.until(describeKey(step.key), untilServed(step, run.api));
      return;
    }
    for (const crd of this.plan.outage?.crds.filter((one) => keys.includes(keyOf(one))) ?? [])
      await waits.until(`the conversion webhook of ${crd.metadata.name}`, untilConverting(crd, run.api));
  }

  async recordAnswers(): Promise<void> {
    const update = this.answers.inventoryUpdate();
    if (!update) return;
    await this.retry(describeKey(update.key), [update], async () => {
      await this.writer.write(update, update.write);
    });
  }

  /** Has another program write these steps, with the same retries and bypasses. */
  async writeThrough(subject: string, steps: readonly Step[], send: () => Promise<void>): Promise<void> {
    for (const step of steps) await checkResourcesAgain(step, this.tools.run.api);
    try {
      await this.retry(subject, steps, send);
    } finally {
      await this.bypasses.closeUnless(() => false);
    }
  }

  /** Whether a controller has made the step's object since the plan was made. */
  async isMadeByController(step: WritingStep): Promise<boolean> {
    // A kind that cannot be read yet has no objects that are in the way.
    return (await madeByController(step, this.writer).catch(() => undefined)) !== undefined;
  }

  /** For a Job or a Pod. One that is gone is not under way. */
  async hasYetToSucceed(key: ObjectKey): Promise<boolean> {
    const step = this.steps.get(key);
    const live = step && isManagedStep(step) ? await this.writer.read(step) : undefined;
    return live !== undefined && !hasSucceeded(live);
  }

  private stepsOf(keys: readonly ObjectKey[]): Step[] {
    return keys.flatMap((key) => this.steps.get(key) ?? []);
  }

  private async run(graph: Graph, toPerform: readonly ObjectKey[], toAwait: readonly ObjectKey[]): Promise<void> {
    const [performed, awaited] = [toPerform, toAwait].map((keys) => new Set(keys.filter((key) => this.isAgreed(key))));
    const stepIn = (keys: ReadonlySet<ObjectKey> | undefined, key: ObjectKey): Step[] =>
      keys?.has(key) ? this.stepsOf([key]) : [];
    const work: GraphWork = {
      perform: async (key) => {
        const [due] = this.done.has(key) ? [] : stepIn(performed, key);
        const written = due && (await this.perform(due));
        // What was just written is watched at once, so that a Job's failure need not wait for other addons.
        for (const step of this.done.has(key) ? stepIn(awaited, key) : []) this.pollOf(step, written);
      },
      settle: async (key) => {
        for (const step of stepIn(awaited, key)) await this.pollOf(step)?.wait();
      },
    };
    try {
      await runGraph(graph, work, this.tools.waits);
    } finally {
      await this.bypasses.closeUnless(() => false);
    }
  }

  private isAgreed(key: ObjectKey): boolean {
    const step = this.steps.get(key);
    if (!this.agreed || !step) return true;
    return this.agreed.get(key) === step.action && (!needsWrite(step) || isFullyKnown(step));
  }

  /** @returns The object as the server stored it, if it was written. */
  private async perform(planned: Step): Promise<KubeObject | undefined> {
    const step = this.plan.lateKinds.includes(parseKey(planned.key).kind) ? await this.onceServed(planned) : planned;
    let written: KubeObject | undefined;
    if (step && isDeleteStep(step)) await this.deleteStep(step);
    else if (step && isWritingStep(step) && needsWrite(step)) written = await this.writeStep(step);
    else return undefined;
    this.done.add(planned.key);
    await this.bypasses.closeUnless((key) => !this.done.has(key));
    return written;
  }

  private async onceServed(planned: Step): Promise<Step | undefined> {
    await this.tools.waits.until(describeKey(planned.key), untilServed(planned, this.tools.run.api));
    const step = await this.lateKinds.replacementFor(planned);
    if (step) this.steps.set(planned.key, step);
    else this.steps.delete(planned.key);
    return step;
  }

  private async planLateKinds(): Promise<Plan> {
    const { plan, observed } = await this.tools.replanner.afresh(this.basis.desired, writingDirectly(this.basis.mode));
    this.writer.learnKinds(observed.snapshot.served);
    const inventory = unlessBlocked(plan).steps.filter(isManagedStep).find(isInventoryStep);
    if (inventory && needsWrite(inventory)) await this.writeStep(inventory);
    return plan;
  }

  private async deleteStep(planned: DeleteStep): Promise<void> {
    await this.tools.objects.prepareToDelete(planned.key, () =>
      this.deletionCheck.ifStillSafe(planned.key, () => Promise.resolve()),
    );
    await this.send(planned, () => this.deletionCheck.ifStillSafe(planned.key, (step) => this.delete(step)));
  }

  private async delete(step: DeleteStep): Promise<void> {
    for (const secret of step.leftBehind ?? []) {
      await this.writer.detach(secret);
      this.tools.leftBehind.add(secret.key);
      this.tools.run.progress(`leave ${describeKey(secret.key)} behind`);
    }
    await this.writer.delete(step, step.precondition);
  }

  private async writeStep(step: WritingStep): Promise<KubeObject | undefined> {
    await checkResourcesAgain(step, this.tools.run.api);
    const deletion = deletionIn(step);
    if (deletion) {
      await this.send(deletion, () => this.delete(deletion));
      await this.tools.waits.until(describeKey(step.key), untilGone(deletion, this.writer));
    }
    const comeback = step.action === 'create' ? step.declaration.handling.comeback : undefined;
    const warn = (message: string): void => this.tools.run.progress(`warning: ${describeKey(step.key)}: ${message}`);
    const write = (): Promise<KubeObject | undefined> =>
      comeback ? bringBack(step, comeback, this.writer, warn) : writeAfterControllers(step, this.writer);
    let written: KubeObject | undefined;
    await this.send(step, async () => void (written = await write()), deletion && 'create');
    this.answers.note(step, written);
    return written;
  }

  /** The run's failure has been explained by now, so this adds no error of its own. */
  private async deleteIfFailed(key: ObjectKey, reason: string): Promise<void> {
    const { progress } = this.tools.run;
    const step = this.steps.get(key);
    if (!step || !isManagedStep(step)) return;
    try {
      const live = await this.cleaner.read(step);
      const isOurs = live?.metadata.labels?.[PLATFORM_LABEL] === this.plan.platform.name;
      if (!isOurs || healthOf(live).state !== 'failed') return;
      await this.cleaner.delete(step, preconditionOn(live, false));
      progress(`delete ${describeKey(key)}, ${reason}`);
    } catch (cause) {
      progress(`warning: ${describeKey(key)} was left in place: ${messageOf(cause).split('\n')[0] ?? ''}`);
    }
  }

  /** They are the ones that a rollback is to replace. If we may not delete them, the wait's error names them. */
  private async deleteStuckPods(workload: KubeObject): Promise<void> {
    for (const pod of await stuckPodsOf(workload, this.tools.run.api)) {
      const target = targetFor(pod);
      await this.writer.delete(target, preconditionOn(pod, true)).then(
        () => this.tools.run.progress(`delete ${describeKey(target.key)}, which the failed rollout left`),
        (cause: unknown) => {
          if (!BrownfieldError.is(cause)) throw cause;
        },
      );
    }
  }

  private async send(step: Step, request: () => Promise<void>, action: Action = step.action): Promise<void> {
    await this.retry(describeKey(step.key), [step], request);
    this.tools.run.progress(`${action === 'unchanged' ? 'apply' : action} ${describeKey(step.key)}`);
  }

  /** A request that fails because a webhook or a kind is not there yet is sent again until the time limit. */
  private retry(subject: string, steps: readonly Step[], request: () => Promise<void>): Promise<void> {
    return this.tools.waits.until(subject, async () => {
      try {
        await request();
        return undefined;
      } catch (cause) {
        if (!(cause instanceof NotAvailableYet)) throw cause;
        if (cause.webhook) await this.bypasses.openIfAllowed(steps, cause.webhook);
        return { message: `the request is refused for now: ${cause.message}` };
      }
    });
  }

  /** Undefined if this run does not wait for the step. */
  private pollOf(step: Step, written?: KubeObject): Poll | undefined {
    const { waits, run } = this.tools;
    if (!isManagedStep(step) && !isDeleteStep(step)) return undefined;
    if (step.wait === 'never' || (step.wait === 'by-default' && !run.wait)) return undefined;
    const { key } = step;
    const unstick =
      this.basis.desired.rollback && ((object: KubeObject): Promise<void> => this.deleteStuckPods(object));
    const poll =
      this.polls.get(key) ??
      waits.poll(
        describeKey(key),
        isDeleteStep(step)
          ? untilGone(step, this.writer)
          : untilReady(step, this.writer, this.plan, run, written, unstick),
      );
    this.polls.set(key, poll);
    return poll;
  }
}
