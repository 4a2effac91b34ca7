// An image is an object as a revision stored it, just before that run wrote.

import type { OpenRevision } from '../../cluster/history/read';
import { CRD, describeKey, keyOf, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { PriorObject, Revision } from '../../model/revision';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { closestTo, listOf } from '../../support/text';
import { keyNamed, suggestKey } from '../typed-key';
import { sameContent } from './content';
import type { Revisions } from './revisions';

export interface Image extends PriorObject {
  readonly revision: Revision;
  /** The revisions that could not be read in full, and may hold the image that was meant. */
  readonly doubts: readonly number[];
}

/** The object that a user means, among those that any revision is about. */
export async function findKey(typed: string, revisions: Revisions): Promise<ObjectKey> {
  const keysIn = ({ before, created }: OpenRevision): ObjectKey[] => [
    ...before.map(({ object }) => keyOf(object)),
    ...created,
  ];
  for (const stored of revisions.newestFirst) {
    const key = keyNamed(typed, keysIn(await revisions.open(stored)));
    if (key !== undefined) return key;
  }
  const all = await revisions.openAll();
  const stored = unique(all.flatMap(({ before }) => before.map(({ object }) => keyOf(object))));
  const closest = closestTo(typed, stored);
  const hint = suggestKey(typed, closest === undefined ? stored : [closest]);
  throw new BrownfieldError(
    `No revision has stored ${typed}.${whatIsUnread(typed, all)}`,
    whyNeverStored(typed) ??
      `Write Kind/name or Kind/namespace/name. A revision holds only what its run changed or deleted.${hint.startsWith('None') ? '' : ` ${hint}`}`,
  );
}

function whyNeverStored(typed: string): string | undefined {
  if (/^secret\/.*\/brownfield\.revision\./i.test(typed)) return 'A revision that is gone cannot be brought back.';
  return /^configmap\/.*\/brownfield-[^/]*$/i.test(typed)
    ? 'An inventory is never stored, since it must match the cluster. "brownfield apply" and "brownfield rollback" write it anew.'
    : undefined;
}

/**
 * The object as it was before its last change. What `restore` itself overwrote does not count, so that running it twice
 * does not go back and forth.
 * @param readLive Reads the object in the version of an image.
 */
export async function lastImage(
  key: ObjectKey,
  revisions: Revisions,
  readLive: (like: KubeObject) => Promise<KubeObject | undefined>,
): Promise<Image> {
  const doubts: number[] = [];
  /** The next known version: null if the object was absent. */
  let next: KubeObject | null | undefined;
  for (const stored of revisions.newestFirst) {
    const revision = await revisions.open(stored);
    const prior = priorIn(revision, key);
    const counts = revision.command !== 'restore';
    if (prior) {
      const later = next === undefined ? await readLive(prior.object) : next;
      if (counts && prior.fate !== 'released' && !(later && isUntouched(prior.object, later, revision)))
        return { ...prior, revision: stored, doubts };
      next = prior.object;
    } else if (revision.created.includes(key)) next = null;
    else if (counts && mayHide(revision, key)) doubts.push(revision.revision);
  }
  throw await noImage(`No revision has ${describeKey(key)} as it was before a change.`, key, revisions);
}

/** The image that a revision stored or, if it has none, the next one: until then, no run changed the object. */
export async function imageFrom(key: ObjectKey, revisions: Revisions, from: number): Promise<Image> {
  const since = revisions.newestFirst.filter(({ revision }) => revision >= from).reverse();
  const [first] = since;
  // The last revision of a Helm release is what its take-over found.
  const isKnown = first?.revision === from || (first?.revision === from + 1 && first.inherited !== undefined);
  if (!first || !isKnown) throw await noImage(`There is no stored revision ${from}.`, key, revisions);
  const doubts: number[] = [];
  for (const stored of since) {
    const revision = await revisions.open(stored);
    const prior = priorIn(revision, key);
    if (prior) return { ...prior, revision: stored, doubts };
    if (!revision.created.includes(key)) {
      if (mayHide(revision, key)) doubts.push(revision.revision);
    } else if (revision.revision > from) {
      const fault = `${describeKey(key)} did not exist at revision ${from}: revision ${revision.revision} created it.`;
      throw await noImage(fault, key, revisions);
    }
  }
  if ((await revisions.open(first)).created.includes(key)) {
    throw new BrownfieldError(
      `${describeKey(key)} did not exist before revision ${from}, and restore deletes nothing.`,
      'If you do not want it, take it out of the config, or else delete it with kubectl.',
    );
  }
  throw await noImage(`Neither revision ${from} nor a later one has stored ${describeKey(key)}.`, key, revisions);
}

function priorIn({ before }: OpenRevision, key: ObjectKey): PriorObject | undefined {
  return before.find(({ object }) => keyOf(object) === key);
}

/** Whether the run never got to the object. */
function isUntouched(image: KubeObject, later: KubeObject, { result }: Revision): boolean {
  const isSameIn = (field: string): boolean => image.metadata[field] === later.metadata[field];
  if (!isSameIn('uid')) return false;
  if (isSameIn('resourceVersion')) return true;
  // A controller's write to the status moves the version too.
  const mayBeStatus = result !== 'succeeded' && later.status !== undefined;
  return mayBeStatus && isSameIn('generation') && isSameIn('deletionTimestamp') && sameContent(image, later);
}

/** A run that was killed while it stored its revision has changed nothing. */
function mayHide(revision: OpenRevision, key: ObjectKey): boolean {
  return revision.result !== 'unfinished' && unreadFor(revision, key).length > 0;
}

/** An object without a namespace may be stored with its addon's Secrets. */
function unreadFor({ unread, parts }: OpenRevision, key: ObjectKey): readonly string[] {
  const { kind, namespace } = parseKey(key);
  if (unread.length === Object.keys(parts).length) return unread;
  return [CRD, NAMESPACE].includes(kind) ? [] : unread.filter((one) => one === (namespace ?? one));
}

function whatIsUnread(key: ObjectKey, all: readonly OpenRevision[]): string {
  const incomplete = all.filter((revision) => unreadFor(revision, key).length > 0).reverse();
  if (incomplete.length === 0) return '';
  const namespaces = unique(incomplete.flatMap((revision) => unreadFor(revision, key)));
  return ` What ${numbered(incomplete.map(({ revision }) => revision))} stored in the namespace ${listOf(namespaces, 3)} is gone, as when that is deleted, or you may not "get" Secrets there.`;
}

export function numbered(revisions: readonly number[]): string {
  return `revision${revisions.length > 1 ? 's' : ''} ${listOf(revisions.map(String))}`;
}

async function noImage(fault: string, key: ObjectKey, revisions: Revisions): Promise<BrownfieldError> {
  const all = await revisions.openAll();
  const having = all.filter((revision) => priorIn(revision, key)).map(({ revision }) => revision);
  return new BrownfieldError(
    fault + whatIsUnread(key, all),
    having.length > 0
      ? `It is stored in ${numbered(having.reverse())}, as it was before that run. Choose with --from.`
      : 'A revision holds only what its run changed or deleted. To set the object to what your config declares, run "brownfield apply".',
  );
}
