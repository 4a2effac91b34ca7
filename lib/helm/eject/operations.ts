import type { Lister } from '../../cluster/snapshot/source';
import { describeObject, keyOf, kindOf, splitApiVersion } from '../../kubernetes/objects/identity';
import { fieldManagers } from '../../model/marks';
import { type ObjectOperation, targetFor, type Transfer } from '../../model/operation';
import type { LiveObject } from '../../model/snapshot';
import { preconditionOn } from '../../plan/write';
import { BrownfieldError } from '../../support/errors';
import { resourcesIn } from '../records/read';
import { detaching } from './dependants';
import { asKept, givingUp } from './objects';
import type { Ejection } from './plan';
import { restoringRecord, storingRecord } from './records';

/** Helm's record is written first, so that a run that is cut short can go on from it. */
export async function givingToHelm(ejection: Ejection, list: Lister): Promise<ObjectOperation[]> {
  const { platform, history, isStored, staying, leftovers, dependants } = ejection;
  const hidden = history.filter(({ takenOverBy }) => takenOverBy !== undefined);
  const [restoring, transfers, detachments] = await Promise.all([
    Promise.all(hidden.map((record) => restoringRecord(record, list))),
    Promise.all(staying.map((live) => transferOf(live, ejection, list))),
    Promise.all(dependants.detached.map((one) => detaching(one, fieldManagers(platform.name).marks, list))),
  ]);
  return [
    ...(isStored ? [] : [storingRecord(ejection)]),
    ...restoring.flat(),
    ...transfers,
    ...detachments.flat(),
    ...leftovers.map((live): ObjectOperation => ({
      kind: 'delete',
      target: targetFor(live, live),
      precondition: preconditionOn(live, false),
    })),
  ];
}

/** What was inspected lacks some annotations and field managers, so the object is read whole. */
async function transferOf(live: LiveObject, ejection: Ejection, list: Lister): Promise<Transfer> {
  const { platform, release, manifests, dropped, record } = ejection;
  const manifest = dropped.includes(live) ? asKept(live) : manifests.get(keyOf(live));
  const { apiVersion } = manifest ?? live;
  const { name, namespace, uid } = live.metadata;
  const query = { kind: kindOf(live), namespace, name, version: splitApiVersion(apiVersion).version };
  const [whole] = resourcesIn(await list(query), describeObject(live));
  if (!whole || whole.metadata.uid !== uid) {
    const fault = `${describeObject(live)} was deleted or replaced after it was inspected.`;
    throw new BrownfieldError(fault, 'Run the command again.');
  }
  const operation = record.apply_method === 'ssa' ? 'Apply' : 'Update';
  return {
    kind: 'transfer',
    isUnordered: true,
    target: { ...targetFor(live, live), apiVersion },
    ...givingUp(whole, platform.name, operation, manifest && { release, manifest }),
  };
}
