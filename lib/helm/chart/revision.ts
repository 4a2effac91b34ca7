import { type FieldPath, sameJson } from '../../kubernetes/objects/object';
import { type Holder, KeptValues, possiblePasswords, withNewWording } from '../generated/kept-values';
import { isOnlyForInstall } from '../hooks/schedule';
import type { Stamp } from '../program/stamp';
import { blockIfNotMadeFor, sameAsInherited } from '../take-over/inherited';
import type { HelmContext } from './context';
import { hasChangedInput, inputChanges, revisionDigest } from './inputs';
import { identify, type Item, itemsOf } from './items';
import { refuseUnstable } from './notes';
import { releaseOf } from './options';
import { readRecord, type ReleaseRecord, revisionId, splitRevisionId } from './record';
import type { Renderer, Renders } from './renderer';
import { LiveSecrets } from './secrets';
import { inheritedStamp, type LastStamp, nextStamp, presentTime, unlike } from './stamps';
import { hiding, ownObjectsSought, unseenIn } from './unseen';

/** What a chart amounts to now. */
export interface Release {
  readonly items: readonly Item[];
  readonly renders: Renders;
  readonly secrets: LiveSecrets;
  readonly keptValues: KeptValues;
  readonly record: ReleaseRecord;
  /** This revision has been applied to its end, by us or by Helm, so its hooks have run. */
  readonly isApplied: boolean;
  /** Where an item differs from render to render, now or on a first install. */
  readonly everGenerated: (item: Item) => readonly FieldPath[];
  /** The fields of an item that keep their live values until the next revision, although they are not generated now. */
  readonly keptIn: (item: Item) => readonly FieldPath[];
}

type View = Pick<Release, 'items' | 'renders' | 'secrets' | 'keptValues'>;

/** Renders the chart, and tells whether that is an install, an upgrade or neither. */
export async function currentRelease(context: HelmContext, renderer: Renderer): Promise<Release> {
  const { options } = context;
  const inherited = await context.takeOverRelease(releaseOf(options), options.namespace, !options.takeOver);
  const asIfNew = await renderer.asIfNew();
  const base = itemsOf(context, asIfNew);
  const last = inherited ? undefined : await readRecord(context, base.items);
  const before = splitRevisionId(last?.id ?? '');
  let digest = revisionDigest(context, base.items, before.digest);
  const stored: LastStamp = inherited ? await inheritedStamp(context, renderer, inherited, asIfNew) : (last ?? {});
  const time = stored.time ?? last?.writtenAt ?? presentTime();
  if (last && asIfNew.knowsTime && last.time === undefined && digest !== before.digest) {
    // Release 0.1 made its digest with the time of day in it.
    const then = itemsOf(context, await renderer.asIfNew(time)).items;
    if (revisionDigest(context, then, before.digest) === before.digest) digest = before.digest;
  }
  const isStamped = asIfNew.knowsTime === true || asIfNew.knowsRevision === true;

  const firstItems = new Map(base.items.map((item) => [identify(context, item.object), item]));
  const atFirst = (item: Item): Item | undefined => firstItems.get(identify(context, item.object));

  const view = async (isUpgrade: boolean, stamp: Stamp, unseen: readonly string[] = []): Promise<View> => {
    const render = (): Promise<Renders> => renderer.asItIs(isUpgrade, stamp, hiding(context, unseen, base.items));
    const isOtherStamp = asIfNew.knowsTime === true || (isStamped && (stamp.number ?? 1) > 1);
    const isAsIfNew = !isUpgrade && !isOtherStamp && asIfNew.lookedUp.length === 0;
    const renders = isAsIfNew ? asIfNew : await render();
    const { items, unstable } = renders === asIfNew ? base : itemsOf(context, renders);
    refuseUnstable(context, unstable);
    const others = printedOnlyIfAbsent(context, base.items, items, renders);
    const seen = await withKeptValues(context, renderer, { renders, render, stamp, items, others });
    return { ...seen, items: seen.items.map((item) => withNewWording(context, item, atFirst(item))) };
  };
  const isUpgrade = stored.event === 'upgrade' || (last !== undefined && before.digest !== digest);
  const everGenerated = (item: Item): FieldPath[] => [...item.generated, ...(atFirst(item)?.generated ?? [])];
  const lastStamp = { number: stored.number, time };
  let unseen = (before.digest === digest ? last?.unseen : undefined) ?? [];
  let current = await view(isUpgrade, lastStamp, unseen);
  let keptByHelm: ReleaseRecord['kept'] | undefined;
  if (inherited) {
    const other = asIfNew.knowsTime
      ? await renderer.asItIs(isUpgrade, { ...lastStamp, time: unlike(time) })
      : undefined;
    const compare = ({ items }: View): typeof keptByHelm =>
      sameAsInherited(context, inherited, items, everGenerated, other?.outputs[0].objects);
    keptByHelm = compare(current);
    // Helm's record does not say what existed as it rendered.
    const sought = keptByHelm ? [] : ownObjectsSought(context, base.items, asIfNew);
    const blind = sought.length > 0 ? await view(isUpgrade, lastStamp, sought) : undefined;
    keptByHelm ??= blind && compare(blind);
    if (blind && keptByHelm) [current, unseen] = [blind, sought];
  }

  const { secrets, items } = current;
  const written = items.filter((item) => !(isUpgrade && isOnlyForInstall(item)));
  const hasNewValues = written.some((item) => secrets.isChanged(item) || hasChangedInput(context, item));
  const changes = Math.max(before.changes, secrets.changes, inputChanges(context, items)) + (hasNewValues ? 1 : 0);
  const id = revisionId(digest, changes);
  const kept = last?.id === id ? last.kept : keptByHelm;
  if (inherited && !kept) {
    const rendered = { items, firstItems: base.items, generatedIn: everGenerated, secrets };
    await blockIfNotMadeFor(context, inherited, { ...rendered, userValues: () => renderer.userValues() });
  }

  if (kept && !hasNewValues) {
    // A checksum of a generated value differs from the one that the install drew, and must not restart pods by itself.
    const keptIn = (item: Item): FieldPath[] =>
      [...everGenerated(item), ...(kept[identify(context, item.object)] ?? [])].filter(
        (path) => !item.generated.some((other) => sameJson(other, path)),
      );
    return {
      ...current,
      record: {
        number: stored.number,
        newest: stored.newest,
        time: stored.time,
        id,
        event: isUpgrade ? 'upgrade' : 'install',
        kept,
        unseen,
      },
      isApplied: true,
      everGenerated,
      keptIn,
    };
  }
  const event = (last ?? inherited) ? 'upgrade' : 'install';
  const views = new Map<number | undefined, View>();
  const viewAt = async (stamp: Stamp): Promise<View> => {
    const isSame = event === 'upgrade' ? isUpgrade && !isStamped : (stamp.time ?? time) === time && stamp.number === 1;
    if (isSame && unseen.length === 0) return current;
    // An upgrade gives the new time to every text, also to those that would be kept as generated.
    const seen =
      views.get(stamp.number) ?? (await view(event === 'upgrade', { ...stamp, isExact: event === 'upgrade' }));
    views.set(stamp.number, seen);
    return seen;
  };
  const stamp = await nextStamp(context, id, last ?? (inherited && stored), asIfNew, viewAt);
  const changed = await viewAt(stamp);
  return {
    ...changed,
    record: { ...stamp, id, event, kept: {}, unseen: unseenIn(context, base.items, changed.renders) },
    isApplied: false,
    everGenerated,
    keptIn: () => [],
  };
}

