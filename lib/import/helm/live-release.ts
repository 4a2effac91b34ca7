import { kindOfManager } from '../../cluster/owners/managed-fields';
import { type Cluster, clusterOf } from '../../cluster/snapshot/cluster';
import type { Inspector } from '../../cluster/snapshot/inspector';
import { redact, withValues } from '../../cluster/snapshot/redact';
import type { StoredRelease } from '../../helm/records/read';
import { storedObjectsOf } from '../../helm/records/stored-objects';
import { describeObject, kindOf, parseKey, splitApiVersion } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { rootField } from '../../kubernetes/schemas/field-set';
import type { Schema } from '../../kubernetes/schemas/schema';
import { schemaFor } from '../../kubernetes/schemas/structure';
import type { LiveObject } from '../../model/snapshot';
import { listPaths } from '../../plan/diff/difference';
import { describeEdits, handEditsTo } from '../../plan/diff/hand-edits';
import { fieldsLeftOut } from '../../plan/diff/removals';
import { listOf } from '../../support/text';

/** An object of a release as Helm sent it, and as it is now. It holds a Secret's values, so it must stay in memory. */
export interface ReleaseObject {
  readonly manifest: KubeObject;
  readonly schema: Schema;
  readonly isHook: boolean;
  /** Undefined if it is gone, or could not be read. */
  readonly live?: LiveObject;
  readonly isUnread: boolean;
}

export async function readObjects(stored: StoredRelease, inspector: Inspector): Promise<ReleaseObject[]> {
  const cluster: Cluster = clusterOf(await inspector.cover([]));
  const { manifests, hooks } = storedObjectsOf(stored, cluster);
  return Promise.all(
    [...manifests].map(async ([key, manifest]) => {
      const listing = await inspector.list({ ...parseKey(key), version: splitApiVersion(manifest.apiVersion).version });
      const [found] = 'resources' in listing ? listing.resources : [];
      return {
        manifest: withEncodedData(manifest),
        schema: schemaFor(manifest, cluster.knownCrdOf(kindOf(manifest))),
        isHook: hooks.has(key),
        live: found && (kindOf(found) === 'Secret' ? withValues(found) : redact(found, true)),
        isUnread: 'unread' in listing,
      };
    }),
  );
}

/** Names what has been changed by hand since Helm last wrote, and who did it. */
export function notesOnHandEdits(objects: readonly ReleaseObject[]): string[] {
  const edits = objects.flatMap(({ manifest, live, schema }) => {
    const found = live ? handEditsTo(live, manifest, schema) : [];
    return found.length > 0 ? `  ${describeObject(manifest)}: ${describeEdits(found)}` : [];
  });
  const additions = objects.flatMap(additionsTo);
  const gone = objects
    .filter(({ live, isHook, isUnread }) => !live && !isHook && !isUnread)
    .map(({ manifest }) => describeObject(manifest));
  const section = (heading: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [heading, ...lines] : [];
  return [
    ...section(
      'Changed since Helm last wrote, and not in the files. The plan is blocked where it would undo one:',
      edits,
    ),
    ...section('Added by hand, which stays:', additions),
    ...(gone.length > 0 ? [`Deleted since Helm last wrote, and created again by apply: ${listOf(gone, 8)}.`] : []),
  ];
}

function additionsTo({ manifest, live, schema }: ReleaseObject): string[] {
  const editors = (live?.metadata.fieldSets ?? []).filter(
    (set) => kindOfManager(set) === 'editor' && !set.subresource && set.manager !== 'kubectl-rollout',
  );
  return editors.flatMap(({ manager, fields }) => {
    const added = fieldsLeftOut(fields, [], manifest, live, rootField(schema));
    return added.length > 0 ? `  ${describeObject(manifest)}: ${manager} added ${listPaths(added)}` : [];
  });
}
