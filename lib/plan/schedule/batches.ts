import { type KindId, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import type { Edge, Graph } from '../../model/schedule';
import type { DeleteStep, WritingStep } from '../../model/step';
import { groupBy } from '../../support/collections';
import { needsOperator, rankOf, type Tier, tierOf } from './tiers';

/** An object's place in the order. The inventory records enough to tell it again once the object is no longer declared. */
export interface Placed {
  readonly step: WritingStep | DeleteStep;
  readonly key: ObjectKey;
  readonly kind: KindId;
  readonly addon: string;
  readonly order: number;
  readonly tier: Tier;
}

/** Namespaces and CRDs come before all else of their addon, and wait for no other addon. */
export const BEFORE_ALL = -Infinity;

export function placeOf(step: WritingStep | DeleteStep): Placed {
  const { key, addon, apiVersion } = step;
  const { kind } = parseKey(key);
  const tier = tierOf(kind);
  if (tier === 'definitions' || step.action === 'patch') return { step, key, kind, addon, tier, order: BEFORE_ALL };
  const isLate = tier === 'resources' && needsOperator(apiVersion, step.crd);
  return { step, key, kind, addon, order: step.entry.order, tier: isLate ? 'lateResources' : tier };
}

/** The objects of one addon, order and tier. They do not depend on each other. */
export interface Batch extends Pick<Placed, 'addon' | 'order' | 'tier'> {
  readonly keys: readonly ObjectKey[];
  readonly before: Set<Batch>;
}

/** A graph under construction. Cycles are looked for among batches, which are few however many objects there are. */
export class Batches {
  /** Each addon's batches, in order. */
  readonly byAddon: ReadonlyMap<string, readonly Batch[]>;
  private readonly byKey = new Map<ObjectKey, Batch>();
  private readonly edges: Edge[] = [];

  constructor(objects: readonly Placed[]) {
    const addons = [...groupBy(objects, ({ addon }) => addon)];
    this.byAddon = new Map(addons.map(([addon, own]) => [addon, batchesOf(own)]));
    for (const batch of [...this.byAddon.values()].flat()) for (const key of batch.keys) this.byKey.set(key, batch);
  }

  /** Adds as much of an edge as closes no cycle, so an edge that is added earlier wins. */
  connect(edge: Edge): void {
    const sources = [...groupBy(edge.from, (key) => this.byKey.get(key))];
    const targets = [...groupBy(edge.to, (key) => this.byKey.get(key))];
    const upstream = new Set(sources.flatMap(([batch]) => batch ?? []));
    for (const batch of upstream) batch.before.forEach((earlier) => upstream.add(earlier));

    const allowed = targets.filter(([batch]) => batch && !upstream.has(batch));
    if (sources.length === 0 || allowed.length === 0) return;
    for (const [target] of allowed) for (const [source] of sources) if (source) target?.before.add(source);
    this.edges.push({ ...edge, to: allowed.flatMap(([, keys]) => keys) });
  }

  /** Keeps addons together and in their given order, as far as the edges allow. */
  toGraph(): Graph {
    const done = new Set<Batch>();
    const visit = (batch: Batch): void => {
      if (done.has(batch)) return;
      batch.before.forEach(visit);
      done.add(batch);
    };
    [...this.byAddon.values()].flat().forEach(visit);
    return { order: [...done].flatMap(({ keys }) => keys), edges: this.edges };
  }
}

function batchesOf(objects: readonly Placed[]): Batch[] {
  const groups = [...groupBy(objects, ({ order, tier }) => `${order} ${tier}`).values()];
  return groups
    .flatMap((group): Batch[] =>
      group.slice(0, 1).map(({ addon, order, tier }) => ({
        addon,
        order,
        tier,
        keys: group.map(({ key }) => key),
        before: new Set(),
      })),
    )
    .sort((left, right) => Math.sign(left.order - right.order) || rankOf(left.tier) - rankOf(right.tier));
}
