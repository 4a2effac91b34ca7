import { HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE } from '../../cluster/owners/owner-marks';
import {
  at,
  filterEntries,
  isEmpty,
  type KubeObject,
  type StringMap,
  withValueAt,
} from '../../kubernetes/objects/object';
import { unionOf } from '../../kubernetes/schemas/field-set';
import type { ManagedFieldsEntry, ObjectView } from '../../kubernetes/views/common';
import { asMap, items } from '../../kubernetes/views/tolerant';
import { fieldManagers, NO_PRUNE_ANNOTATIONS, PLATFORM_LABEL } from '../../model/marks';
import type { HelmRelease } from '../../model/snapshot';

export const HELM_MANAGER = 'helm';

/** Helm's claim to an object of its manifest. */
export interface Claim {
  readonly release: HelmRelease;
  readonly manifest: KubeObject;
  /** Helm 4 applies on the server, and Helm 3 updates. */
  readonly operation: 'Apply' | 'Update';
}

const isOurKey = (key: string): boolean => key.startsWith('brownfield/');

export function withoutOurKeys(object: KubeObject): KubeObject {
  const annotations = filterEntries(object.metadata.annotations, (key) => !isOurKey(key));
  return withValueAt(object, ['metadata', 'annotations'], isEmpty(annotations) ? undefined : annotations);
}

/** The metadata of a live object once it is no longer ours. Nothing outside `metadata` changes, so nothing restarts. */
export function ejectedMetadata(
  live: ObjectView,
  platform: string,
  claim?: Claim,
): { labels: StringMap; annotations: StringMap; managedFields: readonly ManagedFieldsEntry[] } {
  const entries = items(live.metadata.managedFields);
  // Whoever set our label has applied our output.
  const isOurs = (entry: ManagedFieldsEntry): boolean =>
    !entry.subresource &&
    (Object.values(fieldManagers(platform)).includes(String(entry.manager)) ||
      ownsKey(entry, 'labels', PLATFORM_LABEL));
  const isOurGuard = (key: string, value: string): boolean =>
    NO_PRUNE_ANNOTATIONS[key] === value &&
    claim?.manifest.metadata.annotations?.[key] === undefined &&
    entries.every((entry) => isOurs(entry) || !ownsKey(entry, 'annotations', key));
  const labels = filterEntries(live.metadata.labels, (key) => key !== PLATFORM_LABEL);
  const annotations = filterEntries(
    live.metadata.annotations,
    (key, value) => !isOurKey(key) && !isOurGuard(key, value),
  );
  if (!claim) return { labels, annotations, managedFields: entries };

  const { release, operation } = claim;
  const moving = entries.filter((entry) => isOurs(entry) || (entry.manager === HELM_MANAGER && !entry.subresource));
  const helmEntry = {
    manager: HELM_MANAGER,
    operation,
    apiVersion: live.apiVersion,
    fieldsType: 'FieldsV1',
    fieldsV1: unionOf(moving.map((entry) => asMap(entry.fieldsV1))),
  };
  return {
    labels: { ...labels, 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: { ...annotations, [HELM_RELEASE_NAME]: release.name, [HELM_RELEASE_NAMESPACE]: release.namespace },
    managedFields: [...entries.filter((entry) => !moving.includes(entry)), ...(moving.length > 0 ? [helmEntry] : [])],
  };
}

function ownsKey(entry: ManagedFieldsEntry, map: 'labels' | 'annotations', key: string): boolean {
  return at(entry.fieldsV1, 'f:metadata', `f:${map}`, `f:${key}`) !== undefined;
}
