import { releaseRecordedIn } from '../cluster/owners/inheritance';
import type { DeleteHookRunner } from '../helm/hooks/run-delete-hooks';
import { discardHiddenRecords } from '../helm/records/hide';
import { describeKey, type ObjectKey, parseKey } from '../kubernetes/objects/identity';
import type { Plan } from '../model/plan';
import type { Graph } from '../model/schedule';
import {
  type DeleteStep,
  isDeleteStep,
  isInventoryStep,
  isManagedStep,
  isWritingStep,
  needsWrite,
  type Step,
  type WritingStep,
} from '../model/step';
import { unlessBlocked } from '../plan/blocked';
import { checkDeletionsAgain, type Planned } from '../render/flow';
import { Answers } from './answers';
import { Bypasses } from './bypass';
import { checkResourcesAgain } from './crd-check';
import { DeletionCheck } from './deletions';
import { LateKinds, untilServed } from './late-kinds';
import type { Run } from './run';
import { type GraphWork, runGraph } from './run-graph';
import { untilGone, untilReady } from './wait/readiness';
import { Waits, type Watch } from './wait/waiting';
import { writeAfterControllers } from './write/made-by-controller';
import { NotAvailableYet, Writer } from './write/writer';

type Filter = (step: Step) => boolean;

const ALL: Filter = () => true;

/** Carries out a plan's steps against the API, without Terraform. */
export class DirectDeployment {
  readonly writer: Writer;
  readonly waits: Waits;
  /** The Secrets that were detached from what was deleted. */
  readonly leftBehind = new Set<ObjectKey>();
  private readonly run: Run;
  private readonly plan: Plan;
  private readonly steps: Map<ObjectKey, Step>;
  private readonly done = new Set<ObjectKey>();
  private readonly watches = new Map<ObjectKey, Watch>();
  private readonly bypasses: Bypasses;
  private readonly lateKinds: LateKinds;
  private readonly answers: Answers;
  private readonly deletionCheck: DeletionCheck;
  private readonly deleteHooks?: DeleteHookRunner;

  /** @param planAgain For the steps of a kind that is not served yet. */
  constructor(run: Run, planned: Planned, planAgain: () => Promise<Planned>, deleteHooks?: DeleteHookRunner) {
    const { plan, cluster } = planned;
    const writerFor = (signal?: AbortSignal): Writer =>
      new Writer(run.api, plan.platform.name, signal).learnKinds(cluster, plan.steps);
    this.run = run;
    this.plan = plan;
    this.steps = new Map(plan.steps.map((step) => [step.key, step]));
    this.waits = new Waits(run);
    this.answers = new Answers(plan);
    this.deletionCheck = new DeletionCheck(() => checkDeletionsAgain(planned), this.waits);
    this.deleteHooks = deleteHooks;
    this.writer = writerFor(this.waits.signal);
    this.bypasses = new Bypasses(plan, writerFor(), run.progress);
    this.lateKinds = new LateKinds(async () => {
      const fresh = await planAgain();
      this.writer.learnKinds(fresh.cluster);
      const inventory = unlessBlocked(fresh.plan).steps.filter(isManagedStep).find(isInventoryStep);
      if (inventory && needsWrite(inventory)) await this.write(inventory);
      return fresh.plan;
    });
  }

  async runEarlyWaves(isIncluded: Filter = ALL): Promise<void> {
    for (const { keys } of this.plan.schedule.early)
      await this.runSteps({ order: keys, edges: [] }, isIncluded, () => false);
  }

  /** Writes along the plan's edges, and waits until all is ready. */
  async writeAndWait(): Promise<void> {
    await this.writeAndWaitFor(ALL);
    const update = this.answers.inventoryUpdate();
    if (update)
      await this.retry(
        describeKey(update.key),
        [update],
        async () => void (await this.writer.write(update, update.write)),
      );
  }

  /** For a part of the plan, with the waits between its steps. */
  writeAndWaitFor(isIncluded: Filter): Promise<void> {
    return this.runSteps(this.plan.schedule.writes, isIncluded, isIncluded);
  }

  writeWithoutWaiting(isIncluded: Filter): Promise<void> {
    return this.runSteps(this.plan.schedule.writes, isIncluded, () => false);
  }

