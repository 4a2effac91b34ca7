import { type Fields, mapValues } from '../../kubernetes/objects/object';
import type { CrdVerdict, ResourceFault } from '../../model/crd-verdict';
import { type LiveObject, type ManagerSummary, type Snapshot, SNAPSHOT_VERSION } from '../../model/snapshot';
import type { Survey } from '../../model/survey';

/** A snapshot as any brownfield saved it. */
export interface StoredSnapshot extends Omit<Snapshot, 'survey'> {
  readonly survey?: StoredSurvey;
}

export type StoredSurvey = Omit<Survey, 'owned'> & Partial<Pick<Survey, 'owned'>>;

/** Version 1 has no `fieldSets`. A marked writer has the fields that nobody else holds instead. */
interface FirstWriter extends ManagerSummary {
  readonly alone?: Fields;
}

/** Snapshots from before `mayBeDefault` stored that fact as this text. */
const STORED_MAY_BE_DEFAULT = 'has the old default, and may change with it';

/** A stored snapshot in today's form. What it lacks altogether, such as the survey in version 1, stays absent. */
export function migrateSnapshot({ version, survey, crdVerdicts, objects, ...rest }: StoredSnapshot): Snapshot {
  return {
    ...rest,
    version: SNAPSHOT_VERSION,
    ...(crdVerdicts && { crdVerdicts: mapValues(crdVerdicts, migrateVerdict) }),
    ...(survey && { survey: { ...survey, owned: survey.owned ?? { found: [], unread: 'everything' } } }),
    objects: version === SNAPSHOT_VERSION ? objects : objects.map(migrateObject),
  };
}

function migrateVerdict(verdict: CrdVerdict): CrdVerdict {
  const migrateFault = (fault: ResourceFault): ResourceFault =>
    fault.why === STORED_MAY_BE_DEFAULT ? { ...fault, mayBeDefault: true } : fault;
  return {
    ...verdict,
    affected: verdict.affected.map(({ key, faults }) => ({ key, faults: faults.map(migrateFault) })),
  };
}

function migrateObject(object: LiveObject): LiveObject {
  const writers: readonly FirstWriter[] = object.metadata.writers ?? [];
  const heldAlone = writers.flatMap(({ manager, alone }) => (alone ? { manager, applied: true, fields: alone } : []));
  return heldAlone.length > 0 ? { ...object, metadata: { ...object.metadata, heldAlone } } : object;
}
