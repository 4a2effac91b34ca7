import type { ObjectKey } from '../../kubernetes/objects/identity';
import type { Edge, Graph } from '../../model/schedule';

const indexes = new WeakMap<Graph, ReadonlyMap<ObjectKey, readonly Edge[]>>();

/** The edges that each step waits on. */
export function edgesInto(graph: Graph): ReadonlyMap<ObjectKey, readonly Edge[]> {
  const indexed = indexes.get(graph);
  if (indexed) return indexed;
  const incoming = new Map<ObjectKey, Edge[]>();
  indexes.set(graph, incoming);
  for (const edge of graph.edges) {
    for (const key of edge.to) {
      const known = incoming.get(key);
      if (known) known.push(edge);
      else incoming.set(key, [edge]);
    }
  }
  return incoming;
}

/**
 * The steps in batches, each as early as its edges allow. Those of one wave do not depend on each other.
 * @param isCounted Other steps are left out and take no wave, but still pass on the order between those around them.
 */
export function wavesOf(graph: Graph, isCounted: (key: ObjectKey) => boolean): ObjectKey[][] {
  const incoming = edgesInto(graph);
  /** The first wave that can follow a step or an edge. */
  const next = new Map<ObjectKey | Edge, number>();
  const afterEdge = (edge: Edge): number => {
    let wave = next.get(edge);
    if (wave === undefined)
      next.set(edge, (wave = edge.from.reduce((latest, key) => Math.max(latest, next.get(key) ?? 0), 0)));
    return wave;
  };
  const waves: ObjectKey[][] = [];
  for (const key of graph.order) {
    let wave = 0;
    for (const edge of incoming.get(key) ?? []) wave = Math.max(wave, afterEdge(edge));
    if (isCounted(key)) (waves[wave++] ??= []).push(key);
    next.set(key, wave);
  }
  return waves;
}

/** These steps, and all that wait for them, directly or not. */
export function withDependants(graph: Graph, keys: readonly ObjectKey[]): Set<ObjectKey> {
  const incoming = edgesInto(graph);
  const found = new Set(keys);
  const leadsHere = new Map<Edge, boolean>();
  for (const key of graph.order) {
    for (const edge of incoming.get(key) ?? []) {
      if (!leadsHere.has(edge))
        leadsHere.set(
          edge,
          edge.from.some((source) => found.has(source)),
        );
      if (leadsHere.get(edge)) found.add(key);
    }
  }
  return found;
}
