import { type Cluster, unlessUnknown } from '../../cluster/snapshot/cluster';
import { describeObject } from '../../kubernetes/objects/identity';
import type { AddonOutcome } from '../../model/declaration';
import type { DesiredAddon } from '../../model/desired';
import { type AddonIdentity, type Inventory, isSameAddon, type Parts, sharedRecordOf } from '../../model/inventory';
import { about, error, type Problem } from '../../model/problem';
import { lookUp } from '../../support/collections';
import { listOf } from '../../support/text';

/** Those that the addons of one id include and install. */
export function partsOf(identity: AddonIdentity, addons: readonly DesiredAddon[]): Parts {
  return Object.fromEntries(
    addons.filter(({ outcome }) => isSameAddon(outcome, identity)).flatMap(({ parts }) => Object.entries(parts)),
  );
}

/** Holds back a part that is no longer included. The steps ask about `heldBy` only when a whole addon goes. */
export function partsInUse(
  outcome: AddonOutcome,
  addons: readonly DesiredAddon[],
  inventory: Inventory,
  cluster: Cluster,
): Problem[] {
  const { name, place, action } = outcome;
  if (action === 'blocked') return [];
  const dropped = Object.entries(sharedRecordOf(inventory, outcome).parts).filter(
    ([part]) => !lookUp(partsOf(outcome, addons), part),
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
