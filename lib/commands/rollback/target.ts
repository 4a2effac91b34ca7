import type { ApiClient } from '../../cluster/client/api';
import type { StoredRevision } from '../../cluster/history/head';
import { openRevision } from '../../cluster/history/read';
import { defaultRollbackTarget, type InheritedRevision, type Revision } from '../../model/revision';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import type { PlatformHistory } from '../with-history';
import type { Timeline } from './earlier-desired';

/**
 * The number to go back to. It need not be stored: what a revision started from can be told from that revision.
 * @param asked Undefined for the default.
 * @param addons By default, these go back to before the last run that changed one of them.
 */
export function targetAmong(
  { platform, revisions }: PlatformHistory,
  asked: number | undefined,
  addons?: readonly string[],
): number {
  const changesOne = (revision: Revision): boolean =>
    revision.addons.some(({ name, change }) => addons?.includes(name) && !['unchanged', 'reuse'].includes(change));
  const last = revisions.findLastIndex(changesOne);
  const relevant = last < 0 ? revisions : revisions.slice(0, last + 1);
  if (asked === undefined) return defaultRollbackTarget(relevant) ?? beforeFailuresIn(revisions);
  const numbers = revisions.map(({ revision }) => revision);
  if (numbers.includes(asked) || numbers.includes(asked + 1) || inheritedTarget(asked, revisions, true)) return asked;
  const listed = revisions.flatMap(({ revision, inherited = [] }) => [
    ...inherited.map((_, index) => revision - inherited.length + index),
    revision,
  ]);
  throw new BrownfieldError(
    `Platform ${platform.name} has no revision ${asked}.`,
    `It has ${listOf(listed.map(String))}. "brownfield history" says what each did.`,
  );
}

/**
 * The revision of a Helm release that has this number. The last one's also stands for the whole platform as it was before
 * the take-over, which is what the default means, unless it goes on with a rollback of that addon alone.
 */
export function inheritedTarget(
  target: number,
  revisions: readonly Revision[],
  isAsked: boolean,
): InheritedRevision | undefined {
  const takeOver = revisions.find(({ revision }) => revision > target);
  const found = takeOver?.inherited?.at(target - takeOver.revision);
  const newest = revisions.at(-1);
  const isResumed = newest?.rolledBackTo === target && newest.only?.every((addon) => addon === found?.addon);
  return isAsked || isResumed ? found : undefined;
}

/** Where no earlier run has succeeded: the moment before the first. */
function beforeFailuresIn(revisions: readonly Revision[]): number {
  return (revisions.find(({ previous }) => previous === undefined)?.revision ?? 1) - 1;
}

export async function timelineAround(
  target: number,
  { platform, revisions }: PlatformHistory,
  api: ApiClient,
): Promise<Timeline> {
  const numbered = (number: number | undefined): StoredRevision | undefined =>
    revisions.find(({ revision }) => revision === number);
  const isWhole = ({ command, only }: Revision): boolean => ['apply', 'destroy', 'rollback'].includes(command) && !only;
  const chain: StoredRevision[] = [];
  for (let one = numbered(target); one; one = isWhole(one) ? undefined : numbered(one.previous)) chain.push(one);
  const open = (all: readonly StoredRevision[]): Promise<Timeline['later']> =>
    Promise.all(all.map((one) => openRevision(api, platform, one)));
  const [earlier, later] = await Promise.all([
    open(chain),
    open(revisions.filter(({ revision }) => revision > target)),
  ]);
  return { earlier, later };
}

/** For people. */
export function describeTarget(target: number, revisions: readonly Revision[], inherited?: InheritedRevision): string {
  if (inherited) return `revision ${target} (revision ${inherited.revision} of the Helm release ${inherited.release})`;
  const found = revisions.find(({ revision }) => revision === target);
  if (!found) return `the state before revision ${revisions.find(({ revision }) => revision > target)?.revision ?? 1}`;
  const { command, user, time, commit, result } = found;
  const details = [
    `${command}${user === undefined ? '' : ` by ${user}`} at ${time}`,
    ...(commit ? [`commit ${commit.id.slice(0, 7)}${commit.isDirty ? ' with uncommitted changes' : ''}`] : []),
    ...(result === 'succeeded' ? [] : [result]),
  ];
  return `revision ${target} (${details.join(', ')})`;
}
