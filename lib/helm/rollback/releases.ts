import { type Cluster, clusterOf, unlessUnknown } from '../../cluster/snapshot/cluster';
import type { Inspector } from '../../cluster/snapshot/inspector';
import { keyOf, kindOf } from '../../kubernetes/objects/identity';
import { textAt } from '../../kubernetes/objects/object';
import type { Declaration } from '../../model/declaration';
import type { Desired, DesiredAddon } from '../../model/desired';
import type { Inheritance } from '../../model/inheritance';
import { addonIdentityOf, entriesOf, type Inventory, isManaged } from '../../model/inventory';
import { about, type Problem, warning } from '../../model/problem';
import type { InheritedRevision } from '../../model/revision';
import { groupBy, lookUp } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { isRun } from '../hooks/schedule';
import { summaryOf } from '../records/history';
import { releaseRecordKey } from '../records/own-objects';
import { findRecords, type HelmRecord, isUninstalled, readRelease, type StoredRelease } from '../records/read';
import { storedObjectsOf } from '../records/stored-objects';
import { INHERITED } from './declarations';
import { withRisingNumber } from './numbers';
import { withoutHelmsLabel, withStoredHooks, withStoredManifest } from './stored-release';

/**
 * Completes an earlier `Desired` from Helm's records, where a release has been taken over since.
 * @param inherited The target, if it is one of Helm's own revisions.
 */
export async function withReleases(
  desired: Desired,
  inventory: Inventory,
  source: Pick<Inspector, 'list' | 'cover'>,
  inherited?: InheritedRevision,
): Promise<Desired> {
  const addons = new Map(desired.addons.map((addon) => [addon.outcome.name, addon]));
  const inheritances: Inheritance[] = [];
  const problems: Problem[] = [];
  const read = (record: HelmRecord): Promise<StoredRelease> => readRelease(record, source.list);
  const cluster = async (): Promise<Cluster> => clusterOf(await source.cover([]));
  let isFound = false;

  for (const all of groupBy(desired.inheritances, ({ addonId }) => addonId).values()) {
    const [first] = all as [Inheritance];
    const addon = addons.get(first.addon);
    const isTarget = inherited?.release === `${first.namespace}/${first.name}`;
    const isUndone = addon?.declarations.some(
      ({ object }) => keyOf(object) === releaseRecordKey(first) && textAt(object, 'data', 'revision') === INHERITED,
    );
    const records = await unlessUnknown(
      () => findRecords(first, source.list),
      () => [],
    );
    const newest = records.at(-1);
    if (newest && newest.takenOverBy === undefined && !isUninstalled(newest)) {
      if (isTarget) throw withHelm(inherited, first, newest);
      // A take-over that stopped before it had hidden the newest record has changed nothing of the release.
      if (addon && entriesOf(inventory, first.addon).length === 0) {
        addons.delete(first.addon);
        problems.push(stillHelms(first));
      }
      continue;
    }
    if (!addon || newest?.takenOverBy !== desired.platform.name || !(isUndone || isTarget)) {
      inheritances.push(first);
      continue;
    }

    const [last, served] = await Promise.all([read(newest), cluster()]);
    // The take-over may have stopped before the inventory listed these.
    const { manifests, hooks } = storedObjectsOf(last, served);
    inheritances.push({ ...first, manifests: Object.fromEntries(manifests), hooks: [...hooks] });
    const record = isTarget ? records.find(({ revision }) => revision === inherited.revision) : undefined;
    const stored = record === newest || !record ? last : await read(record);
    // The release may have been installed and taken over anew.
    if (record && summaryOf(record.object, stored.body).time === inherited?.time) {
      isFound = true;
      addons.set(first.addon, withStoredManifest(addon, stored, { manifests, hooks: [...hooks] }, served));
    } else addons.set(first.addon, withStoredHooks(withoutHelmsLabel(addon, manifests), last, served));
  }
  if (inherited && !isFound) {
    throw new BrownfieldError(
      `The record of revision ${inherited.revision} of the Helm release ${inherited.release} is gone, or cannot be read.`,
      'Choose another revision: "brownfield history" lists them.',
    );
  }
  return {
    ...desired,
    addons: await Promise.all(
      [...addons.values()].map((addon) => withRisingNumber(withLastingHooks(addon, inventory), source.list)),
    ),
    inheritances,
    problems: [...desired.problems, ...problems],
  };
}

/** A hook that a later upgrade has made, such as the ConfigMap with a script, goes back too, since the Jobs use it. */
function withLastingHooks(addon: DesiredAddon, { objects }: Inventory): DesiredAddon {
  const { outcome, declarations, rollbackHooks = [] } = addon;
  if (rollbackHooks.length === 0) return addon;
  const declared = new Set(declarations.map(({ object }) => keyOf(object)));
  const lasting = rollbackHooks.flatMap(({ object, deleteIfSucceeded }): Declaration[] => {
    const key = keyOf(object);
    const entry = lookUp(objects, key);
    // What a Secret has generated since must not be overwritten.
    if (declared.has(key) || deleteIfSucceeded || isRun(object) || kindOf(object) === 'Secret') return [];
    if (entry?.addon !== outcome.name || !isManaged(entry)) return [];
    declared.add(key);
    const handling = { order: entry.order, retain: entry.flags.includes('retained') };
    return [
      {
        ...addonIdentityOf(outcome),
        object,
        addon: outcome.name,
        place: `addon ${outcome.name}`,
        onExisting: 'auto',
        handling,
      },
    ];
  });
  return { ...addon, declarations: [...declarations, ...lasting] };
}

function withHelm(
  { revision, release }: InheritedRevision,
  { name }: Inheritance,
  { object }: HelmRecord,
): BrownfieldError {
  return new BrownfieldError(
    `Helm manages the release ${release}, so brownfield does not roll it back.`,
    `Run: helm rollback ${name} ${revision} -n ${object.metadata.namespace ?? ''}`,
  );
}

function stillHelms({ addon, namespace, name }: Inheritance): Problem {
  const message = `${addon} is not rolled back, because Helm manages the release ${namespace}/${name}.`;
  return about({ addon }, warning('not-rolled-back', message, 'Use "helm rollback" for it.'));
}
