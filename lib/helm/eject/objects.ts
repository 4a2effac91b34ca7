import { HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE } from '../../cluster/owners/owner-marks';
import {
  at,
  filterEntries,
  isEmpty,
  type KubeObject,
  type StringMap,
  withValueAt,
} from '../../kubernetes/objects/object';
import type { ManagedFieldsEntry, ObjectView } from '../../kubernetes/views/common';
import { items } from '../../kubernetes/views/tolerant';
import { fieldManagers, NO_PRUNE_ANNOTATIONS, PLATFORM_LABEL } from '../../model/marks';
import type { Transfer } from '../../model/operation';
import type { HelmRelease } from '../../model/snapshot';

export const HELM_MANAGER = 'helm';

/** Helm's claim to an object of its manifest. */
export interface Claim {
  readonly release: HelmRelease;
  readonly manifest: KubeObject;
}

const isOurKey = (key: string): boolean => key.startsWith('brownfield/');

export function withoutOurKeys(object: KubeObject): KubeObject {
  const annotations = filterEntries(object.metadata.annotations, (key) => !isOurKey(key));
  return withValueAt(object, ['metadata', 'annotations'], isEmpty(annotations) ? undefined : annotations);
}

/** Stands in for the manifest of an object that the chart no longer has. */
export function asKept({ apiVersion, kind, metadata: { name } }: KubeObject): KubeObject {
  return { apiVersion, kind, metadata: { name, annotations: { 'helm.sh/resource-policy': 'keep' } } };
}

/**
 * The labels and annotations of a live object once it is no longer ours.
 * @param manifest What it declares stays.
 */
export function ejectedMetadata(
  live: ObjectView,
  platform: string,
  manifest?: KubeObject,
): { labels: StringMap; annotations: StringMap } {
  const isOurGuard = (key: string, value: string): boolean =>
    NO_PRUNE_ANNOTATIONS[key] === value &&
    manifest?.metadata.annotations?.[key] === undefined &&
    items(live.metadata.managedFields).every((entry) => isOurs(entry, platform) || !ownsKey(entry, 'annotations', key));
  return {
    labels: filterEntries(live.metadata.labels, (key) => key !== PLATFORM_LABEL),
    annotations: filterEntries(live.metadata.annotations, (key, value) => !isOurKey(key) && !isOurGuard(key, value)),
  };
}

/**
 * Takes our marks off an object. If Helm claims it, it gains Helm's marks, and Helm gains our fields.
 * @param operation Helm 4 applies on the server, and Helm 3 updates.
 */
export function givingUp(
  live: ObjectView,
  platform: string,
  operation: 'Apply' | 'Update',
  claim?: Claim,
): Omit<Transfer, 'kind' | 'target'> {
  const kept = ejectedMetadata(live, platform, claim?.manifest);
  const removed = (map: 'labels' | 'annotations'): Record<string, null> =>
    Object.fromEntries(Object.keys(live.metadata[map] ?? {}).flatMap((key) => (key in kept[map] ? [] : [[key, null]])));
  const [labels, annotations] = [removed('labels'), removed('annotations')];
  const to = { manager: HELM_MANAGER, operation };
  if (!claim) return { labels, annotations, from: [], to };

  const { name, namespace } = claim.release;
  return {
    labels: { ...labels, 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: { ...annotations, [HELM_RELEASE_NAME]: name, [HELM_RELEASE_NAMESPACE]: namespace },
    from: items(live.metadata.managedFields)
      .filter((entry) => isOurs(entry, platform) || (entry.manager === HELM_MANAGER && !entry.subresource))
      .map((entry) => ({ manager: String(entry.manager), operation: String(entry.operation) })),
    to,
  };
}

/** Whoever set our label has applied our output. */
function isOurs(entry: ManagedFieldsEntry, platform: string): boolean {
  return (
    !entry.subresource &&
    (Object.values(fieldManagers(platform)).includes(String(entry.manager)) || ownsKey(entry, 'labels', PLATFORM_LABEL))
  );
}

function ownsKey(entry: ManagedFieldsEntry, map: 'labels' | 'annotations', key: string): boolean {
  return at(entry.fieldsV1, 'f:metadata', `f:${map}`, `f:${key}`) !== undefined;
}
