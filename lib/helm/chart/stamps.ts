// The number and the time that a chart sees. Both are chosen once for each revision, and stored in its record.

import type { InheritedRelease } from '../../constructs/contract';
import { asText } from '../../kubernetes/views/tolerant';
import { formatTime } from '../../support/text';
import type { StoredRelease } from '../records/read';
import type { HelmContext } from './context';
import { releaseOf } from './options';
import { parseStamp, type ReleaseRecord, type RevisionStamp, unappliedRecord } from './record';
import type { Renderer, Renders } from './renderer';

/** Helm reads its clock just before it renders an install, and just after it renders an upgrade. */
const SECONDS_OFF = [0, -1, 1, -2, 2, -3];
const MOST_PRINTED_TIMES = 3;

/** One run may plan a revision several times, and must give it one time. */
const timesOfRevisions = new Map<string, string>();

export function presentTime(): string {
  return formatTime(new Date());
}

/** For a revision that is yet to be applied. */
export async function nextStamp(
  context: HelmContext,
  id: string,
  before: (RevisionStamp & Pick<ReleaseRecord, 'event'>) | undefined,
  { knowsTime }: Renders,
): Promise<RevisionStamp> {
  const number = before ? (await newestNumber(context, before)) + 1 : 1;
  if (!knowsTime) return { number };
  const key = [context.options.namespace, releaseOf(context.options), id, number].join('/');
  const written = await unappliedRecord(context);
  const isWritten = written?.id === id && (written.number ?? 1) === number;
  const time = (isWritten ? written.time : undefined) ?? timesOfRevisions.get(key) ?? presentTime();
  timesOfRevisions.set(key, time);
  return { number, time };
}

async function newestNumber(
  context: HelmContext,
  { number, newest, event }: RevisionStamp & Pick<ReleaseRecord, 'event'>,
): Promise<number> {
  // An upgrade has no number if release 0.1 made it, or if a rollback has gone back to one of Helm's revisions.
  const isUnnumbered = number === undefined && event === 'upgrade';
  return isUnnumbered ? Math.max(2, (await helmsRecord(context))?.revision ?? 0) : (newest ?? number ?? 1);
}

/** What Helm rendered its manifest with. */
export async function inheritedStamp(
  context: HelmContext,
  renderer: Renderer,
  { revision }: InheritedRelease,
  { knowsRevision, knowsTime }: Renders,
): Promise<RevisionStamp> {
  const stored = knowsRevision || knowsTime ? await helmsRecord(context) : undefined;
  if (!stored) return { number: revision };
  // Neither a rollback nor an eject renders anew.
  const ejected = parseStamp(stored.body.brownfield);
  const rolledBackTo = /^Rollback to (\d+)$/.exec(asText(stored.body.info?.description) ?? '')?.[1];
  const number = Number(ejected.number ?? rolledBackTo) || revision;
  const stamp = { number, newest: number === revision ? undefined : revision };
  if (!knowsTime) return stamp;

  const helms = new Set(wordsIn(stored.manifest + stored.hooks));
  let best = { time: presentTime(), misses: Infinity };
  for (const time of new Set([...(ejected.time ? [ejected.time] : []), ...likelyTimes(stored)])) {
    const { texts = [] } = await renderer.asItIs(number > 1, { number, time });
    const [first = [], second = []] = texts.map(wordsIn);
    const steady = new Set(second);
    const misses = new Set(first.filter((word) => steady.has(word) && !helms.has(word))).size;
    if (misses < best.misses) best = { time, misses };
    if (misses === 0) break;
  }
  return { ...stamp, time: best.time };
}

function helmsRecord({ releases, options }: HelmContext): Promise<StoredRelease | undefined> {
  return releases.recorded({ name: releaseOf(options), namespace: options.namespace });
}

function likelyTimes({ body, manifest }: StoredRelease): string[] {
  const deployed = asText(body.info?.last_deployed) ?? '';
  // Helm printed local times, and we print UTC.
  const asUtc = deployed.replace(/[+-]\d\d:\d\d$/, 'Z');
  const near = [deployed, asUtc].flatMap((text) => SECONDS_OFF.map((seconds) => Date.parse(text) + seconds * 1000));
  const printed = [...new Set(manifest.match(/\b[12]\d{9}\b/g))].slice(0, MOST_PRINTED_TIMES);
  return [...near, ...printed.map((seconds) => Number(seconds) * 1000)]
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
