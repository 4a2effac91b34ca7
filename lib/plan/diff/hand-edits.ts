import { isReleaseItself } from '../../cluster/owners/inheritance';
import { kindOfManager } from '../../cluster/owners/managed-fields';
import { isWithheld } from '../../cluster/snapshot/withheld';
import { controllerFilledPaths } from '../../kubernetes/objects/normalize';
import { isEmpty, isFields, isZero, type KubeObject, startsWithPath } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { holds } from '../../kubernetes/schemas/field-set';
import type { Schema } from '../../kubernetes/schemas/schema';
import type { LiveObject } from '../../model/snapshot';
import { groupBy } from '../../support/collections';
import { listOf } from '../../support/text';
import { type FieldMismatch, mismatches } from './compare';

/** A field in which a live object is no longer what its release sent. */
export interface HandEdit extends FieldMismatch {
  /** Undefined if it was removed, or the object does not say. */
  readonly manager?: string;
}

/** What people and scripts have changed or removed since a release wrote an object. What controllers did is left out. */
export function handEditsTo(live: LiveObject, manifest: KubeObject, schema: Schema): HandEdit[] {
  const sent = withEncodedData(manifest);
  const filled = controllerFilledPaths(sent);
  const sets = live.metadata.fieldSets ?? [];
  return mismatches(sent, live, { schema, isExact: true }).flatMap((found): HandEdit[] => {
    const holders = sets.filter(({ fields }) => holds(fields, found.id));
    // If the release still holds the field, this is the server's answer to its own write.
    if (holders.some((set) => isReleaseItself(set) || kindOfManager(set) === 'controller')) return [];
    if (isWithheld(found.live) || filled.some((path) => startsWithPath(found.path, path))) return [];
    if (found.live === undefined && isDroppedByServer(found, live)) return [];
    return [{ ...found, manager: found.live === undefined ? undefined : holders[0]?.manager }];
  });
}

/** Such as "kubectl-scale changed spec.replicas". It names no value. */
export function describeEdits(edits: readonly HandEdit[]): string {
  const byDeed = groupBy(
    edits,
    ({ manager = 'someone', live }) => `${manager} ${live === undefined ? 'removed' : 'changed'}`,
  );
  return [...byDeed].map(([deed, found]) => `${deed} ${listOf(found.map(({ keyedPath }) => keyedPath))}`).join('; ');
}

function isDroppedByServer({ declared, path }: FieldMismatch, { metadata }: LiveObject): boolean {
  const isNeverChanged = metadata.generation === 1 && path[0] === 'spec';
  return isNeverChanged || (path[0] !== 'data' && (isZero(declared) || (isFields(declared) && isEmpty(declared))));
}
