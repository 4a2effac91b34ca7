import { type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { stageOf } from '../../kubernetes/objects/kinds';
import type { Consumer } from '../../model/consumer';
import type { Dependency } from '../../model/declaration';
import type { Inventory } from '../../model/inventory';
import { error, type Problem, warning } from '../../model/problem';
import type { Edge, Graph } from '../../model/schedule';
import { groupBy } from '../../support/collections';
import { listOf } from '../../support/text';
import { edgesInto } from './graph';
import { tierOf } from './tiers';

/** A graph with the edges that the user asked for, and those of them that wait on each other. */
export interface WithDependencies {
  readonly graph: Graph;
  readonly cyclic: readonly Edge[];
}

/**
 * Adds the user's edges, in linear time. An object moves back until all that it depends on has its place, and then no
 * longer holds back those that it has let pass.
 */
export function withEdges(graph: Graph, asked: readonly Edge[]): WithDependencies {
  const included = new Set(graph.order);
  const edges = asked
    .map((edge) => ({
      ...edge,
      from: edge.from.filter((key) => included.has(key)),
      to: edge.to.filter((key) => included.has(key)),
    }))
    .filter(({ from, to }) => from.length > 0 && to.length > 0);
  if (edges.length === 0) return { graph, cyclic: [] };

  const order = reordered(graph.order, edges);
  const position = new Map(order.map((key, index) => [key, index]));
  if (order.length < graph.order.length) return { graph, cyclic: cycleAmong(edges, (key) => !position.has(key)) };
  return { graph: { order, edges: [...keptEdges(graph, position), ...edges] }, cyclic: [] };
}

/** Objects in a cycle, and those behind it, are left out. */
function reordered(order: readonly ObjectKey[], edges: readonly Edge[]): ObjectKey[] {
  const outgoing = groupBy(
    edges.flatMap((edge) => edge.from.map((key) => ({ key, edge }))),
    ({ key }) => key,
  );
  const sourcesLeft = new Map(edges.map((edge) => [edge, edge.from.length]));
  const edgesLeft = new Map([...edgesInto({ order, edges })].map(([key, incoming]) => [key, incoming.length]));
  const passed = new Set<ObjectKey>();
  const placed: ObjectKey[] = [];
  const decrement = <Key>(counts: Map<Key, number>, key: Key): boolean =>
    counts.set(key, (counts.get(key) ?? 0) - 1).get(key) === 0;

  for (const key of order) {
    passed.add(key);
    const ready = edgesLeft.get(key) ? [] : [key];
    for (const next of ready) {
      placed.push(next);
      for (const { edge } of outgoing.get(next) ?? []) {
        if (!decrement(sourcesLeft, edge)) continue;
        for (const dependant of edge.to)
          if (decrement(edgesLeft, dependant) && passed.has(dependant)) ready.push(dependant);
      }
    }
  }
  return placed;
}

/** The graph's own edges, as far as the new order allows. What waited for a moved object waits for what that one did. */
function keptEdges(graph: Graph, position: ReadonlyMap<ObjectKey, number>): Edge[] {
  const incoming = edgesInto(graph);
  return graph.edges.flatMap((edge) => {
    const start = edge.to.reduce((earliest, key) => Math.min(earliest, position.get(key) ?? 0), Infinity);
    const isBefore = (key: ObjectKey): boolean => (position.get(key) ?? 0) < start;
    const reached = new Set([edge]);
    for (const { from } of reached)
      for (const key of from) if (!isBefore(key)) incoming.get(key)?.forEach((earlier) => reached.add(earlier));
    return [...reached]
      .map((one) => ({ ...one, from: one.from.filter(isBefore), to: edge.to }))
      .filter(({ from }) => from.length > 0);
  });
}

/** Each stuck object waits for another, so following them must come round. */
function cycleAmong(edges: readonly Edge[], isStuck: (key: ObjectKey) => boolean): Edge[] {
  const waiting = edges.filter(({ from }) => from.some(isStuck));
  const incoming = edgesInto({ order: [], edges: waiting });
  const path = new Set<Edge>();
  let [edge] = waiting;
  while (edge && !path.has(edge)) {
    path.add(edge);
    edge = incoming.get(edge.from.find(isStuck) ?? '')?.[0];
  }
  return [...path].slice(edge ? [...path].indexOf(edge) : 0);
}

/** Namespaces and CRDs wait for nothing: whatever they depend on may need them. */
export function writingEdges(dependencies: readonly Dependency[]): Edge[] {
  return dependencies.map(({ name, first, next }) => ({
    from: first,
    to: next.filter((key) => tierOf(parseKey(key).kind) !== 'definitions'),
    until: 'ready',
    reason: `${name}, which they depend on`,
    dependency: name,
  }));
}

export function deletingEdges(dependencies: Inventory['dependencies']): Edge[] {
  return dependencies.map(({ first, next }) => ({
    from: next,
    to: first,
    until: 'gone',
    reason: 'the objects that depend on them',
  }));
}

export function dependencyProblems(asked: readonly Edge[], cyclic: readonly Edge[], consumer: Consumer): Problem[] {
  const names = (edges: readonly Edge[]): string =>
    listOf(
      edges.map(({ dependency = '' }) => dependency),
      10,
    );
  if (cyclic.length > 0)
    return [
      error(
        'dependency-cycle',
        `Constructs depend on each other in a cycle: ${names(cyclic)}.`,
        'Remove one of those addDependency() calls.',
      ),
    ];

  const isCustom = (key: ObjectKey): boolean => stageOf(parseKey(key).kind) === 'resources';
  const backwards = asked.filter(({ from, to }) => from.some(isCustom) && !to.every(isCustom));
  if (consumer.waits || backwards.length === 0) return [];
  const message = `The outputs put custom resources in the last stage, so other kinds cannot wait there for those of ${names(backwards)}.`;
  return [warning('dependency-not-kept', message, 'If that order matters, deploy with "brownfield apply".')];
}
