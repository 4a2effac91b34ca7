import { isKeptByHelm, keepMarksOn } from '../../cluster/owners/keep-marks';
import type { AddOptions } from '../../constructs/contract';
import { kindOf } from '../../kubernetes/objects/identity';
import { at, type KubeObject } from '../../kubernetes/objects/object';
import type { Turn } from '../../model/declaration';
import { unique } from '../../support/collections';
import { checksumPaths, withSteadyChecksums } from '../generated/checksums';
import { noteGenerated, noteTroubles } from '../generated/notes';
import { isSecret, withLiveValues } from '../generated/paths';
import { blockUndeliveredValues } from '../generated/undelivered-values';
import { generatedFields } from '../generated/wording';
import { attemptsOf } from '../hooks/attempts';
import { type DueHook, dueHooks } from '../hooks/cleanup';
import { declareDeleteHooks } from '../hooks/declare-delete-hooks';
import { declareRollbackHooks } from '../hooks/declare-rollback-hooks';
import { isDataHookKind, TRANSIENT_ANNOTATION } from '../hooks/marks';
import { isRun, scheduleHooks, turnNumberOf } from '../hooks/schedule';
import { refuseLostValues } from '../values/lost-values';
import type { HelmContext } from './context';
import { withInputChanges } from './inputs';
import { identify, type Item, liveOf } from './items';
import { ordinaryHandlingIn } from './jobs';
import { CHANGES_ANNOTATION } from './marks';
import { noteHooks, refusePlaceholders } from './notes';
import { withoutNullsThatAreGone } from './null-keys';
import { releaseOf } from './options';
import { hasRecord, recordConfigMap, splitRevisionId } from './record';
import type { Renderer } from './renderer';
import { currentRelease, type Release } from './revision';

/** Declares a chart's objects, its hooks, and the record of its revision. */
export async function declareRelease(context: HelmContext, renderer: Renderer): Promise<void> {
  const release = await currentRelease(context, renderer);
  await refuseLostValues(context, release);
  const { items, record, renders, secrets, keptValues } = release;
  if (renders.outputs[0].objects.length === 0)
    context.warn('empty-source', `The chart of ${context.name} renders no objects.`, 'Check its templates and values.');

  const { hooks, first, last } = scheduleHooks(
    items.filter((item) => item.hooks.length > 0),
    record,
    (object) => liveOf(context, object),
  );
  const due = dueHooks(context, await attemptsOf(context, hooks, release), release.isApplied);
  const handlingOf = ordinaryHandlingIn(context, release);
  const ordinary = items.flatMap((item) => {
    const handling = item.hooks.length === 0 ? handlingOf(item) : undefined;
    return handling ? { item, order: 0, handling } : [];
  });
  // Charts repeat an ordinary object as a hook, so that it is there for the hooks' Jobs.
  const lasting = hooks.filter(({ item }) => !isRun(item.object));
  const hookOrders = new Map(lasting.toReversed().map(({ item, order }) => [identify(context, item.object), order]));
  const scheduled = new Map<string, DueHook>();
  const duplicates: DueHook[] = [];
  for (const one of [...due, ...ordinary]) {
    const key = identify(context, one.item.object);
    const duplicate = scheduled.get(key);
    if (duplicate?.item.hooks.length === 0) duplicates.push(duplicate);
    scheduled.set(key, { ...one, order: Math.min(one.order, hookOrders.get(key) ?? one.order) });
  }
  const all = [...duplicates, ...scheduled.values()];
  // Again, now that the hooks are known: a Job that has run may hold the only copy of a password.
  const holders = await Promise.all(all.map(({ item }) => keptValues.holderOf(item)));
  const { items: declared, troubles } = await keptValues.keep(holders);
  // Helm waits only for hooks, unless it is told to. Pods may need what a post hook does.
  const isEager = context.isApplied && !context.options.wait && due.length > 0;
  const startGroup = isEager ? `${context.options.namespace}/${releaseOf(context.options)}` : undefined;
  const turnAt = (order: number): Turn | undefined =>
    order === 0 || context.isApplied
      ? undefined
      : { number: turnNumberOf(order, hooks), awaitsChart: context.options.wait };
  all.forEach(({ item, order, handling }, index) => {
    const own = { ...handling, startGroup, turn: turnAt(order) };
    declare(context, { item: declared[index] ?? item, order, handling: own }, release);
  });
  context.namespace(context.options.namespace);
  // Last, so that an installation that failed halfway is still an installation when it is tried again.
  // Once its post hooks have run, it has not failed halfway, whatever becomes of its pods.
  const hasPostHooks = due.some(({ order }) => order > 0);
  const preUpgradeRuns = items.filter((item) => item.hooks.includes('pre-upgrade') && isRun(item.object)).length;
  const lastTurn = turnAt(last + 1);
  context.add([recordConfigMap(context, record)], {
    order: last + 1,
    turn: lastTurn && { ...lastTurn, awaitsChart: lastTurn.awaitsChart && hasPostHooks, preUpgradeRuns },
    startGroup: hasPostHooks ? startGroup : undefined,
  });

  await declareDeleteHooks(context, release, holders, first - 1);
  await declareRollbackHooks(context, release, holders);

  context.releases.offered = {
    objects: renders.outputs[0].objects.filter((item) => item.hooks.length === 0 && !item.isBundledCrd),
    record: () => renderer.helmRecord(),
  };
  if (!release.isApplied) context.releases.notes.push(() => renderer.notes(record.event === 'upgrade', record));
  context.releases.laterObjects.push(async () =>
    [renders, await renderer.asItIs(true)]
      .flatMap(({ outputs: [output] }) => [...output.objects, ...output.deleteHooks, ...output.rollbackHooks])
      .map(({ object }) => ({ object, namespace: context.options.namespace })),
  );

  const exists = (item: Item): boolean => secrets.exists(item) || liveOf(context, item.object) !== undefined;
  if (renders.sawPlaceholders)
    refusePlaceholders(
      context,
      declared.filter((item) => !hasLiveValues(item, release)),
    );
  noteHooks(
    context,
    due.filter(({ handling }) => !handling.writeOnce).map(({ item }) => item.object),
    record.event,
    renders.outputs[0],
  );
  noteGenerated(context, declared, exists, (item) => secrets.isHidden(item));
  noteTroubles(context, troubles);
  const hidden = declared.filter((item) => secrets.isHidden(item));
  await blockUndeliveredValues(context, hidden, renderer);
}

