import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describeToolOutput } from '../../apply/dry-run/message';
import type { Run } from '../../apply/run';
import { isWebhookFailure, NotAvailableYet, RUN_AGAIN } from '../../apply/write/refusals';
import type { ObjectKey } from '../../kubernetes/objects/identity';
import { STAGES } from '../../kubernetes/objects/kinds';
import { at, fieldsAt } from '../../kubernetes/objects/object';
import { asMap, asText, items } from '../../kubernetes/views/tolerant';
import type { StackId } from '../../model/operation';
import { BrownfieldError, messageOf } from '../../support/errors';
import { isOnPath, run, type RunOptions } from '../../support/process';
import { stackFolder } from '../emit';
import { CLUSTER_ID_ADDRESS, GUARD, MANIFEST, resourceName, stackName } from '../emit/address';
import { closeStateIn } from '../emit/state-files';
import { providerEnvironment } from './environment';
import type { TerraformEvent, TerraformPlan, TerraformState } from './json';
import { refusalOf, type Removal, removalsIn } from './plan';
import { withApplied } from './state';
import { TerraformWatchdog } from './watchdog';

/** One instance of a resource in Terraform's state. */
export interface StateEntry {
  readonly type: string;
  readonly name: string;
  /** With its index or key. */
  readonly address: string;
  /** For an instance of the guard: what it guards. */
  readonly guards?: string;
  readonly isTainted: boolean;
  /** For a manifest: the version in which Terraform last wrote or imported its object. */
  readonly apiVersion?: string;
}

export function addressesOf(entries: readonly StateEntry[]): string[] {
  return entries.map(({ address }) => address);
}

export interface ApplyOptions {
  readonly clusterId: string | undefined;
  /** Objects that Terraform is to leave out. The state must not have them. */
  readonly switchedOff: readonly ObjectKey[];
  /** Any other deletion or replacement keeps the whole stack from being applied. */
  readonly isPlanned: (removal: Removal) => boolean;
  /** Writes, in place, those of the objects that only a direct write can keep. Returns them. */
  readonly writeInstead: (removals: readonly Removal[]) => Promise<Removal[]>;
  readonly review?: PlanReview;
}

/** Stands between Terraform's plan and its apply. */
export interface PlanReview {
  /** Whether a change to this resource calls for reading the saved plan. */
  readonly concerns: (address: string) => boolean;
  /** If the user must agree first, returns the function that asks. It throws if they do not. */
  readonly questionOn: (saved: TerraformPlan) => Question | undefined;
}

type Outcome = 'done' | 'interrupted' | { readonly refused: readonly Removal[] };
type Question = () => Promise<void>;

const PLAN_FOLDER = 'brownfield-plan-';

/** The provider does not expect the server's defaults in a block that an update adds, such as a probe. */
const UNEXPECTED_VALUE = /When applying changes to (kubernetes_manifest\.\S+), provider/g;

/** Drives terraform or tofu in one stack's folder. */
export class TerraformStack {
  /** The platform's stacks that have been written to the output folder, portable ones too, in the order to apply them. */
  static written(run: Run, platform: string): TerraformStack[] {
    const stacks = [false, true].flatMap((portable) =>
      STAGES.map((stage) => new TerraformStack(run, platform, { stage, portable })),
    );
    return stacks.filter(({ folder }) => existsSync(join(folder, 'cdk.tf.json')));
  }

  readonly name: string;
  readonly id: StackId;
  private readonly folder: string;
  private readonly run: Run;

  constructor(run: Run, platform: string, id: StackId) {
    this.run = run;
    this.id = id;
    this.name = stackName(platform, id.stage, id.portable);
    this.folder = join(run.outdir, stackFolder(this.name));
  }

  /** Whether an addon declared this resource, as opposed to the user in a file of their own. */
  declares({ type, name }: StateEntry): boolean {
    const stack: unknown = JSON.parse(readFileSync(join(this.folder, 'cdk.tf.json'), 'utf8'));
    return at(stack, 'variable', `enable_${type}_${name}`) !== undefined;
  }

