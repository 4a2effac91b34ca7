// The number and the time that a chart sees. Both are chosen once for each revision, and stored in its record.

import type { InheritedRelease } from '../../constructs/contract';
import { normalize } from '../../kubernetes/objects/normalize';
import { textAt } from '../../kubernetes/objects/object';
import { asText } from '../../kubernetes/views/tolerant';
import { mismatches } from '../../plan/diff/compare';
import { formatTime } from '../../support/text';
import { isRun, outcomeOf } from '../hooks/schedule';
import type { StoredRelease } from '../records/read';
import { newestNumber, parseStamp, type RevisionStamp } from '../records/stamp';
import type { HelmContext } from './context';
import { identify, type Item, liveOf } from './items';
import { releaseOf } from './options';
import { type ReleaseRecord, unappliedRecord } from './record';
import type { Renderer, Renders } from './renderer';

/** Helm reads its clock just before it renders an install, and just after it renders an upgrade. */
const SECONDS_OFF = [0, -1, 1, -2, 2, -3];
const MOST_PRINTED_TIMES = 3;

/** One run may plan a revision several times, and must give it one time. */
const timesOfRevisions = new Map<string, string>();

export function presentTime(): string {
  return formatTime(new Date());
}

/** Of the release's last revision, with how that came about. */
export type LastStamp = RevisionStamp & Partial<Pick<ReleaseRecord, 'event'>>;

/**
 * For a revision that is yet to be applied.
 * @param viewAt The chart's objects, rendered with a stamp.
 */
export async function nextStamp(
  context: HelmContext,
  id: string,
  last: LastStamp | undefined,
  { knowsRevision, knowsTime }: Renders,
  viewAt: (stamp: RevisionStamp) => Promise<{ readonly items: readonly Item[] }>,
): Promise<RevisionStamp> {
  const least = last ? (await highestNumber(context, last)) + 1 : 1;
  if (!knowsRevision && !knowsTime) return { number: least };

  // An output may have been applied since the snapshot was taken, and a reviewed plan must stay what it was.
  const written = await unappliedRecord(context);
  const writtenNumber = written?.number ?? 1;
  const isWritten = written?.id === id && writtenNumber >= least;
  const writtenTime = isWritten || written?.id === '' ? written.time : undefined;
  const key = [context.options.namespace, releaseOf(context.options), id, least].join('/');
  const time = knowsTime ? (writtenTime ?? timeOfRevision(key)) : undefined;
  if (!knowsRevision) return { number: least, time };
  if (isWritten) return { number: writtenNumber, time };

  let number = Math.max(least, written?.id ? writtenNumber + 1 : 1);
  // A failed apply writes no record, but its Jobs stay, and cannot be changed. Helm would count it as a revision.
  for (let spent = spentRuns(context, (await viewAt({ number, time })).items); spent.length > 0; number++) {
    const { items: next } = await viewAt({ number: number + 1, time });
    const names = new Set(next.map(({ object }) => identify(context, object)));
    if (spent.every((name) => names.has(name))) break;
    spent = spentRuns(context, next);
  }
  return { number, time };
}

function timeOfRevision(key: string): string {
  const time = timesOfRevisions.get(key) ?? presentTime();
  timesOfRevisions.set(key, time);
  return time;
}

/** The Jobs and Pods, hooks aside, that exist and have failed or do something else. */
function spentRuns(context: HelmContext, items: readonly Item[]): string[] {
  return items.flatMap(({ object, hooks }) => {
    const live = hooks.length === 0 && isRun(object) ? liveOf(context, object) : undefined;
    const isSpent =
      live &&
      (outcomeOf(live) === 'failed' || mismatches(normalize(object), live).some(({ path }) => path[0] === 'spec'));
    return isSpent ? identify(context, object) : [];
  });
}

async function highestNumber(context: HelmContext, last: LastStamp): Promise<number> {
  // An upgrade has no number if release 0.1 made it, or if a rollback has gone back to one of Helm's revisions.
  const isUnnumbered = last.number === undefined && last.event === 'upgrade';
  return Math.max(newestNumber(last), ...(isUnnumbered ? [2, (await helmsRecord(context))?.revision ?? 0] : []));
}

/** What Helm rendered its manifest with. */
export async function inheritedStamp(
  context: HelmContext,
  renderer: Renderer,
  { revision }: InheritedRelease,
  { knowsTime }: Renders,
): Promise<LastStamp> {
  const stored = await helmsRecord(context);
  const stamp = recordedStamp(revision, stored);
  if (!stored || !knowsTime) return stamp;

  const helms = new Set(wordsIn(stored.manifest + stored.hooks));
  let best = { time: presentTime(), misses: Infinity };
  for (const time of new Set(likelyTimes(stored))) {
    const { texts = [] } = await renderer.asItIs(stamp.event === 'upgrade', { number: stamp.number, time });
    const [first = [], second = []] = texts.map(wordsIn);
    const steady = new Set(second);
    const misses = new Set(first.filter((word) => steady.has(word) && !helms.has(word))).size;
    if (misses < best.misses) best = { time, misses };
    if (misses === 0) break;
  }
  return { ...stamp, time: best.time };
}

/** All of that but the time, which Helm does not record exactly. */
export function recordedStamp(revision: number, stored: StoredRelease | undefined): LastStamp {
  // Neither a rollback nor an eject renders anew.
  const ejected = parseStamp(stored?.body.brownfield);
  const description = asText(stored?.body.info?.description) ?? '';
  const number = Number(ejected.number ?? /^Rollback to (\d+)$/.exec(description)?.[1]) || revision;
  const ejectedEvent = textAt(stored?.body.brownfield, 'event');
  const isUpgrade = ejectedEvent ? ejectedEvent === 'upgrade' : number > 1 && description !== 'Install complete';
  return {
    number,
    newest: number === revision ? undefined : revision,
    event: isUpgrade ? 'upgrade' : 'install',
  };
}

function helmsRecord({ releases, options }: HelmContext): Promise<StoredRelease | undefined> {
  return releases.recorded({ name: releaseOf(options), namespace: options.namespace });
}

/** When Helm may have rendered its manifest, the likeliest first. */
export function likelyTimes({ body, manifest }: StoredRelease): string[] {
  const ejected = Date.parse(parseStamp(body.brownfield).time ?? '');
  const deployed = asText(body.info?.last_deployed) ?? '';
  // Helm printed local times, and we print UTC.
  const asUtc = deployed.replace(/[+-]\d\d:\d\d$/, 'Z');
  const near = [deployed, asUtc].flatMap((text) => SECONDS_OFF.map((seconds) => Date.parse(text) + seconds * 1000));
  const printed = [...new Set(manifest.match(/\b[12]\d{9}\b/g))].slice(0, MOST_PRINTED_TIMES);
  return [ejected, ...near, ...printed.map((seconds) => Number(seconds) * 1000)]
    .filter((time) => !Number.isNaN(time))
    .map((time) => formatTime(new Date(time)));
}

/** Those that may be a time, or be made from one. */
function wordsIn(text: string): string[] {
  return text.match(/[\dA-Za-z]+/g)?.filter((word) => /\d/.test(word)) ?? [];
}

/** A time that differs from this one in each of its parts. */
export function unlike(time: string): string {
  return formatTime(new Date(Date.parse(time) + ((405 * 24 + 13) * 3600 + 61) * 1000));
}
