import { describeKey, type KindId, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { CONTROLLERS, WEBHOOKS } from '../../kubernetes/objects/kinds';
import type { Handling } from '../../model/declaration';
import type { AddonLinks } from '../../model/inventory';
import { isDeleteStep, isManagedStep } from '../../model/step';
import { groupBy, unique } from '../../support/collections';
import { byText } from '../../support/text';
import { type Batch, Batches, BEFORE_ALL, type Placed } from './batches';
import type { Guards } from './guards';
import { providersAmong } from './links';
import { TIERS } from './tiers';

/** What the order depends on, beside the objects themselves. It is the same for writing and for deleting. */
export interface Relations {
  readonly links: ReadonlyMap<string, AddonLinks>;
  /** The addon whose CRD or operator defines a kind, if it is one of the platform's. */
  readonly definerOf: (kind: KindId) => string | undefined;
  /** The name under which the platform's own objects stand. They may need any addon, so they come after all. */
  readonly platform?: string;
  readonly guards: Guards;
}

/** The objects in the order of writing. Of two edges that would close a cycle, the one that is added first stays. */
export function orderObjects(objects: readonly Placed[], relations: Relations): Batches {
  const batches = new Batches(afterOwnOperator(objects, relations));
  const handlings = new Map(
    objects.flatMap(({ key, step }) => (isManagedStep(step) ? [[key, step.declaration.handling] as const] : [])),
  );
  for (const own of batches.byAddon.values()) connectWithinAddon(batches, own, handlings);
  connectProviders(batches, relations);
  // Sorted, so that the same edges stay whether the objects come from the config or from the inventory.
  const sorted = objects.toSorted((left, right) => byText(left.key, right.key));
  connectOperators(batches, sorted, relations);
  connectWebhooks(batches, sorted, relations);
  return batches;
}

export function workloadsOf(batches: Batches, addon: string): ObjectKey[] {
  const keys = batches.byAddon.get(addon)?.flatMap((batch) => batch.keys) ?? [];
  return keys.filter((key) => CONTROLLERS.includes(parseKey(key).kind));
}

/** Whatever order they were given, an addon's custom resources cannot do without the operator that it brings. */
function afterOwnOperator(objects: readonly Placed[], { definerOf }: Relations): Placed[] {
  const lastOperator = new Map<string, number>();
  for (const { kind, addon, order } of objects) {
    if (CONTROLLERS.includes(kind)) lastOperator.set(addon, Math.max(order, lastOperator.get(addon) ?? order));
  }
  return objects.map((object) => {
    const { kind, addon, order } = object;
    return definerOf(kind) === addon ? { ...object, order: Math.max(order, lastOperator.get(addon) ?? order) } : object;
  });
}

function connectWithinAddon(
  batches: Batches,
  own: readonly Batch[],
  handlings: ReadonlyMap<ObjectKey, Handling>,
): void {
  const groupOf = (key: ObjectKey): string | undefined => handlings.get(key)?.startGroup;
  /** Those of earlier orders that their own group has not waited for. All others still must. */
  const passed: ObjectKey[] = [];
  own.forEach((batch, index) => {
    const previous = own[index - 1];
    if (!previous) return;
    const { addon, keys } = batch;
    const isNextOrder = previous.order !== batch.order && previous.order !== BEFORE_ALL;
    const earlier = isNextOrder ? own.filter(({ order }) => order === previous.order).flatMap((one) => one.keys) : [];
    const reason = `the earlier hooks and objects of ${addon}`;
    if (!isNextOrder) {
      const tier = `the ${TIERS[previous.tier]} of ${addon}`;
      batches.connect({ from: previous.keys, to: keys, until: 'written', reason: tier });
    }
    const passedBefore = [...passed];
    for (const [group, to] of groupBy(keys, groupOf)) {
      const mayPass = (key: ObjectKey): boolean =>
        group !== undefined && groupOf(key) === group && !handlings.get(key)?.hook?.isRun;
      const from = [...earlier, ...passedBefore].filter((key) => !mayPass(key));
      batches.connect({ from, to, until: 'ready', reason });
      batches.connect({ from: earlier.filter(mayPass), to, until: 'written', reason });
      passed.push(...earlier.filter(mayPass));
    }
  });
}

function connectProviders(batches: Batches, { links, platform }: Relations): void {
  const firstBatches = new Map(
    [...batches.byAddon].flatMap(([addon, own]) =>
      own
        .filter(({ order }) => order !== BEFORE_ALL)
        .slice(0, 1)
        .map((batch) => [addon, batch] as const),
    ),
  );
  for (const [addon, { keys: to }] of firstBatches) {
    const isOwn = addon === platform;
    const providers = isOwn ? [...firstBatches.keys()] : providersAmong(firstBatches, addon, links);
    // An addon of CRDs alone has no first batch, and is waited for all the same.
    for (const provider of unique([...providers, ...(links.get(addon)?.after ?? [])])) {
      const from = provider === addon ? [] : (batches.byAddon.get(provider) ?? []).flatMap(({ keys }) => keys);
      const reason = isOwn
        ? `${provider}, which the platform's own objects may need`
        : `${provider}, which ${addon} requires`;
      batches.connect({ from, to, until: 'ready', reason });
    }
  }
}

/** A custom resource follows its operator even where no requirement says so, and so is deleted while that still runs. */
function connectOperators(batches: Batches, objects: readonly Placed[], { definerOf }: Relations): void {
  const foreign = objects.filter(({ kind, addon }) => (definerOf(kind) ?? addon) !== addon);
  for (const [definer = '', resources] of groupBy(foreign, ({ kind }) => definerOf(kind))) {
    const to = resources.map(({ key }) => key);
    batches.connect({
      from: workloadsOf(batches, definer),
      to,
      until: 'written',
      reason: `the operator of ${definer}, which serves their kind`,
    });
  }
}

/** What a fail-closed webhook guards is written before it, if that holds it back behind no other addon's rollout. */
function connectWebhooks(batches: Batches, objects: readonly Placed[], { links, platform, guards }: Relations): void {
  const startsAtOnce = ({ addon, order, tier }: Placed): boolean =>
    order <= 0 &&
    tier !== 'lateResources' &&
    addon !== platform &&
    providersAmong(batches.byAddon, addon, links).length === 0;
  for (const { step, key, addon } of objects.filter(({ kind }) => WEBHOOKS.includes(kind))) {
    const configuration = isDeleteStep(step) ? step.live : step.write.body;
    const guarded = objects.filter(
      (other) => other.addon !== addon && guards.blocksWriting(configuration, other.step) && startsAtOnce(other),
    );
    // One edge for each addon, so that a cycle through one of them costs only that edge.
    for (const [other, theirs] of groupBy(guarded, (one) => one.addon)) {
      const reason = `the objects of ${other} that ${describeKey(key)} would refuse until its server runs`;
      batches.connect({ from: theirs.map((one) => one.key), to: [key], until: 'written', reason });
    }
  }
}
