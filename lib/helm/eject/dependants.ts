import { findOwnedObjects } from '../../cluster/dependants/owned-objects';
import type { Cluster } from '../../cluster/snapshot/cluster';
import type { Lister } from '../../cluster/snapshot/source';
import { describeKey, keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { ownerReferencesOf } from '../../kubernetes/views/common';
import { type Patch, targetFor } from '../../model/operation';
import type { LiveObject } from '../../model/snapshot';
import type { OwnedObject } from '../../model/survey';
import { listOf } from '../../support/text';
import { resourcesIn } from '../records/read';

/** What the garbage collector would delete along with the objects that `eject` deletes. */
export interface Dependants {
  /** Those of hook Jobs, which go with them. */
  readonly pods: readonly ObjectKey[];
  /** All else stays, such as a rollback hook, which our record of the release owns. */
  readonly detached: readonly Detached[];
  readonly warnings: readonly string[];
}

interface Detached {
  readonly key: ObjectKey;
  readonly uid: string;
  /** The UIDs of its owners that go. */
  readonly from: readonly string[];
}

const MOST_NAMED = 5;

export async function dependantsOf(
  deleted: readonly LiveObject[],
  cluster: Cluster,
  list: Lister,
): Promise<Dependants> {
  const { found, unread } = await findOwnedObjects(deleted.map(keyOf), cluster, list);
  const uids = deleted.map(({ metadata }) => metadata.uid);
  const isPodOfJob = ({ key, owners }: OwnedObject): boolean =>
    parseKey(key).kind === 'Pod' && owners.every(({ kind, uid }) => kind === 'Job.batch' && uids.includes(uid));
  const pods = found.filter(isPodOfJob);
  const going = new Set([...uids, ...pods.map(({ uid }) => uid)]);
  const detached = found.flatMap(({ key, uid, owners }) => {
    const from = owners.map((owner) => owner.uid).filter((owner) => going.has(owner));
    return going.has(uid) || from.length === 0 ? [] : [{ key, uid, from }];
  });
  const warnings =
    unread.length > 0
      ? [
          `brownfield could not list ${listOf([unread].flat(), MOST_NAMED)}, so it cannot tell whether a deletion takes any of those along.`,
        ]
      : [];
  return { pods: pods.map(({ key }) => key), detached, warnings };
}

/** Nothing, if the object has gone in the meantime. */
export async function detaching({ key, uid, from }: Detached, manager: string, list: Lister): Promise<Patch[]> {
  const objects = resourcesIn(await list({ ...parseKey(key), isMetadataOnly: true }), describeKey(key));
  return objects
    .filter(({ metadata }) => metadata.uid === uid)
    .map((object) => ({
      kind: 'patch',
      target: targetFor(object),
      patch: { metadata: { ownerReferences: ownerReferencesOf(object).filter(({ uid = '' }) => !from.includes(uid)) } },
      precondition: { expects: 'same-object', uid },
      manager,
    }));
}
