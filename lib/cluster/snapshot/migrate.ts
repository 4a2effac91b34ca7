import { mapValues } from '../../kubernetes/objects/object';
import type { ResourceFault } from '../../model/crd-verdict';
import type { Snapshot } from '../../model/snapshot';

/** Snapshots from before `mayBeDefault` stored that fact as this text. */
const STORED_MAY_BE_DEFAULT = 'has the old default, and may change with it';

/** A stored snapshot, with the fields that were added to its format since. */
export function migrateSnapshot(stored: Snapshot): Snapshot {
  if (!stored.crdVerdicts) return stored;
  const migrateFault = (fault: ResourceFault): ResourceFault =>
    fault.why === STORED_MAY_BE_DEFAULT ? { ...fault, mayBeDefault: true } : fault;
  const crdVerdicts = mapValues(stored.crdVerdicts, (verdict) => ({
    ...verdict,
    affected: verdict.affected.map(({ key, faults }) => ({ key, faults: faults.map(migrateFault) })),
  }));
  return { ...stored, crdVerdicts };
}