function declare(context: HelmContext, { item, order, handling }: DueHook, release: Release): void {
  const { object, place } = item;
  const live = isSecret(object) ? release.secrets.visible(item) : liveOf(context, object);
  const final = withoutNullsThatAreGone(
    toDeclare(context, item, release),
    item.verbatim,
    isRun(object) ? undefined : live,
  );
  const options: AddOptions = {
    ...handling,
    namespace: context.options.namespace,
    order,
    merge: kindOf(object) === 'Namespace',
    retain: isRetained(context, item, release),
    generated: generatedFields(item, final),
    ...(item.isBundledCrd && { isBundledCrd: true }),
  };
  const declared = [{ object: final, place }];
  if (!isSecret(object)) {
    const generatedValues = release.everGenerated(item).flatMap((path) => scalarsIn(at(object, ...path)));
    context.add(declared, generatedValues.length > 0 ? { ...options, generatedValues } : options);
    return;
  }

  // Without the live values, writing any key would overwrite or drop the generated ones.
  const isUnseen = release.secrets.isHidden(item) || context.cluster.assumed;
  const writeOnce = handling.writeOnce === true || (item.generated.length > 0 && isUnseen);
  const paths = release.everGenerated(item);
  const generatedKeys = unique(
    paths.flatMap(([field, key]) => (field === 'data' && key !== undefined ? String(key) : [])),
  );
  context.add(declared, { ...options, writeOnce, isGenerated: paths.length > 0, generatedKeys });
}

function scalarsIn(value: unknown): string[] {
  if (value === undefined || value === null) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(scalarsIn) : [JSON.stringify(value)];
}

function isRetained(context: HelmContext, item: Item, { isApplied, everGenerated }: Release): boolean {
  const { object, hooks } = item;
  const isLastingHook =
    hooks.length > 0 && isDataHookKind(kindOf(object)) && !object.metadata.annotations?.[TRANSIENT_ANNOTATION];
  // Once it is live, the chart's mark may look like those that YAML gives a generated Secret.
  const hasHiddenMark =
    !context.isApplied && isSecret(object) && everGenerated(item).length > 0 && keepMarksOn(object).length > 0;
  if (!isKeptByHelm(object) && !isLastingHook && !hasHiddenMark) return false;
  // What is retained stays so, and upgrading brownfield alone is no change. The plan then goes by the live object.
  return !(isApplied && hasRecord(context) && liveOf(context, object));
}

function toDeclare(context: HelmContext, item: Item, release: Release): KubeObject {
  const { changes } = splitRevisionId(release.record.id);
  if (isSecret(item.object)) return release.secrets.toDeclare(item, changes);
  const counted = withInputChanges(context, item, withKeptValues(context, item, release), changes);
  const checksums = checksumPaths(item);
  if (checksums.length === 0) return counted;
  // Without a cluster, every render draws new passwords, and the chart's own checksums follow them.
  if (liveOf(context, item.object) ? release.isApplied : context.cluster.assumed) return counted;
  const changesOf = (used: Item): string | undefined =>
    toDeclare(context, used, release).metadata.annotations?.[CHANGES_ANNOTATION];
  return withSteadyChecksums(context, counted, checksums, release.items, changesOf);
}

function withKeptValues(context: HelmContext, item: Item, { keptIn }: Release): KubeObject {
  const paths = keptIn(item);
  const live = paths.length > 0 ? liveOf(context, item.object) : undefined;
  return live ? withLiveValues(item.object, live, paths) : item.object;
}

/** Whether nothing that differs from render to render is written. A placeholder can only be in such a field. */
function hasLiveValues(item: Item, { secrets }: Release): boolean {
  return item.generated.length === 0 || secrets.isHidden(item) || (item.isKept === true && !isSecret(item.object));
}
