import type { Facts } from './observation';
import { Release } from './release';
import type { Stage } from './stage';
import type { Step, Story } from './story';
import type { Cli } from './warm-cli';

export interface Difference {
  readonly story: Story;
  readonly step: Step;
  readonly isRetry: boolean;
  readonly subject: string;
  /** Undefined if only one side has the subject. */
  readonly field?: string;
  readonly helm: unknown;
  readonly ours: unknown;
  /** All facts of the step. */
  readonly all: { helm: Facts; ours: Facts };
  /** Helm's facts once the step has succeeded. */
  readonly afterSuccess: Facts;
}

type Outcome = Awaited<ReturnType<Release['withHelm']>>;

/**
 * Plays a story with Helm alone, and then as it is written. They take turns in one namespace, so that names and
 * checksums are equal. A step that fails is compared with Helm's failure, and both of its attempts together with
 * Helm's success.
 */
export async function differencesIn(stage: Stage, cli: Cli, story: Story) {
  const { steps } = story;
  const withRelease = <Result>(use: (release: Release) => Promise<Result>) =>
    stage.inNamespace(story, () => use(new Release(stage, cli, story)));
  const withHelm = (some: readonly Step[]) =>
    withRelease(async (release) => {
      const outcomes: Outcome[] = [];
      for (const step of some) outcomes.push(await release.withHelm(step));
      return outcomes;
    });
  const passing = (step: Step) => ({ ...step, failing: undefined });

  const expected = await withHelm(steps.map(passing));
  const refusal = expected.find(({ error }) => error);
  if (refusal) throw new Error(`Helm refuses the generated chart: ${refusal.error}`);
  const failingAt = steps.findIndex(({ failing }) => failing);
  const failure = failingAt < 0 ? undefined : (await withHelm(steps.slice(0, failingAt + 1))).at(-1);

  return withRelease(async (release) => {
    const differences: Difference[] = [];
    for (const [index, step] of steps.entries()) {
      const isRetry = index === failingAt;
      const when = { story, step: passing(step), isRetry, afterSuccess: expected[index].facts };
      if (isRetry)
        differences.push(...compare({ ...when, step, isRetry: false }, failure!, await release.withBoth(step)));
      const outcome = await release.withBoth(passing(step));
      if (outcome.error) {
        const all = { helm: expected[index].facts, ours: outcome.facts };
        return [...differences, { ...when, subject: 'the command', helm: 'succeeds', ours: outcome.error, all }];
      }
      differences.push(...compare(when, expected[index], outcome));
    }
    return differences;
  });
}

function compare(
  when: Pick<Difference, 'story' | 'step' | 'isRetry' | 'afterSuccess'>,
  expected: Outcome,
  actual: Outcome,
): Difference[] {
  const withStatus = ({ facts, error }: Outcome): Facts => ({ ...facts, 'the command': { fails: Boolean(error) } });
  const all = { helm: withStatus(expected), ours: withStatus(actual) };
  return Object.keys({ ...all.helm, ...all.ours }).flatMap((subject): Difference[] => {
    const [helm, ours] = [all.helm[subject], all.ours[subject]];
    const place = { ...when, subject, all };
    if (!helm || !ours) return [{ ...place, helm: helm && 'exists', ours: ours && 'exists' }];
    return Object.keys({ ...helm, ...ours })
      .filter((field) => helm[field] !== ours[field])
      .map((field) => ({ ...place, field, helm: helm[field], ours: ours[field] }));
  });
}

export function describeDifference({ step, isRetry, subject, field = '', helm, ours }: Difference) {
  const when = `${step.action} v${step.chart.version}${step.failing ? ', failing' : ''}${isRetry ? ', retried' : ''}`;
  return `[${when}] ${subject} ${field}: with Helm ${String(helm ?? 'absent')}, with brownfield ${String(ours ?? 'absent')}`;
}
