import type { ObjectKey } from '../../kubernetes/objects/identity';
import type { Plan } from '../../model/plan';
import type { Edge, Graph } from '../../model/schedule';
import { isDeleteStep, needsWrite } from '../../model/step';
import { unique } from '../../support/collections';
import { edgesInto, wavesOf } from './graph';

/** Changes that do not depend on each other. Each starts as soon as what it waits for is there. */
export interface Wave {
  readonly does: 'write' | 'delete' | 'prepare';
  readonly keys: readonly ObjectKey[];
  readonly waitsFor: readonly Pick<Edge, 'until' | 'reason'>[];
  /** For a wave that comes before the inventory: why. */
  readonly reason?: string;
}

export function describeWaves({
  steps,
  schedule: { early, writes, deletes },
}: Pick<Plan, 'steps' | 'schedule'>): Wave[] {
  const earlyKeys = new Set(early.flatMap(({ keys }) => keys));
  const changes = steps.filter((step) => (needsWrite(step) || isDeleteStep(step)) && !earlyKeys.has(step.key));
  const counted = new Set(changes.map(({ key }) => key));
  return [
    ...early.map(({ keys, reason }): Wave => ({
      does: 'prepare',
      keys,
      waitsFor: [],
      reason,
    })),
    ...wavesIn(writes, 'write', counted),
    ...wavesIn(deletes, 'delete', counted),
  ];
}

function wavesIn(graph: Graph, does: Wave['does'], counted: ReadonlySet<ObjectKey>): Wave[] {
  const incoming = edgesInto(graph);
  // What is unchanged counts as written already, but may still not be ready.
  const awaited = new Set(
    graph.edges.filter(({ from, until }) => until === 'ready' || from.some((key) => counted.has(key))),
  );
  const shown = new Set<string>();
  return wavesOf(graph, (key) => counted.has(key)).map((keys) => {
    const edges = unique(keys.flatMap((key) => incoming.get(key) ?? [])).filter((edge) => awaited.has(edge));
    // Every write waits for the inventory, and most for a namespace. Once is enough to say so.
    const fresh = edges.filter(
      ({ until, reason }) => !shown.has(`${until} ${reason}`) && shown.add(`${until} ${reason}`),
    );
    return {
      does,
      keys,
      waitsFor: (fresh.length > 0 ? fresh : edges).map(({ until, reason }) => ({ until, reason })),
    };
  });
}
