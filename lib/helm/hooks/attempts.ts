// A Job or a Pod cannot be changed, so each run of a hook is another object. `apply` gives it the hook's name, as Helm
// does, and replaces the last. Other tools cannot replace in order, so there each run has a suffix.

import type { LookedUp } from '../../constructs/contract';
import { digestOf } from '../../kubernetes/objects/digest';
import { describeObject, parseKey } from '../../kubernetes/objects/identity';
import { type KubeObject, textAt, withValueAt } from '../../kubernetes/objects/object';
import { HOOK_RUN_ANNOTATION } from '../../model/marks';
import type { HelmContext } from '../chart/context';
import { identify, type Item, liveOf, namespaceOf } from '../chart/items';
import { releaseOf } from '../chart/options';
import type { Release } from '../chart/revision';
import { releaseRecordKey } from '../records/own-objects';
import { TRANSIENT_ANNOTATION } from './marks';
import { isLeftBy } from './namesakes';
import {
  hasUsableName,
  isOnlyForInstall,
  isRun,
  outcomeOf,
  renamed,
  type Scheduled,
  type ScheduledHook,
} from './schedule';

/** A hook, under the name that it has or will have. */
export interface Attempt extends Scheduled<Item> {
  /** Undefined if it is yet to be created. */
  readonly live?: KubeObject;
  /** An earlier attempt has failed. */
  readonly isRetry?: boolean;
  /** The UID of the earlier run that has its name. */
  readonly replaces?: string;
  /** It has been run, and stays as it is whatever the chart now says. */
  readonly isFrozen?: boolean;
  /** A later hook of this revision has its name, and Helm would have deleted it for that. */
  readonly isSuperseded?: boolean;
}

/** Hooks that failed before keep their suffixes until they are pruned, so each attempt has its own. */
const MOST_ATTEMPTS = 200;
const MARK_LENGTH = 12;
const MARK = ['metadata', 'annotations', HOOK_RUN_ANNOTATION];
/** For what an earlier revision has run. Nothing waits for it any more. */
const BEFORE_THE_CHART = -1;

/** The scheduled hooks, and the runs of earlier revisions that stay. */
export async function attemptsOf(
  context: HelmContext,
  hooks: readonly ScheduledHook<Item>[],
  { items, isApplied, record: { event } }: Release,
): Promise<Attempt[]> {
  const idOf = ({ object }: Item): string => identify(context, object);
  const ordinary = new Set(items.filter((item) => item.hooks.length === 0).map(idOf));
  const mayHaveName = (item: Item): boolean =>
    !item.isUnnamed && hasUsableName(item.object) && !ordinary.has(idOf(item));
  const lastRuns = new Map(hooks.filter(({ item }) => isRun(item.object)).map((hook) => [idOf(hook.item), hook]));

  const attempts = await Promise.all(
    hooks.map(async (hook): Promise<Attempt> => {
      const { item, order } = hook;
      if (!isRun(item.object)) {
        const live = liveOf(context, item.object);
        // Left out of an output, it would be pruned.
        const isFrozen = context.isApplied && event === 'upgrade' && live !== undefined && isOnlyForInstall(item);
        return { item, order, live, isFrozen };
      }
      if (!mayHaveName(item)) return withSuffix(context, hook);
      if (lastRuns.get(idOf(item)) !== hook) return { ...withSuffix(context, hook), isSuperseded: true };
      return attemptOf(context, hook, isApplied);
    }),
  );

  // Pods may look for a Job each time they start, so it stays until it is replaced.
  const taken = new Set(attempts.filter(({ live }) => live ?? !isApplied).map(({ item }) => idOf(item)));
  const runs = new Map(
    items.filter((item) => isRun(item.object) && mayHaveName(item)).map((item) => [idOf(item), item]),
  );
  const earlier = [...runs].flatMap(([id, item]): Attempt[] => {
    const live = liveOf(context, item.object);
    if (taken.has(id) || !live || !isLastingRun(live)) return [];
    if (attempts.some((one) => one.isRetry === true && idOf(one.item) === id)) return [];
    const due = lastRuns.get(id);
    const hasStarted = isApplied && due !== undefined;
    return [{ item: { ...item, hasStarted }, order: due?.order ?? BEFORE_THE_CHART, live, isFrozen: true }];
  });
  return [...attempts, ...earlier];
}

/** Whether a hook has succeeded under its own name, and is not to be cleaned up. */
export function isLastingRun(live: KubeObject): boolean {
  const { annotations = {} } = live.metadata;
  return outcomeOf(live) === 'succeeded' && !(TRANSIENT_ANNOTATION in annotations);
}

async function attemptOf(context: HelmContext, hook: ScheduledHook<Item>, isApplied: boolean): Promise<Attempt> {
  const { item, order } = hook;
  const suffixed = withSuffix(context, hook);
  if (suffixed.live) return suffixed;

  const mark = markOf(context, hook);
  const named = liveOf(context, item.object);
  const live = textAt(named, ...MARK) === mark ? named : undefined;
  const marked = { ...item, object: withValueAt(item.object, MARK, mark) };
  if (live && outcomeOf(live) !== 'failed') return { item: marked, order, live, isFrozen: true };

  const isRetry = live !== undefined || suffixed.isRetry === true;
  if (!context.isApplied || (isApplied && !isRetry)) return { ...suffixed, isRetry };
  const { object, isOwn = false } = (await namesakeOf(context, item.object)) ?? {};
  if (!object || isOwn || (await isLeftByRelease(context, object)))
    return { item: marked, order, isRetry, replaces: textAt(object, 'metadata', 'uid') };
  context.warn(
    'hooks-differ',
    `${describeObject(object)} exists, and nothing shows that it is a hook of ${context.name}. So that hook runs under its name plus a suffix.`,
    "If the chart's pods wait for the hook by its name, first delete that object, or have its owner rename it.",
  );
  return { ...suffixed, isRetry };
}

/** The last attempt with a suffix, or the next if that has failed. */
function withSuffix(context: HelmContext, { item, order, seed }: ScheduledHook<Item>): Attempt {
  const attempt = (count: number): KubeObject => renamed(item.object, count === 0 ? seed : [...seed, count]);
  const counts = Array.from({ length: MOST_ATTEMPTS }, (_, count) => count);
  const last = counts.findLast((count) => liveOf(context, attempt(count)));
  const isRetry = last !== undefined && outcomeOf(liveOf(context, attempt(last))) === 'failed';
  const object = attempt((last ?? 0) + (isRetry ? 1 : 0));
  return { item: { ...item, object }, order, live: liveOf(context, object), isRetry };
}

/** The record's version is in it, because the same upgrade may come again after a rollback, and must then run again. */
function markOf({ cluster, options }: HelmContext, { seed }: ScheduledHook<Item>): string {
  const { name, namespace } = parseKey(releaseRecordKey({ name: releaseOf(options), namespace: options.namespace }));
  const version = textAt(cluster.ours('ConfigMap', name, namespace), 'metadata', 'resourceVersion') ?? '';
  return digestOf([seed.slice(0, 2), version], MARK_LENGTH);
}

async function namesakeOf(context: HelmContext, hook: KubeObject): Promise<LookedUp | undefined> {
  const { apiVersion, kind, metadata } = hook;
  return (await context.lookUp({ apiVersion, kind, namespace: namespaceOf(context, hook), name: metadata.name }))[0];
}

function isLeftByRelease({ options, releases }: HelmContext, live: KubeObject): Promise<boolean> {
  const release = { name: releaseOf(options), namespace: options.namespace };
  return isLeftBy({ ...release, recorded: () => releases.recorded(release) }, live);
}