  /** Has another program write these steps, with the same retries and bypasses. */
  async writeThrough(subject: string, steps: readonly Step[], send: () => Promise<void>): Promise<void> {
    for (const step of steps) await checkResourcesAgain(step, this.run.api);
    try {
      await this.retry(subject, steps, send);
    } finally {
      await this.bypasses.closeUnless(() => false);
    }
  }

  /** For objects that Terraform has written. */
  waitUntilReady(isIncluded: Filter): Promise<void> {
    return this.runSteps({ order: this.plan.schedule.writes.order, edges: [] }, () => false, isIncluded);
  }

  prune(isIncluded: Filter): Promise<void> {
    return this.runSteps(this.plan.schedule.deletes, isIncluded, isIncluded);
  }

  private async runSteps(graph: Graph, isPerformed: Filter, isAwaited: Filter): Promise<void> {
    const stepIf = (key: ObjectKey, isIncluded: Filter): Step[] => {
      const step = this.steps.get(key);
      return step && isIncluded(step) ? [step] : [];
    };
    const work: GraphWork = {
      perform: async (key) => {
        for (const step of this.done.has(key) ? [] : stepIf(key, isPerformed)) await this.perform(step);
        // What was just written is watched at once, so that a Job's failure need not wait for other addons.
        for (const step of this.done.has(key) ? stepIf(key, isAwaited) : []) this.watchOf(step);
      },
      settle: async (key) => {
        for (const step of stepIf(key, isAwaited)) await this.watchOf(step)?.wait();
      },
    };
    try {
      await runGraph(graph, work, this.waits);
    } finally {
      await this.bypasses.closeUnless(() => false);
    }
  }

  private async perform(planned: Step): Promise<void> {
    const step = this.plan.lateKinds.includes(parseKey(planned.key).kind) ? await this.onceServed(planned) : planned;
    if (step && isDeleteStep(step)) await this.delete(step);
    else if (step && isWritingStep(step) && needsWrite(step)) await this.write(step);
    else return;
    this.done.add(planned.key);
    await this.bypasses.closeUnless((key) => !this.done.has(key));
  }

  private async onceServed(planned: Step): Promise<Step | undefined> {
    await this.waits.until(describeKey(planned.key), untilServed(planned, this.run.api));
    const step = await this.lateKinds.replacementFor(planned);
    if (step) this.steps.set(planned.key, step);
    else this.steps.delete(planned.key);
    return step;
  }

  private async delete(planned: DeleteStep): Promise<void> {
    if (this.deleteHooks?.isDueBefore(planned)) {
      await this.deletionCheck.ifStillSafe(planned.key, () => Promise.resolve());
      await this.deleteHooks.runBefore(planned, this);
    }
    await this.send(planned, () =>
      this.deletionCheck.ifStillSafe(planned.key, async (step) => {
        for (const secret of step.leftBehind ?? []) {
          await this.writer.detach(secret);
          this.leftBehind.add(secret.key);
          this.run.progress(`leave ${describeKey(secret.key)} behind`);
        }
        const release = releaseRecordedIn(step.key);
        if (release) await discardHiddenRecords(release, this.plan.platform.name, this.run.api);
        await this.writer.delete(step, step.precondition);
      }),
    );
  }

  private async write(step: WritingStep): Promise<void> {
    await checkResourcesAgain(step, this.run.api);
    return this.send(step, async () => this.answers.note(step, await writeAfterControllers(step, this.writer)));
  }

  private async send(step: Step, request: () => Promise<void>): Promise<void> {
    await this.retry(describeKey(step.key), [step], request);
    this.run.progress(`${step.action === 'unchanged' ? 'apply' : step.action} ${describeKey(step.key)}`);
  }

  /** A request that fails because a webhook or a kind is not there yet is sent again until the time limit. */
  private retry(subject: string, steps: readonly Step[], request: () => Promise<void>): Promise<void> {
    return this.waits.until(subject, async () => {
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
  private watchOf(step: Step): Watch | undefined {
    if (!isManagedStep(step) && !isDeleteStep(step)) return undefined;
    if (step.wait === 'never' || (step.wait === 'by-default' && !this.run.wait)) return undefined;
    const { key } = step;
    const watch =
      this.watches.get(key) ??
      this.waits.watch(
        describeKey(key),
        isDeleteStep(step) ? untilGone(step, this.writer) : untilReady(step, this.writer, this.plan, this.run),
      );
    this.watches.set(key, watch);
    return watch;
  }
}
