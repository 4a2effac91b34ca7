import { listResources } from '../../cluster/client/custom-resources';
import { servedBy } from '../../cluster/snapshot/cluster';
import { healthOf } from '../../kubernetes/health';
import { describeKey, kindOf, splitApiVersion } from '../../kubernetes/objects/identity';
import { at, fieldsAt, isEmpty, type KubeObject } from '../../kubernetes/objects/object';
import { versionsOf } from '../../kubernetes/schemas/schema';
import type { ObjectView } from '../../kubernetes/views/common';
import type { Pod } from '../../kubernetes/views/pods';
import { asList } from '../../kubernetes/views/tolerant';
import type { Plan } from '../../model/plan';
import { FORBIDDEN } from '../../model/snapshot';
import { type DeleteStep, isManagedStep, type ManagedStep, needsWrite } from '../../model/step';
import { valuesOfSecret } from '../../secrets/classifier';
import { BrownfieldError } from '../../support/errors';
import type { Run } from '../run';
import { type ObjectTarget, RUN_AGAIN } from '../write/refusals';
import type { Writer } from '../write/writer';
import { explain, remedyFor, summarize } from './explain';
import type { Attempt, Pending } from './waiting';

/** How long an operator has to give a custom resource its first status. Some never do. */
const GRACE_MS = 3000;

const secretsByPlan = new WeakMap<Plan, readonly string[]>();

/**
 * Looks at whether an object is ready. One that has failed ends the wait at once.
 * @param written The answer to a write that has only just been made, which saves the first read.
 * @param meanwhile Called each time that it is not ready yet.
 */
export function untilReady(
  step: ManagedStep,
  writer: Writer,
  plan: Plan,
  { api, timeoutSeconds }: Pick<Run, 'api' | 'timeoutSeconds'>,
  written?: KubeObject,
  meanwhile?: (object: KubeObject) => Promise<void>,
): Attempt {
  // The grace must end well before the time limit, or it would become a failure.
  const graceEnds = expectsStatus(step) ? Date.now() + Math.min(GRACE_MS, timeoutSeconds * 500) : 0;
  let known = written;
  return async () => {
    const object = known ?? (await writer.read(step));
    known = undefined;
    if (!object && step.declaration.handling.hook?.mayBeDeleted) return undefined;
    if (!object) throw new BrownfieldError(`${describeKey(step.key)} was deleted before it became ready.`, RUN_AGAIN);
    const isReady = healthOf(object).state === 'ready';
    const seen = writer.seen(object);
    if (isReady && step.declaration.handling.hook?.isRun)
      return hasSucceeded(object) ? undefined : { message: 'running', seen };
    if (isReady)
      return Date.now() < graceEnds && isEmpty(fieldsAt(object, 'status')) ? { message: 'no status yet' } : undefined;
    await meanwhile?.(object);
    const remedy = (): Promise<string | undefined> => remedyForHook(step, plan, writer);
    return { ...(await pendingOrFailed(object, describeKey(step.key), api, secretsOf(plan), remedy)), seen };
  };
}

const HOOK_REMEDY = 'Fix the cause, and run the command again, which runs the hook again.';

/** Undefined unless it is a hook that runs. That may have needed what it did not wait for. */
async function remedyForHook({ declaration }: ManagedStep, plan: Plan, writer: Writer): Promise<string | undefined> {
  const { hook, startGroup } = declaration.handling;
  if (!hook?.isRun) return undefined;
  if (hook.remedyIfEarly === undefined || startGroup === undefined) return HOOK_REMEDY;
  const passed = plan.steps
    .filter(isManagedStep)
    .filter(({ wait, declaration: { handling } }) => wait === 'by-default' && handling.startGroup === startGroup);
  const objects = await Promise.all(passed.map((one) => writer.read(one).catch(() => undefined)));
  return objects.some((one) => one && healthOf(one).state !== 'ready')
    ? `${HOOK_REMEDY} ${hook.remedyIfEarly}`
    : HOOK_REMEDY;
}

/** For a Job or a Pod that no step writes. */
export function untilFinished(
  target: ObjectTarget,
  subject: string,
  writer: Writer,
  { api }: Pick<Run, 'api'>,
): Attempt {
  return async () => {
    const object = await writer.read(target);
    if (!object) throw new BrownfieldError(`Someone deleted ${subject} before it had finished.`, RUN_AGAIN);
    if (healthOf(object).state !== 'ready')
      return pendingOrFailed(object, describeKey(target.key), api, [], () => Promise.resolve(HOOK_REMEDY));
    return hasSucceeded(object) ? undefined : { message: 'running' };
  };
}

/** Of a Job or a Pod. */
export function hasSucceeded(object: KubeObject): boolean {
  return healthOf(object).state === 'ready' && (object as Pod).status?.phase !== 'Running';
}

/** Looks at whether a CRD's resources can be read in every version. */
export function untilConverting(crd: KubeObject, api: Run['api']): Attempt {
  return async () => {
    for (const version of servedBy(crd).versions) {
      const listing = await listResources(api, crd, version);
      if ('unread' in listing && listing.unread !== FORBIDDEN) return { message: listing.unread };
    }
    return undefined;
  };
}

async function pendingOrFailed(
  object: KubeObject,
  subject: string,
  api: Run['api'],
  secrets: readonly string[],
  ownRemedy?: () => Promise<string | undefined>,
): Promise<Pending> {
  if (healthOf(object).state === 'waiting')
    return { message: summarize(object, secrets), explain: async () => (await explain(api, object, secrets)).details };
  const [{ message, details }, remedy = remedyFor(object)] = await Promise.all([
    explain(api, object, secrets),
    ownRemedy?.(),
  ]);
  throw new BrownfieldError([`${subject} failed: ${message}`, ...details.slice(1)].join('\n'), remedy);
}

export function untilGone(step: DeleteStep, writer: Writer): Attempt {
  return async () => {
    const object: (KubeObject & ObjectView) | undefined = await writer.read(step);
    if (!object || object.metadata.uid !== step.live.metadata.uid) return undefined;
    const finalizers = asList(object.metadata.finalizers);
    return { message: `being deleted, with finalizers: ${finalizers.join(', ') || 'none'}`, seen: writer.seen(object) };
  };
}

function expectsStatus(step: ManagedStep): boolean {
  const { version } = splitApiVersion(step.apiVersion);
  const served = step.crd && versionsOf(step.crd).find(({ name }) => name === version);
  return needsWrite(step) && at(served, 'subresources', 'status') !== undefined;
}

function secretsOf(plan: Plan): readonly string[] {
  const secrets =
    secretsByPlan.get(plan) ??
    plan.steps
      .filter(isManagedStep)
      .flatMap(({ write: { body } }) => (kindOf(body) === 'Secret' ? valuesOfSecret(body) : []));
  secretsByPlan.set(plan, secrets);
  return secrets;
}
