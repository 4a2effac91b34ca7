import { groupBy } from '../../collections';
import { describeKey, formatKey, keyOf, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/identity';
import { isInventoryStep, isManagedStep, type WritingStep } from '../step';
import type { Batches, Placed } from './batches';
import { BEFORE_ALL, orderObjects, type Relations } from './edges';
import type { Edge, Graph } from './graph';
import { type Guards, isWebhookStep } from './guards';
import { needsOperator, tierOf } from './tiers';

/** The order in which to write. It depends on what is declared and not on what has changed, so outputs stay stable. */
export function writingGraph(steps: readonly WritingStep[], relations: Relations, guards: Guards): Graph {
  const inventory = steps.filter(isInventoryStep).map(({ key }) => key);
  const others = steps.filter((step) => !isInventoryStep(step));
  const objects = others.map(placeOf);
  const batches = orderObjects(objects, relations);
  connectDefinitions(batches, others);
  connectWebhooks(batches, others, relations, guards);

  const { order, edges } = batches.toGraph();
  const listed: Edge = {
    from: inventory,
    to: order,
    until: 'written',
    reason: 'the inventory, which must list them first',
  };
  return { order: [...inventory, ...order], edges: [listed, ...edges] };
}

function placeOf(step: WritingStep): Placed {
  const { key, addon, apiVersion } = step;
  const { kind } = parseKey(key);
  const tier = tierOf(kind);
  if (tier === 'definitions' || step.action === 'patch') return { key, kind, addon, tier, order: BEFORE_ALL };
  const isLate = tier === 'resources' && needsOperator(apiVersion, step.crd);
  return { key, kind, addon, order: step.entry.order, tier: isLate ? 'lateResources' : tier };
}

function connectDefinitions(batches: Batches, steps: readonly WritingStep[]): void {
  const written = new Set(steps.map(({ key }) => key));
  const connect = (source: ObjectKey, dependants: readonly WritingStep[], until: Edge['until']): void => {
    if (written.has(source))
      batches.connect({ from: [source], to: dependants.map(({ key }) => key), until, reason: describeKey(source) });
  };
  for (const [name, contents] of groupBy(steps, ({ key }) => parseKey(key).namespace)) {
    if (name !== undefined) connect(formatKey({ kind: NAMESPACE, name }), contents, 'written');
  }
  for (const [crd, resources] of groupBy(steps.filter(isManagedStep), (step) => step.crd)) {
    if (crd) connect(keyOf(crd), resources, 'ready');
  }
}

/** What a fail-closed webhook guards is written before it, if that holds it back behind no other addon's rollout. */
function connectWebhooks(
  batches: Batches,
  steps: readonly WritingStep[],
  { links, platform }: Relations,
  guards: Guards,
): void {
  const startsAtOnce = (step: WritingStep): boolean => {
    const { addon, order, tier } = placeOf(step);
    return order <= 0 && tier !== 'lateResources' && addon !== platform && !links.get(addon)?.after.length;
  };
  for (const { key, addon, write } of steps.filter(isWebhookStep)) {
    const guarded = steps.filter(
      (step) => step.addon !== addon && guards.blocks(write.body, step) && startsAtOnce(step),
    );
    // One edge for each addon, so that a cycle through one of them costs only that edge.
    for (const [other, theirs] of groupBy(guarded, (step) => step.addon)) {
      const reason = `the objects of ${other} that ${describeKey(key)} would refuse until its server runs`;
      batches.connect({ from: theirs.map((step) => step.key), to: [key], until: 'written', reason });
    }
  }
}
