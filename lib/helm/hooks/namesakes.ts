import { unlessUnknown } from '../../cluster/snapshot/cluster';
import type { Lister } from '../../cluster/snapshot/source';
import { formatKey, keyOf, kindOf, parseKey } from '../../kubernetes/objects/identity';
import { type KubeObject, listAt, textAt } from '../../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../../model/marks';
import { type Delete, targetFor } from '../../model/operation';
import type { HelmRelease } from '../../model/snapshot';
import { isDeleteStep, isManagedStep, type Step } from '../../model/step';
import { deleteHooksKey, releaseRecordKey } from '../records/own-objects';
import { findRecords, readIfPossible, type StoredRelease } from '../records/read';
import { printedObjectsOf } from '../records/stored-objects';
import { DELETE_HOOK_ANNOTATION, HOOK_ANNOTATION, ROLLBACK_HOOK_ANNOTATION } from './marks';
import { hasUsableName, renamed } from './schedule';

const RELEASE_LABELS = ['app.kubernetes.io/instance', 'release'];

/** A release of ours, as far as telling its hooks from others' takes. */
interface HookOwner extends HelmRelease {
  /** The newest record that Helm has of it. */
  readonly recorded: () => Promise<StoredRelease | undefined>;
}

/**
 * Whether an earlier run of the release left this Job or Pod, which no platform manages. Helm deletes whatever has a
 * hook's name, but two releases may give their hooks the same one.
 */
export async function isLeftBy(release: HookOwner, live: KubeObject): Promise<boolean> {
  const { name, namespace, labels = {}, annotations = {} } = live.metadata;
  if (PLATFORM_LABEL in labels) return false;
  const owners = listAt(live, 'metadata', 'ownerReferences').map((owner) =>
    formatKey({ kind: textAt(owner, 'kind') ?? '', namespace, name: textAt(owner, 'name') ?? '' }),
  );
  // We tie rollback and delete hooks to these.
  if (owners.includes(releaseRecordKey(release)) || owners.includes(deleteHooksKey(release))) return true;
  const named = RELEASE_LABELS.flatMap((label) => labels[label] ?? []);
  const isHook = [HOOK_ANNOTATION, DELETE_HOOK_ANNOTATION, ROLLBACK_HOOK_ANNOTATION].some((key) => key in annotations);
  if (named.length > 0 && !named.includes(release.name)) return false;
  if (isHook && named.length > 0 && namespace === release.namespace) return true;
  if (!isHook && !wasOurs(live)) return false;
  const stored = await release.recorded();
  return (stored ? printedObjectsOf(stored) : []).some(
    (one) =>
      kindOf(one) === kindOf(live) &&
      one.metadata.name === name &&
      (one.metadata.namespace ?? release.namespace) === namespace,
  );
}

/** `eject` takes our marks off a hook, and leaves our field manager. */
function wasOurs(live: KubeObject): boolean {
  return listAt(live, 'metadata', 'managedFields').some((entry) => textAt(entry, 'manager')?.startsWith('brownfield-'));
}

/** A Job or a Pod that is run once, and what must go first. */
export interface WayMade {
  readonly object: KubeObject;
  readonly deletions: readonly Delete[];
}

/**
 * For a rollback or delete hook: deletes the earlier run that has its name. If that is someone else's, the hook gets a suffix.
 * @param steps Those of the hook's addon.
 */
export async function makingWay(
  object: KubeObject,
  release: HelmRelease | undefined,
  steps: readonly Step[],
  list: Lister,
): Promise<WayMade> {
  const key = keyOf(object);
  const suffixed = { object: renamed(object, release?.name ?? ''), deletions: [] };
  if (!hasUsableName(object)) return suffixed;
  const listing = await list(parseKey(key));
  const [live] = 'resources' in listing ? listing.resources : [];
  // The run itself replaces what its last attempt left.
  const isMarkedAlike = (mark: string): boolean =>
    mark in (object.metadata.annotations ?? {}) &&
    live?.metadata.annotations?.[mark] === object.metadata.annotations?.[mark];
  if (!live || [ROLLBACK_HOOK_ANNOTATION, DELETE_HOOK_ANNOTATION].some(isMarkedAlike)) return { object, deletions: [] };

  const step = steps.find((one) => one.key === key);
  const isOurRun = step !== undefined && (isManagedStep(step) || isDeleteStep(step)) && step.entry.order !== 0;
  const recorded = async (): Promise<StoredRelease | undefined> => {
    const newest = release && (await unlessUnknown(() => findRecords(release, list)))?.at(-1);
    return newest && readIfPossible(newest, list);
  };
  if (!isOurRun && !(release && (await isLeftBy({ ...release, recorded }, live)))) return suffixed;
  const precondition = { expects: 'same-object', uid: textAt(live, 'metadata', 'uid') } as const;
  return { object, deletions: [{ kind: 'delete', target: targetFor(live), precondition }] };
}
