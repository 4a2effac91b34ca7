import { digestOf } from '../../kubernetes/objects/digest';
import { kindOf } from '../../kubernetes/objects/identity';
import { runsToCompletion, stageOf } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { ObjectView } from '../../kubernetes/views/common';
import { items } from '../../kubernetes/views/tolerant';
import type { ChartObject, HelmEvent } from '../chart/output';

/** One state of a release, as a Helm revision is. */
export interface Revision {
  /** A digest of what the chart rendered. */
  readonly id: string;
  /** How the release came to it. */
  readonly event: HelmEvent;
}

export interface Scheduled<Item extends ChartObject> {
  readonly item: Item;
  /** Negative before the chart's ordinary objects, positive after them. */
  readonly order: number;
}

export interface ScheduledHook<Item extends ChartObject> extends Scheduled<Item> {
  /** What tells this run from every other. Stored names are made of it, so it must not change. */
  readonly seed: readonly unknown[];
}

const LONGEST_JOB_NAME = 63;
const SUFFIX_LENGTH = 8;

/** Whether the hook does its work by running, rather than by existing. */
export function isRun(object: KubeObject): boolean {
  return runsToCompletion(kindOf(object));
}

/** Helm never touches it again. Namespaces and CRDs have rules of their own. */
export function isOnlyForInstall({ object, hooks }: ChartObject): boolean {
  return (
    hooks.length > 0 && hooks.every((event) => event.endsWith('-install')) && stageOf(kindOf(object)) !== 'retained'
  );
}

export interface HookSchedule<Item extends ChartObject> {
  readonly hooks: readonly ScheduledHook<Item>[];
  /** The lowest and the highest order of the chart's objects. */
  readonly first: number;
  readonly last: number;
}

/**
 * Puts the hooks of a revision in Helm's order. The inventory stores the orders, so they do not depend on which hooks exist.
 * @param liveOf Helm leaves an install hook's Secret in place when it upgrades, and so must we.
 */
export function scheduleHooks<Item extends ChartObject>(
  hooks: readonly Item[],
  { id, event }: Revision,
  liveOf: (object: KubeObject) => KubeObject | undefined,
): HookSchedule<Item> {
  const duePhases = ({ hooks: events }: Item): string[] =>
    ['pre', 'post'].filter((phase) => events.includes(`${phase}-${event}`));
  const phasesOf = (hook: Item): string[] => {
    const due = duePhases(hook);
    if (isRun(hook.object)) return due;
    if (due.length > 0) return due.slice(0, 1);
    return hook.hooks.some((one) => one.startsWith('pre-')) ? ['pre'] : ['post'];
  };
  const turnsIn = (phase: string): Scheduled<Item>[] => inTurns(hooks.filter((hook) => phasesOf(hook).includes(phase)));
  const schedule = (phase: string, turns: readonly Scheduled<Item>[], offset: number): ScheduledHook<Item>[] => {
    const present = turns.filter(({ item }) => duePhases(item).length > 0 || liveOf(item.object));
    const runsLast = present
      .map(({ item }) => item)
      .sort((left, right) => left.weight - right.weight || Number(isRun(left.object)) - Number(isRun(right.object)));
    return present.map(({ item, order }) => ({
      item,
      order: order + offset,
      seed: [{ id, event }, phase, runsLast.indexOf(item)],
    }));
  };

  const [before, after] = [turnsIn('pre'), turnsIn('post')];
  const first = 0 - (before.at(-1)?.order ?? 0);
  return {
    hooks: [...schedule('pre', before, first - 1), ...schedule('post', after, 0)],
    first,
    last: after.at(-1)?.order ?? 0,
  };
}

/** Numbers hooks from 1, by weight, name and kind, which is how Helm prints them. Each Job has a turn of its own. */
export function inTurns<Item extends ChartObject>(hooks: readonly Item[]): Scheduled<Item>[] {
  const nameOf = ({ object }: Item): string => object.metadata.name;
  const sorted = hooks.toSorted(
    (left, right) =>
      left.weight - right.weight || Number(nameOf(left) > nameOf(right)) - Number(nameOf(left) < nameOf(right)),
  );
  let order = 0;
  return sorted.map((item, index) => {
    const previous = sorted[index - 1];
    if (!previous || isRun(previous.object) || isRun(item.object)) order++;
    return { item, order };
  });
}

/** The `Turn` of the hook with this order. It counts the Jobs of all hooks, also of those that are no longer declared. */
export function turnNumberOf(order: number, hooks: readonly Scheduled<ChartObject>[]): number {
  const runs = hooks.filter(({ item }) => isRun(item.object)).map((hook) => hook.order);
  if (order < 0) return -Math.max(1, runs.filter((other) => other >= order && other < 0).length);
  const after = runs.filter((other) => other > 0);
  return Math.max(1, Math.min(after.length, after.filter((other) => other < order).length + 1));
}

/** Of a Job or a Pod; undefined while it runs. */
export function outcomeOf(live: ObjectView | undefined): 'succeeded' | 'failed' | undefined {
  const trueConditions = items(live?.status?.conditions).filter(({ status }) => status === 'True');
  const states = [live?.status?.phase, ...trueConditions.map(({ type }) => type)];
  if (states.includes('Failed')) return 'failed';
  return states.includes('Complete') || states.includes('Succeeded') ? 'succeeded' : undefined;
}

export function renamed(object: KubeObject, seed: unknown): KubeObject {
  const stem = object.metadata.name.slice(0, LONGEST_JOB_NAME - SUFFIX_LENGTH - 1).replace(/[-.]+$/, '');
  return { ...object, metadata: { ...object.metadata, name: `${stem}-${digestOf(seed, SUFFIX_LENGTH)}` } };
}

/** The server refuses a longer one. */
export function hasUsableName({ kind, metadata }: KubeObject): boolean {
  return kind !== 'Job' || metadata.name.length <= LONGEST_JOB_NAME;
}
