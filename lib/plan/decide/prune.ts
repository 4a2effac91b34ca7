import type { Ownership } from '../../cluster/owners/ownership';
import type { Cluster } from '../../cluster/snapshot/cluster';
import { describeObject, kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { holdsData, runsToCompletion } from '../../kubernetes/objects/kinds';
import { type Block, blocked, type Delete, type PatchLabels, type Release } from '../../model/decision';
import { type AddonIdentity, type Entry, isSameAddon, sharedRecordOf, withFlags } from '../../model/inventory';
import { fieldManagers, ORIGIN_ANNOTATION, PLATFORM_LABEL } from '../../model/marks';
import type { LiveObject } from '../../model/snapshot';
import { listOf } from '../../support/text';
import { labelChanges } from './namespace';

/** A released object keeps its entry for good: Terraform's guard and its `removed` block are keyed on it. */
export function released(entry: Entry): Entry {
  return withFlags(entry, { retained: true, released: true, deleted: false });
}

export function release(entry: Entry, why: string, owner?: string): Release {
  return { action: 'release', reason: `no longer managed, and left in place: ${why}`, owner, entry: released(entry) };
}

/**
 * What becomes of an object that the inventory lists and the platform no longer declares. Undefined if nothing does.
 * @param installed The addons that stay installed.
 * @throws Unknown
 */
export function decideUndeclared(
  entry: Entry | undefined,
  live: LiveObject,
  { cluster, ownership }: { cluster: Cluster; ownership: Ownership },
  installed: readonly AddonIdentity[],
): Delete | Release | PatchLabels | Block | undefined {
  const kind = kindOf(live);
  if (!entry || entry.flags.includes('released')) return kind === NAMESPACE ? unpatch(live, ownership) : undefined;

  if (entry.flags.includes('deleted') && isRollbackRun(live, ownership)) return undefined;
  if (!ownership.isOurs(live))
    return release(entry, 'someone else has replaced or edited it', ownership.ownerOf(live)?.name);
  const copier = ownership.copierOf(live);
  if (copier !== undefined) return release(entry, `${copier} has replaced it with a copy`);
  if (ownership.originOf(live) === 'adopted') return release(entry, 'it existed before this platform adopted it');
  if (holdsData(kind, live)) return release(entry, 'it is retained, because deleting it could delete data');
  if (entry.flags.includes('retained')) return release(entry, 'it is retained');
  const rival = ownership.rivalOf(live);
  if (rival) return release(entry, 'another owner claims it too', rival.name);

  const staysInstalled = installed.some((addon) => isSameAddon(addon, entry));
  const heldBy = staysInstalled ? [] : sharedRecordOf(ownership.inventory, entry).heldBy;
  const holders = heldBy.flatMap((holderKind) => cluster.list(holderKind)).map(describeObject);
  if (holders.length > 0) {
    const reason = `it is still in use by ${listOf(holders, 3)}`;
    const decision = blocked(
      `The addon ${entry.addonId}`,
      'addon-in-use',
      reason,
      'Keep the addon, or first move its data and follow the steps for removing it on its page of the manual.',
    );
    return { ...decision, reason: `${describeObject(live)} stays: its addon is in use` };
  }
  return {
    action: 'delete',
    reason: 'owned by this platform, and no longer part of it',
    entry: withFlags(entry, { deleted: true }),
  };
}

/** A rollback's hook has no marks, and may have the name of a run that was deleted. Anyone else's namesake must be released. */
function isRollbackRun(live: LiveObject, { platform }: Ownership): boolean {
  const { labels, annotations, writers = [] } = live.metadata;
  const isUnmarked = !labels?.[PLATFORM_LABEL] && !annotations?.[ORIGIN_ANNOTATION];
  const isWrittenByUs = writers.some(({ manager }) => manager === fieldManagers(platform.name).objects);
  return runsToCompletion(kindOf(live)) && isUnmarked && isWrittenByUs;
}

function unpatch(live: LiveObject, ownership: Ownership): PatchLabels | undefined {
  const labels = labelChanges({}, live, ownership);
  if (labels.dropped.length === 0) return undefined;
  return { action: 'patch', reason: `it is kept, and loses only the platform's ${listOf(labels.dropped)}`, labels };
}