  /** Initializes the stack and reads its state, which must be of this cluster. */
  async open(clusterId: string | undefined): Promise<StateEntry[]> {
    await this.terraform(['init', '-input=false', '-no-color']);
    const state = await this.pullState();
    const resources = items(state.resources).filter(({ mode, module }) => mode === 'managed' && !module);
    return resources.flatMap(({ type = '', name = '', instances }) => {
      const block = `${type}.${name}`;
      return items(instances).map((instance) => {
        if (block === CLUSTER_ID_ADDRESS && instance.attributes?.input?.value !== clusterId) {
          throw new BrownfieldError(
            `The state of ${this.folder} belongs to another cluster.`,
            'Check the context. Each cluster needs an output folder, or a backend key, of its own.',
          );
        }
        const key = instance.index_key;
        return {
          type,
          name,
          address: key === undefined ? block : `${block}[${JSON.stringify(key)}]`,
          guards: block === GUARD ? asText(key) : undefined,
          isTainted: instance.status === 'tainted',
          apiVersion: asText(instance.attributes?.object?.value?.apiVersion),
        };
      });
    });
  }

  /** Takes entries out of the state, and leaves what they stand for in place. */
  async forget(addresses: readonly string[]): Promise<void> {
    if (addresses.length === 0) return;
    await this.run.lock?.confirm();
    await this.terraform(['state', 'rm', '-no-color', ...addresses]);
  }

  /** @throws NotAvailableYet */
  async apply({ clusterId, switchedOff, isPlanned, writeInstead, review }: ApplyOptions): Promise<void> {
    const args = switchedOff.map((key) => `-var=enable_${resourceName(key)}=false`);
    const seen = new Set<string>();
    let hasWritten = false;
    for (;;) {
      const outcome = await this.change(args, isPlanned, review).catch((error: unknown): Outcome => {
        // The write has succeeded, and the next run starts from what the server stored.
        const inconsistent = [...messageOf(error).matchAll(UNEXPECTED_VALUE)].map(([, address = '']) => address);
        if (inconsistent.every((address) => seen.has(address))) throw error;
        for (const address of inconsistent) seen.add(address);
        return 'interrupted';
      });
      if (outcome === 'done') return;
      if (outcome === 'interrupted') {
        const entries = await this.open(clusterId);
        await this.forget(addressesOf(entries.filter(({ type, isTainted }) => type === MANIFEST && isTainted)));
        continue;
      }
      const written = hasWritten ? [] : await writeInstead(outcome.refused);
      if (written.length === 0) throw refusalOf(outcome.refused, this.folder);
      hasWritten = true;
      await this.record(written);
    }
  }

  /** Terraform would also destroy whatever depends on these, which is refused. */
  async destroy(addresses: readonly string[]): Promise<void> {
    const args = ['-destroy', ...addresses.map((address) => `-target=${address}`)];
    let isDone = addresses.length === 0;
    while (!isDone) {
      const outcome = await this.change(args, ({ address }) => addresses.includes(address));
      if (typeof outcome === 'object') throw refusalOf(outcome.refused, this.folder);
      isDone = outcome === 'done';
    }
  }

  private async pullState(): Promise<TerraformState> {
    return fieldsAt(JSON.parse((await this.terraform(['state', 'pull'])).trim() || '{}'));
  }

  private async record(manifests: readonly Removal[]): Promise<void> {
    const state = { version: 4, serial: 0, lineage: randomUUID(), ...(await this.pullState()) };
    await this.run.lock?.confirm();
    await this.terraform(['state', 'push', '-'], { input: JSON.stringify(withApplied(state, manifests)) });
  }

  /** Saves Terraform's plan, checks it, and applies that very plan. */
  private async change(
    args: readonly string[],
    isPlanned: ApplyOptions['isPlanned'],
    review?: PlanReview,
  ): Promise<Outcome> {
    const { lock } = this.run;
    const work = this.withPlanFile(async (file): Promise<Outcome | Question> => {
      const planned = await this.stream(['plan', ...args, `-out=${file}`]);
      const summary = planned.find((event) => event.type === 'change_summary');
      // A replacement counts as a removal too.
      const removes = summary?.changes?.remove !== 0;
      if (!removes && !planned.some(isChange)) {
        this.run.progress(`${this.name}: No changes.`);
        return 'done';
      }
      // Reading the plan starts every provider again, so it is done only where it may hold something unforeseen.
      const isRead =
        removes ||
        planned.some(({ type, change }) => type === 'planned_change' && review?.concerns(change?.resource?.addr ?? ''));
      const saved = isRead ? (JSON.parse(await this.terraform(['show', '-json', file])) as TerraformPlan) : {};
      const refused = removalsIn(saved).filter((removal) => !isPlanned(removal));
      if (refused.length > 0) return { refused };
      const question = review?.questionOn(saved);
      if (question) return question;
      await lock?.confirm();
      const terraformWatchdog = lock && new TerraformWatchdog(lock);
      try {
        await this.stream(['apply', file], {
          signal: undefined,
          inOwnGroup: terraformWatchdog?.attach.bind(terraformWatchdog),
        });
        return 'done';
      } catch (error) {
        if (!terraformWatchdog?.hasInterrupted) throw error;
        // This run was paused. If it still has the lock, it can go on.
        await lock?.confirm();
        return 'interrupted';
      } finally {
        terraformWatchdog?.detach();
      }
    });
    const outcome = await (lock?.finishing(work) ?? work);
    if (typeof outcome !== 'function') return outcome;
    // The question may stand for long, so Terraform plans again after it.
    await outcome();
    return this.change(args, isPlanned, review);
  }

