import { isVacant, mismatchOf } from '../../cluster/inventory/identity';
import type { Inventory, PlatformIdentity } from '../../model/inventory';
import type { PlanMode } from '../../model/plan';
import { error, isError, type Problem, warning } from '../../model/problem';
import { isChange, type Step } from '../../model/step';
import { listOf } from '../../support/text';
import { blockedDeletion } from '../deletion/outcome';
import { declaresEachAddon, unrelatedConfig, type UnrelatedInput } from './unrelated';

export interface IdentityInput extends UnrelatedInput {
  readonly mode: PlanMode;
}

/** Stops a config that is for another platform, or for another cluster, than the inventory is. */
export function checkIdentity(
  steps: readonly Step[],
  input: IdentityInput,
): { steps: readonly Step[]; problems: Problem[] } {
  const problem = problemOf(steps, input);
  if (!problem || !isError(problem)) return { steps, problems: problem ? [problem] : [] };
  const reason = 'the inventory lists it, but seems to be that of another config';
  return {
    steps: steps.map((step) =>
      step.action === 'delete' || step.action === 'release' ? blockedDeletion(step, reason, problem) : step,
    ),
    problems: [problem],
  };
}

function problemOf(steps: readonly Step[], input: IdentityInput): Problem | undefined {
  const { platform, stored, mode } = input;
  const mismatch = mismatchOf(platform, stored);
  if (!mismatch) return (mode.allowMassDelete ? undefined : unrelatedConfig(input)) ?? sameCluster(platform, stored);
  const { code, message, remedy } = mismatch;
  const isHarmless = code === 'missing-id' && (!steps.some(isChange) || declaresEachAddon(input));
  return isHarmless ? warning(code, message, remedy) : error(code, message, remedy);
}

/** Unless the inventory records this entry, nothing says which of two is right. */
function sameCluster({ fleetEntry }: PlatformIdentity, stored: Inventory): Problem | undefined {
  if (!fleetEntry || fleetEntry.twins.length === 0) return undefined;
  const message = `The fleet's entries ${listOf([fleetEntry.name, ...fleetEntry.twins].sort())} lead to the same cluster.`;
  const remedy = 'Give each entry the context of its own cluster.';
  const isInDoubt = isVacant(stored) || stored.fleetEntry !== fleetEntry.name;
  return isInDoubt ? error('same-cluster', message, remedy) : warning('same-cluster', message, remedy);
}
