import type { ObjectKey } from '../kubernetes/objects/identity';
import type { Write } from './step';

/** Each step of `to` waits for every step of `from`. Sets keep the graph linear in the number of objects. */
export interface Edge {
  readonly from: readonly ObjectKey[];
  readonly to: readonly ObjectKey[];
  readonly until: 'written' | 'ready' | 'gone';
  readonly reason: string;
  /** For an order that the user asked for: the name of what is depended on. */
  readonly dependency?: string;
}

export interface Graph {
  /** Each step after all that it waits for. */
  readonly order: readonly ObjectKey[];
  readonly edges: readonly Edge[];
}

/** Steps that are carried out ahead of their place in the graph, before the inventory is written. */
export interface EarlyWave {
  readonly keys: readonly ObjectKey[];
  readonly reason: string;
}

/** A way past one of our own webhooks, for the writes that would repair its server. It is taken only if the webhook fails. */
export interface Bypass {
  /** The webhook configuration. */
  readonly key: ObjectKey;
  /** The names of its webhooks. */
  readonly webhooks: readonly string[];
  /** The steps that may take it. */
  readonly admits: readonly ObjectKey[];
  /** Makes the webhooks fail open. It carries a digest that nothing has, so a run that is cut short leaves an update to do. */
  readonly open: Write;
  readonly close: Write;
}

/** When each step is carried out: the early waves in turn, then the writes, and once all is ready, the deletions. */
export interface Schedule {
  readonly early: readonly EarlyWave[];
  readonly writes: Graph;
  readonly deletes: Graph;
  readonly bypasses: readonly Bypass[];
}
