import type { AddonOutcome } from '../../model/declaration';
import type { Inventory } from '../../model/inventory';
import type { PlanMode } from '../../model/plan';
import { type Problem, warning } from '../../model/problem';
import { lookUp } from '../../support/collections';
import { listOf } from '../../support/text';

/** What Terraform will have created outside the cluster, and a warning for what it will destroy there. */
export function outsideResources(
  { created: before, imported }: Inventory,
  addons: readonly AddonOutcome[],
  mode: PlanMode,
): { created: Inventory['created']; problems: Problem[] } {
  const isComplete = mode.consumer.usesTerraform && !mode.addons && addons.every(({ action }) => action !== 'blocked');
  if (!isComplete) return { created: before, problems: [] };

  const declared = addons.flatMap(({ terraform }) => terraform).flatMap(({ resources = [] }) => resources);
  const created: Map<string, 'declared' | 'deleted'> = new Map(
    Object.keys(before).map((address) => [address, 'deleted']),
  );
  for (const { type, name, exists } of declared) {
    const address = `${type}.${name}`;
    if (exists || Object.hasOwn(imported, address)) created.delete(address);
    else created.set(address, 'declared');
  }
  const dropped = Object.keys(before).filter(
    (address) => lookUp(before, address) === 'declared' && created.get(address) === 'deleted',
  );
  const problem = warning(
    'destroys-outside-resources',
    `Terraform will destroy ${listOf(dropped)}, which no addon declares any more.`,
    'To keep one, first run: brownfield forget ADDRESS',
  );
  return { created: Object.fromEntries(created), problems: dropped.length > 0 ? [problem] : [] };
}
