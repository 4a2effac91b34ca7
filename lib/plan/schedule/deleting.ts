import { type KindId, parseKey } from '../../kubernetes/objects/identity';
import { CONTROLLERS } from '../../kubernetes/objects/kinds';
import { hasFinalizers } from '../../kubernetes/objects/object';
import type { Edge, Graph } from '../../model/schedule';
import type { DeleteStep } from '../../model/step';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';
import { type Placed, placeOf } from './batches';
import { orderObjects, type Relations, workloadsOf } from './edges';
import { rankOf } from './tiers';

const RBAC = /^ServiceAccount$|\.rbac\.authorization\.k8s\.io$/;

/** The order of writing, run backwards. An object with a finalizer also goes before every controller that could serve it. */
export function deletingGraph(steps: readonly DeleteStep[], relations: Relations): Graph {
  const finalized = steps.filter(({ key, live }) => hasFinalizers(live) && isFinalizedByWorkload(parseKey(key).kind));
  const batches = orderObjects(placesOf(steps, new Set(finalized)), relations);
  const to = finalized.map(({ key }) => key);
  for (const addon of to.length > 0 ? batches.byAddon.keys() : []) {
    batches.connect({ from: workloadsOf(batches, addon), to, until: 'written', reason: '' });
  }

  const { order, edges } = batches.toGraph();
  const addonOfKey = new Map(steps.map(({ key, addon }) => [key, addon]));
  const reversed = edges.map(({ from, to: dependants }): Edge => {
    const addons = listOf(unique(dependants.map((key) => addonOfKey.get(key) ?? '')), 3);
    return { from: dependants, to: from, until: 'gone', reason: `the objects of ${addons} that depend on them` };
  });
  return { order: order.toReversed(), edges: reversed };
}

/** A controller needs its permissions until it is gone, so these keep their place. */
function isFinalizedByWorkload(kind: KindId): boolean {
  return !RBAC.test(kind) && !CONTROLLERS.includes(kind);
}

function placesOf(steps: readonly DeleteStep[], finalized: ReadonlySet<DeleteStep>): Placed[] {
  const lastOrder = new Map<string, number>();
  for (const { addon, entry } of steps)
    lastOrder.set(addon, Math.max(entry.order, lastOrder.get(addon) ?? entry.order));
  return steps.map((step) => {
    // Unnamed entries have no links, so they go tier by tier, as if they were one addon's.
    const place = { ...placeOf(step), addon: step.entry.unnamed ? '' : step.entry.addon };
    const { tier } = place;
    if (!finalized.has(step)) return place;
    return {
      ...place,
      order: lastOrder.get(step.addon) ?? 0,
      tier: rankOf(tier) < rankOf('resources') ? 'resources' : tier,
    };
  });
}
