import { describeKey, formatKey, keyOf, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import type { Edge, Graph } from '../../model/schedule';
import { isInventoryStep, isManagedStep, type WritingStep } from '../../model/step';
import { groupBy } from '../../support/collections';
import { type Batches, placeOf } from './batches';
import { orderObjects, type Relations } from './edges';

/** The order in which to write. It depends on what is declared and not on what has changed, so outputs stay stable. */
export function writingGraph(steps: readonly WritingStep[], relations: Relations): Graph {
  const inventory = steps.filter(isInventoryStep).map(({ key }) => key);
  const others = steps.filter((step) => !isInventoryStep(step));
  const batches = orderObjects(others.map(placeOf), relations);
  connectDefinitions(batches, others);

  const { order, edges } = batches.toGraph();
  const listed: Edge = {
    from: inventory,
    to: order,
    until: 'written',
    reason: 'the inventory, which must list them first',
  };
  return { order: [...inventory, ...order], edges: [listed, ...edges] };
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
