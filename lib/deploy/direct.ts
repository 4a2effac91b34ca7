import { fieldManagers } from '../cluster/marks';
import { groupBy, mapConcurrently } from '../collections';
import type { Resolved } from '../resolve/resolve';
import { withControllerFields } from '../emit/yaml/manifest';
import { CRD, describeKey, NAMESPACE, parseKey } from '../kubernetes/identity';
import { STAGES } from '../kubernetes/kinds';
import { fieldsAt, type KubeObject, mapValues, omit } from '../kubernetes/object';
import { phaseOf, stageOfStep, wavesOf } from '../plan/schedule/order';
import { isChange, isFrozen, isManagedStep, type Step } from '../plan/step';
import type { Session } from './session';
import { waitUntilGone, waitUntilReady } from './waiting';
import { Writer } from './writer';

const PARALLEL_WRITES = 8;

/** Whether applying the step sends anything. Secrets are never compared, so they are always sent. */
export function isWrite(step: Step): boolean {
  if (step.action === 'patch') return isChange(step);
  return step.manifest !== undefined && !isFrozen(step) && (isChange(step) || step.manifest.kind === 'Secret');
}

/** Carries out a plan's steps against the API, without Terraform. */
export class DirectDeployment {
  readonly writer: Writer;
  private readonly session: Session;
  private readonly managers: ReturnType<typeof fieldManagers>;
  private readonly done = new Set<Step>();

  constructor(session: Session, { plan, cluster }: Resolved) {
    this.session = session;
    this.writer = new Writer(session.api, cluster, plan.steps);
    this.managers = fieldManagers(plan.platform.name);
  }

  /** A snapshot has no schemas of built-in kinds, so the plan cannot see a mistyped field. The server can. */
  async checkSchemas(steps: readonly Step[]): Promise<void> {
    const written = steps
      .filter(isManagedStep)
      .filter((step) => step.declaration && isWrite(step) && stageOfStep(step) === 'addons');
    await mapConcurrently(written, PARALLEL_WRITES, (step) =>
      this.writer.checkSchema(step, step.manifest, this.managers.objects),
    );
  }

  /** Only the old inventory knows these labels as ours, so they change before it is replaced. */
  async retireLabels(steps: readonly Step[]): Promise<void> {
    const retires = ({ labels, live }: Step): boolean => {
      const present = live?.metadata.labels ?? {};
      return (
        Boolean(labels?.dropped.length) ||
        Object.entries(labels?.ours ?? {}).some(([key, value]) => key in present && present[key] !== value)
      );
    };
    await this.writeAll(steps.filter((step) => retires(step) && step.action !== 'adopt'));
  }

  /** Stage by stage and phase by phase, each ready before the next. */
  async apply(steps: readonly Step[]): Promise<void> {
    await this.retireLabels(steps);
    const ours = steps.filter((step) => step.manifest !== undefined || step.action === 'patch');
    for (const phase of groupBy(ours, (step) => `${stageOfStep(step)} ${phaseOf(step)}`).values()) {
      for (const wave of wavesOf(phase)) await this.writeAll(wave);
      await waitUntilReady(phase, this.writer, this.session);
    }
  }

  /** In reverse: custom resources go while their controllers still run to see them off. */
  async prune(steps: readonly Step[]): Promise<void> {
    const doomed = steps.filter(({ action }) => action === 'delete');
    for (const stage of [...STAGES].reverse()) {
      for (const wave of wavesOf(doomed.filter((step) => stageOfStep(step) === stage)).reverse()) {
        await mapConcurrently(wave, PARALLEL_WRITES, async (step) => {
          await this.writer.delete(step, step.entry?.flags.has('yielding') ?? false);
          this.session.progress(`delete ${describeKey(step.key)}`);
        });
        await waitUntilGone(wave, this.writer, this.session);
      }
    }
  }

  async writeAll(steps: readonly Step[]): Promise<void> {
    await mapConcurrently(
      steps.filter((step) => isWrite(step) && !this.done.has(step)),
      PARALLEL_WRITES,
      async (step) => {
        await this.write(step);
        this.done.add(step);
        this.session.progress(`${step.action === 'unchanged' ? 'apply' : step.action} ${describeKey(step.key)}`);
      },
    );
  }

  private write(step: Step): Promise<void> {
    const { key, manifest, labels, live, entry, action } = step;
    const { kind } = parseKey(key);
    if (!manifest || (kind === NAMESPACE && live)) {
      const removals = Object.fromEntries((labels?.dropped ?? []).map((label) => [label, null]));
      const metadata = {
        labels: { ...removals, ...labels?.ours, ...manifest?.metadata.labels },
        annotations: manifest?.metadata.annotations,
      };
      return this.writer.patch(step, { metadata }, manifest ? this.managers.marks : this.managers.labels);
    }
    const isExact =
      action === 'adopt' ||
      kind === CRD ||
      entry?.flags.has('yielding') === true ||
      entry?.flags.has('retained') === true;
    return this.writer.apply(
      step,
      withEncodedData(withControllerFields(manifest, step)),
      this.managers.objects,
      isExact,
    );
  }
}

/** Server-side apply does not track stringData, so a key that is dropped from it would stay in the Secret. */
function withEncodedData(object: KubeObject): KubeObject {
  if (object.kind !== 'Secret' || object.stringData === undefined) return object;
  const encoded = mapValues(fieldsAt(object, 'stringData'), (text) => Buffer.from(String(text)).toString('base64'));
  return { ...(omit(object, ['stringData']) as KubeObject), data: { ...fieldsAt(object, 'data'), ...encoded } };
}
