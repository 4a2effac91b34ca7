import { forObject } from '../../kubernetes/objects/failure';
import type { Schedule } from '../../model/schedule';
import type { ManagedStep } from '../../model/step';
import { wavesOf } from '../../plan/schedule/graph';
import { unique } from '../../support/collections';
import type { Stack } from './stack';

/**
 * Adds the resources of one stack wave by wave. An empty resource between two waves orders them with one edge per
 * resource. An early step keeps its wave there, so that the next plan has the same empty resources.
 * @param add Returns the addresses of what it added.
 */
export function addInWaves(
  stack: Stack,
  { writes, early }: Schedule,
  steps: readonly ManagedStep[],
  first: string,
  add: (step: ManagedStep, dependsOn: readonly string[]) => readonly string[],
): void {
  const addStep: typeof add = (step, dependsOn) =>
    forObject(step.key, step.declaration.place, () => add(step, dependsOn));
  if (steps.length === 0) return;
  const stepOf = new Map(steps.map((step) => [step.key, step]));
  const earlySteps = early.flatMap(({ keys }) => keys.flatMap((key) => stepOf.get(key) ?? []));
  const added = new Map(earlySteps.map((step) => [step, addStep(step, [first])]));
  const waves = wavesOf(writes, (key) => stepOf.has(key)).map((keys) => keys.flatMap((key) => stepOf.get(key) ?? []));

  let previous = [first, ...[...added.values()].flat()];
  waves.forEach((wave, index) => {
    const addresses = wave.flatMap((step) => added.get(step) ?? addStep(step, previous));
    if (index === waves.length - 1 || addresses.length === 0) return;
    const carried = wave.every((step) => added.has(step)) ? previous : [];
    previous = [
      stack.resource('terraform_data', `wave_${index + 1}`, { depends_on: unique([...addresses, ...carried]) }),
    ];
  });
}
