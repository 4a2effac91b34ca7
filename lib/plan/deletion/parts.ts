import { type Cluster, unlessUnknown } from '../../cluster/snapshot/cluster';
import { describeObject } from '../../kubernetes/objects/identity';
import type { AddonOutcome } from '../../model/declaration';
import type { DesiredAddon } from '../../model/desired';
import type { Inventory, Parts } from '../../model/inventory';
import { about, error, type Problem } from '../../model/problem';
import { lookUp } from '../../support/collections';
import { listOf } from '../../support/text';

export function partsById(addons: readonly DesiredAddon[]): Map<string, Parts> {
  const byId = new Map<string, Parts>();
  for (const { outcome, parts } of addons) byId.set(outcome.addonId, { ...byId.get(outcome.addonId), ...parts });
  return byId;
}

/** Holds back a part that is no longer included. The steps ask about `heldBy` only when a whole addon goes. */
export function partsInUse(
  { name, place, addonId, action }: AddonOutcome,
  installed: ReadonlyMap<string, Parts>,
  inventory: Inventory,
  cluster: Cluster,
): Problem[] {
  if (action === 'blocked') return [];
  const dropped = Object.entries(lookUp(inventory.parts, addonId) ?? {}).filter(
    ([part]) => !installed.get(addonId)?.[part],
  );
  return dropped.flatMap(([part, heldBy]) => {
    const subject = `The addon ${name} no longer includes ${part}`;
    const check = (): Problem[] => {
      const holders = heldBy.flatMap((kind) => cluster.list(kind)).map(describeObject);
      const message = `${subject}, which is still in use by ${listOf(holders, 3)}.`;
      return holders.length > 0
        ? [error('addon-in-use', message, 'Keep that part, or first remove what uses it.')]
        : [];
    };
    const problems = unlessUnknown(check, (unknown) => [
      unknown.asProblem((why) => `${subject}, which may be in use: ${why}.`),
    ]);
    return problems.map((problem) => about({ addon: name, place }, problem));
  });
}
