import pMap from 'p-map';
import { PARALLEL_REQUESTS } from '../../cluster/client/transport';
import type { PlatformRoot } from '../../constructs/platform-root';
import { withSecretsOf } from '../../constructs/platform-secrets';
import { describeKey } from '../../kubernetes/objects/identity';
import type { Plan } from '../../model/plan';
import { about, error } from '../../model/problem';
import { type BlockedStep, isDeleteStep, isFullyKnown, isWritingStep, needsWrite, type Step } from '../../model/step';
import type { Planned } from '../../render/flow';
import type { PlanOptions } from '../../render/on-cluster';
import { countOf } from '../../support/text';
import { planAfresh } from '../plan-afresh';
import { type Run, withConnection } from '../run';
import { PlannedChanges } from './changes';
import { describeRefusal } from './message';
import { lastingRuleFor, type Rule } from './refusals';
import { DryRunner, type Refusal, type SentStep } from './requests';

/**
 * Has the server dry-run all that the plan would change. Each refusal that nothing in the run can lift blocks its
 * object. Nothing is written.
 */
export async function withDryRun(
  resolved: Planned,
  run: Run,
  isIncluded: (step: Step) => boolean = (): boolean => true,
): Promise<Planned> {
  const { plan } = resolved;
  const changes = new PlannedChanges(resolved, run.api);
  const steps = plan.steps
    .filter((step): step is SentStep => isDeleteStep(step) || needsWrite(step))
    .filter((step) => isIncluded(step) && isFullyKnown(step) && !changes.redefinesKindOf(step));
  if (steps.length === 0) return resolved;

  run.progress(`Asking the server to dry-run ${countOf(steps.length, 'change')}`);
  const runner = new DryRunner(resolved, run, changes);
  const [answers, unstorable = []] = await Promise.all([
    pMap(steps, (step) => runner.refusalOf(step), { concurrency: PARALLEL_REQUESTS }),
    run.recorder?.check(resolved),
  ]);
  const refusals = answers.filter((refusal) => refusal !== undefined);
  const blocked = await pMap(
    refusals,
    async (refusal) => {
      const rule = await lastingRuleFor(refusal, changes, refusals);
      return rule ? [blockedStep(refusal, rule)] : [];
    },
    { concurrency: PARALLEL_REQUESTS },
  );
  return { ...resolved, plan: withBlocked({ ...plan, problems: [...plan.problems, ...unstorable] }, blocked.flat()) };
}

/** The plan that `apply` would show. A dry run needs the same rights as the write, so the connection is writable. */
export function planOnServer(platform: PlatformRoot, options: PlanOptions): Promise<Plan> {
  const { onProgress: progress = (): void => undefined } = options;
  return withConnection(options, { connection: options, progress }, async (run) => {
    const { plan } = await withSecretsOf(platform, async () => withDryRun(await planAfresh(platform, run), run));
    return plan;
  });
}

function blockedStep(refusal: Refusal, { code, remedy }: Rule): BlockedStep {
  const { step } = refusal;
  const { key, apiVersion, addon, owner, differences, live } = step;
  const declaration = isWritingStep(step) ? step.declaration : undefined;
  const verbOfWrite = live ? 'change' : 'create';
  const reason = `the server refuses to ${isDeleteStep(step) ? 'delete' : verbOfWrite} it`;
  const subject = `${declaration ? `${declaration.place}: ` : ''}${describeKey(key)}`;
  const problems = [
    about(
      { key, addon, place: declaration?.place },
      error(
        code,
        `${subject}: ${reason}: ${describeRefusal(refusal.error)}.`,
        typeof remedy === 'string' ? remedy : remedy(key),
      ),
    ),
  ];
  const missing = live ? undefined : declaration?.object;
  return { key, apiVersion, addon, action: 'blocked', reason, owner, differences, problems, missing };
}

function withBlocked(plan: Plan, blocked: readonly BlockedStep[]): Plan {
  const byKey = new Map(blocked.map((step) => [step.key, step]));
  return {
    ...plan,
    steps: plan.steps.map((step) => byKey.get(step.key) ?? step),
    addons: plan.addons.map((addon) => {
      const cause = addon.action === 'blocked' ? undefined : blocked.find((step) => step.addon === addon.name);
      return cause ? { ...addon, action: 'blocked', reason: `${describeKey(cause.key)} is blocked` } : addon;
    }),
    problems: [...plan.problems, ...blocked.flatMap(({ problems }) => problems ?? [])],
  };
}
