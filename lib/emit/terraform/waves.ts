import { wavesOf } from '../../plan/schedule/order';
import type { Step } from '../../plan/step';
import type { Stack } from './stack';

/**
 * Adds resources wave by wave. An empty resource between two waves orders them with one edge per resource.
 * @param add Returns the addresses of what it added.
 */
export function addInWaves<Member extends Step>(
  stack: Stack,
  steps: readonly Member[],
  first: string,
  add: (step: Member, dependsOn: string) => string | readonly string[],
): void {
  const waves = wavesOf(steps);
  waves.reduce((previous, wave, index) => {
    const addresses = wave.flatMap((step) => add(step, previous));
    if (index === waves.length - 1 || addresses.length === 0) return previous;
    return stack.resource('terraform_data', `wave_${index + 1}`, { depends_on: addresses });
  }, first);
}
