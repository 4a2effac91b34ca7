import type { Ownership } from '../../cluster/owners/ownership';
import { type Cluster, unlessUnknown } from '../../cluster/snapshot/cluster';
import type { Lister } from '../../cluster/snapshot/source';
import { keyOf } from '../../kubernetes/objects/identity';
import { isEmpty } from '../../kubernetes/objects/object';
import type { Inheritance } from '../../model/inheritance';
import { releaseRecordKey } from '../records/own-objects';
import { recordsOf } from '../records/read';

/**
 * What is left of a take-over that was rendered earlier. A finished one must neither hide records again, nor claim
 * objects that have been released since.
 * @param ownership By the stored inventory alone.
 */
export async function restOfTakeOver(
  inheritance: Inheritance,
  cluster: Cluster,
  ownership: Ownership,
  list: Lister | undefined,
): Promise<Inheritance> {
  if (isEmpty(inheritance.manifests) && inheritance.records.length === 0) return inheritance;
  const [first] = inheritance.records;
  const stored = { name: inheritance.name, namespace: first?.metadata.namespace ?? inheritance.namespace };
  const history = (first && list && (await unlessUnknown(() => recordsOf(stored, list)))) ?? [];
  const hidden = history.filter(({ takenOverBy }) => takenOverBy === ownership.platform.name);
  const records = inheritance.records.filter((record) => !hidden.some(({ object }) => keyOf(object) === keyOf(record)));
  const rest = { ...inheritance, records, hasFirstRecord: inheritance.hasFirstRecord || history[0]?.revision === 1 };

  // Our record of the release is written last.
  const ours = cluster.listKnown('ConfigMap').find((live) => keyOf(live) === releaseRecordKey(inheritance));
  const isFinished = records.length === 0 && ours !== undefined && ownership.entryOf(ours) && ownership.isOurs(ours);
  return isFinished ? { ...rest, manifests: {}, hooks: [], isForgotten: false } : rest;
}
