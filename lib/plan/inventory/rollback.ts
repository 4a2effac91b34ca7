import type { RollbackMark } from '../../model/inventory';
import { type Problem, warning } from '../../model/problem';
import { isChange, type Step } from '../../model/step';
import { listOf } from '../../support/text';
import type { Facts } from '../input';

/** The rollback that the inventory records once the steps are carried out. */
export function rollbackAfter(steps: readonly Step[], { desired, stored, mode }: Facts): RollbackMark | undefined {
  if (desired.rollback) return steps.some(isChange) ? desired.rollback : stored.rollback;
  const coversIt = !mode.addons || stored.rollback?.only?.every((addon) => mode.addons?.includes(addon));
  return coversIt ? undefined : stored.rollback;
}

/** Whoever applies next must know that the cluster is behind their config on purpose. */
export function rollbackInForce(steps: readonly Step[], { desired, stored, mode }: Facts): Problem[] {
  if (!stored.rollback || desired.rollback || desired.removals.isDestroy) return [];
  const { only } = stored.rollback;
  if (only && mode.addons && !mode.addons.some((addon) => only.includes(addon))) return [];
  return [
    warning(
      'rollback-in-force',
      describeRollback(stored.rollback, desired.platform.name),
      steps.some(isChange)
        ? 'Applying this plan ends it. First make sure that the config no longer has what went wrong: see "brownfield history".'
        : 'The cluster matches this config. Run "brownfield apply" to end the rollback.',
    ),
  ];
}

export function describeRollback({ to, user, time, only }: RollbackMark, platform: string): string {
  return `A rollback is in force: ${user ?? 'someone'} rolled ${only ? listOf(only) : platform} back to revision ${to} at ${time}.`;
}