  /** A saved plan holds secrets, so it lies in a private folder. One that a killed run left behind goes first. */
  private async withPlanFile<Result>(use: (file: string) => Promise<Result>): Promise<Result> {
    const parent = resolve(this.folder, '.terraform');
    mkdirSync(parent, { recursive: true });
    for (const name of readdirSync(parent).filter((one) => one.startsWith(PLAN_FOLDER)))
      rmSync(join(parent, name), { recursive: true, force: true });
    const folder = mkdtempSync(join(parent, PLAN_FOLDER));
    try {
      return await use(join(folder, 'plan'));
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  /**
   * Terraform's own account of a change prints the values of Secrets, so only its progress lines are passed on.
   * @returns Its events.
   */
  private async stream(
    [command = '', ...args]: readonly string[],
    options: RunOptions = {},
  ): Promise<TerraformEvent[]> {
    const events: TerraformEvent[] = [];
    const faults: string[] = [];
    let partial = '';
    const onOutput = (text: string): void => {
      const lines = (partial + text).split('\n');
      partial = lines.pop() ?? '';
      for (const event of lines
        .filter((line) => line.startsWith('{'))
        .map((line) => JSON.parse(line) as TerraformEvent)) {
        events.push(event);
        const message = event['@message'] ?? '';
        const isShown = command === 'apply' && !message.startsWith('data.') && !message.startsWith('terraform_data.');
        if (event.diagnostic?.severity === 'error') faults.push(`${message}\n${event.diagnostic.detail ?? ''}`.trim());
        else if (isShown && (event.type === 'apply_complete' || event.type === 'change_summary'))
          this.run.progress(`${this.name}: ${message}`);
      }
    };
    await this.terraform([command, '-input=false', '-json', ...args], { ...options, onOutput }, faults);
    return events;
  }

  private async terraform(
    args: readonly string[],
    options: RunOptions = {},
    faults: readonly string[] = [],
  ): Promise<string> {
    const { lock } = this.run;
    lock?.signal.throwIfAborted();
    const env = { ...providerEnvironment(this.run), TF_IN_AUTOMATION: '1' };
    const program = terraformProgram();
    const running = run(program, args, { cwd: this.folder, env, signal: lock?.signal, ...options });
    const { ok, stdout, stderr } = await (lock?.finishing(running) ?? running);
    closeStateIn(this.folder);
    lock?.signal.throwIfAborted();
    if (ok) return stdout;
    if (faults.some(isWebhookFailure)) throw new NotAvailableYet(faults.join(' ').replaceAll('\n', ' '));
    throw new BrownfieldError(
      `${program} ${args[0] ?? ''} failed in ${this.folder}:\n${describeToolOutput([...faults, stderr.trim()].join('\n').trim())}`,
      RUN_AGAIN,
    );
  }
}

/** Whether an event of `plan -json` tells of something to apply. Imports and moves are planned changes too. */
function isChange({ type, outputs }: TerraformEvent): boolean {
  return type === 'planned_change' || Object.values(asMap(outputs)).some(({ action }) => action !== 'noop');
}

/** TERRAFORM_BINARY_NAME, as for cdktf; else terraform, or tofu where that is all there is. */
export function terraformProgram(): string {
  return process.env.TERRAFORM_BINARY_NAME ?? ['terraform', 'tofu'].find(isOnPath) ?? 'terraform';
}