interface Rendered {
  readonly renders: Renders;
  /** Makes more of the same. */
  readonly render: () => Promise<Renders>;
  readonly stamp: Stamp;
  readonly items: readonly Item[];
  /** Those that these renders do not have. */
  readonly others: readonly Item[];
}

async function withKeptValues(context: HelmContext, renderer: Renderer, rendered: Rendered): Promise<View> {
  const { others, render, stamp } = rendered;
  let { renders } = rendered;
  const all = [...rendered.items, ...others];
  const secrets = await LiveSecrets.of(context, all);
  const passwords = async (): Promise<string[]> => possiblePasswords(await renderer.userValues(), all);
  const keptValues = new KeptValues(context, secrets, passwords, renders.knowsTime ? stamp : {});
  const holdersOf = (items: readonly Item[]): Promise<Holder[]> =>
    Promise.all(items.map((item) => keptValues.holderOf(item)));
  let holders = await holdersOf(all);
  if (!keptValues.allFit(holders)) {
    const more = await Promise.all([render(), render()]);
    renders = { ...renders, outputs: [...renders.outputs, ...more.map(({ outputs }) => outputs[0])] };
    holders = await holdersOf([...itemsOf(context, renders).items, ...others]);
  }
  // Which of the other hooks are due is not known yet.
  const lasting = holders.filter(
    ({ item, live, isHidden }) => item.hooks.length === 0 || live !== undefined || isHidden,
  );
  const { items } = await keptValues.keep(lasting);
  return {
    items: holders.map((holder) => items[lasting.indexOf(holder)] ?? holder.item),
    renders,
    secrets,
    keptValues,
  };
}

/** A chart may print an object only if `lookup` does not find it. That must not prune the object, with all its values. */
function printedOnlyIfAbsent(
  context: HelmContext,
  asIfNew: readonly Item[],
  items: readonly Item[],
  { lookedUp }: Renders,
): Item[] {
  const printed = new Set(items.map(({ object }) => identify(context, object)));
  const found = new Set(lookedUp.map((object) => identify(context, object)));
  return asIfNew.filter(
    ({ object }) => found.has(identify(context, object)) && !printed.has(identify(context, object)),
  );
}
