import { formatKey, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { PLATFORM_LABEL, RELEASE_PREFIX } from '../../model/marks';
import type { HelmRelease } from '../../model/snapshot';

// Beside a chart's objects, an addon keeps two of its own. Their names are in users' clusters, so they never change.

const HOOKS_SUFFIX = '.delete-hooks';

/** The ConfigMap in which an addon records the state of its release. */
export function releaseRecordKey({ name, namespace }: HelmRelease): ObjectKey {
  return formatKey({ kind: 'ConfigMap', namespace, name: `${RELEASE_PREFIX}${name}` });
}

/** The Secret in which its delete hooks wait. */
export function deleteHooksKey({ name, namespace }: HelmRelease): ObjectKey {
  return formatKey({ kind: 'Secret', namespace, name: `${RELEASE_PREFIX}${name}${HOOKS_SUFFIX}` });
}

/** Undefined for any other key. */
export function releaseRecordedIn(key: ObjectKey): HelmRelease | undefined {
  const { kind, namespace = '', name } = parseKey(key);
  return kind === 'ConfigMap' && name.startsWith(RELEASE_PREFIX)
    ? { namespace, name: name.slice(RELEASE_PREFIX.length) }
    : undefined;
}

/** Undefined for any other key. */
export function releaseWithHooksIn(key: ObjectKey): HelmRelease | undefined {
  const { kind, namespace, name } = parseKey(key);
  const isIt = kind === 'Secret' && name.startsWith(RELEASE_PREFIX) && name.endsWith(HOOKS_SUFFIX);
  const release = name.slice(RELEASE_PREFIX.length, -HOOKS_SUFFIX.length);
  return isIt && namespace && release ? { namespace, name: release } : undefined;
}

export function isOwnObject(key: ObjectKey): boolean {
  return (releaseRecordedIn(key) ?? releaseWithHooksIn(key)) !== undefined;
}

/** Whether the ConfigMap was left by `brownfield forget`, so that no platform manages the release. */
export function isForgotten({ metadata }: KubeObject): boolean {
  return metadata.labels?.[PLATFORM_LABEL] === undefined;
}

/** Whether an addon id is that of a helm addon, which is one release and nothing else. */
export function isIdOfRelease(addonId: string): boolean {
  return addonId.startsWith('helm:');
}
