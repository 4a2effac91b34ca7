import type { ObjectKey } from '../kubernetes/objects/identity';
import type { Edge, Graph } from '../model/schedule';
import { edgesInto } from '../plan/schedule/graph';
import type { Waits } from './wait/waiting';

export interface GraphWork {
  /** Writes or deletes. */
  perform(key: ObjectKey): Promise<void>;
  /** Waits until the object is ready, or gone. It may be called more than once. */
  settle(key: ObjectKey): Promise<void>;
}

/** Starts each step as soon as its edges allow, and waits for all of them at the end. After a failure it starts no more. */
export async function runGraph(graph: Graph, work: GraphWork, waits: Waits): Promise<void> {
  const incoming = edgesInto(graph);
  const performed = new Map<ObjectKey, Promise<void>>();
  const passed = new Map<Edge, Promise<unknown>>();
  const fail = (cause: unknown): never => waits.fail(cause);

  const reach = async (key: ObjectKey, until: Edge['until']): Promise<void> => {
    await performed.get(key);
    if (until !== 'written') await work.settle(key);
  };
  const pass = (edge: Edge): Promise<unknown> => {
    const passing = passed.get(edge) ?? Promise.all(edge.from.map((key) => reach(key, edge.until)));
    passed.set(edge, passing);
    return passing;
  };
  const perform = async (key: ObjectKey): Promise<void> => {
    await Promise.all((incoming.get(key) ?? []).map(pass));
    waits.signal.throwIfAborted();
    await work.perform(key);
  };
  for (const key of graph.order) performed.set(key, perform(key).catch(fail));

  // Requests that are under way are waited for, so that nothing is written after the run has reported its failure.
  await Promise.allSettled(performed.values());
  waits.signal.throwIfAborted();
  await Promise.allSettled(graph.order.map((key) => work.settle(key).catch(fail)));
  waits.signal.throwIfAborted();
}
