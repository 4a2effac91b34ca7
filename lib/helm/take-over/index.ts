import { isOfRelease } from '../../cluster/owners/inheritance';
import { unlessUnknown } from '../../cluster/snapshot/cluster';
import type { Lister } from '../../cluster/snapshot/source';
import type { InheritedRelease } from '../../constructs/contract';
import { keyOf, parseKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { ImportedFrom } from '../../model/declaration';
import { error, type Problem, warning } from '../../model/problem';
import type { HelmRelease } from '../../model/snapshot';
import type { ReleaseInspection } from '../inspection';
import { isForgotten, releaseRecordKey } from '../records/own-objects';
import {
  findRecords,
  type HelmRecord,
  isUninstalled,
  readIfPossible,
  readRelease,
  recordsOf,
  type StoredRelease,
} from '../records/read';
import { storedObjectsOf } from '../records/stored-objects';
import { importMismatch, isOfImport, misnamedImport, noReleaseWarning } from './imported-from';
import { ejectionIn, obstacleTo } from './obstacles';

/** The addon that would take a release over. */
export interface Taker {
  readonly addon: string;
  readonly addonId: string;
  readonly isEmitted: boolean;
  /** The plan covers the addon. */
  readonly isChosen: boolean;
  readonly importedFrom?: ImportedFrom;
}

export interface TakeOverRequest extends HelmRelease, Taker {
  /** The config asks for no take-over, so only one that this platform has begun goes on. */
  readonly onlyIfBegun: boolean;
}

export interface TakeOver {
  /** Undefined if there is no such release, or the take-over is complete. */
  readonly release?: InheritedRelease;
  readonly problems: readonly Problem[];
}

/** The release's objects stay Helm's. It ends the addon's rendering, or each of them would be reported as a conflict. */
export class TakeOverRefused extends Error {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.message);
    this.problem = problem;
  }
}

const EJECT_THERE = 'Run "brownfield eject" there first.';
const INSPECT_AGAIN =
  'Then take the snapshot again with "brownfield inspect": this one shows the release as Helm\'s, even if you have applied since.';
const NOTHING_TO_TAKE: TakeOver = { problems: [] };

/**
 * Reads a Helm release, and has its objects count as an addon's. It writes nothing.
 * @throws Unknown, TakeOverRefused
 */
export async function takeOver(request: TakeOverRequest, inspection: ReleaseInspection): Promise<TakeOver> {
  const { name, namespace, addon, addonId } = request;
  const { list } = inspection.source;
  const platform = inspection.ownership.platform.name;
  const subject = `The Helm release ${namespace}/${name}`;
  const refused = (reason: string, remedy: string): Problem =>
    error('cannot-take-over', `${subject} cannot be taken over: ${reason}.`, remedy);
  const needsApply = (afterwards: string): Problem =>
    refused(
      "Helm's release records must change too, which takes a connection to the cluster",
      `Run "brownfield plan" and "brownfield apply" against the cluster once. ${afterwards}`,
    );
  // Our record of the release is there. If the inventory lists it, it has been read.
  if (!hasOurRecord(request, inspection)) await inspection.cover([{ kind: 'ConfigMap', namespace }]);
  if (!request.isChosen) return NOTHING_TO_TAKE;
  // Once the addon has installed its release, it no longer matters what was imported.
  const isNew = !request.onlyIfBegun && !hasOurRecord(request, inspection);
  const isSeen = list !== undefined || !inspection.facts.assumed;
  const installing = { problems: isNew && isSeen ? [noReleaseWarning(request, inspection.cluster)] : [] };
  if (!list) {
    if (!request.onlyIfBegun && inspection.facts.hasHelmRelease(name, namespace))
      throw new TakeOverRefused(needsApply(INSPECT_AGAIN));
    return installing;
  }

  const all = await historyOf(request, inspection, list);
  const newest = all.at(-1);
  const misnamed = isNew && (await misnamedImport(request, all, platform, inspection.cluster, list));
  if (misnamed) throw new TakeOverRefused(misnamed);
  if (!newest || isUninstalled(newest)) return installing;
  const ejected = ejectionIn(all, platform);
  if (ejected) {
    const remedy = `Remove the addon ${addon}, or its "takeOver". If the eject was interrupted, run it again. To take the release over once more, run: ${ejected.undo}`;
    throw new TakeOverRefused(refused('"brownfield eject" has given it back to Helm', remedy));
  }
  const records = all.filter(({ takenOverBy }) => takenOverBy !== platform).map(({ object }) => object);
  const base = { name, namespace, addon, addonId, records, hasFirstRecord: all[0]?.revision === 1 };
  if (records.length === 0 && hasOurRecord(request, inspection)) {
    await inspection.inherit({ ...base, manifests: {}, hooks: [], isForgotten: false });
    return NOTHING_TO_TAKE;
  }

  const stored = await readRelease(newest, list);
  if (stored.namespace !== namespace) {
    const remedy = `Set "namespace: ${stored.namespace}" in the options of the addon ${addon}.`;
    throw new TakeOverRefused(refused(`only its records are here, and it runs in ${stored.namespace}`, remedy));
  }
  const mismatch = await importMismatch(request, stored, all, inspection.cluster, list);
  if (mismatch) throw new TakeOverRefused(mismatch);

  const { manifests, hooks } = storedObjectsOf(stored, inspection.cluster);
  // After an earlier take-over, its ConfigMap is there: forgotten, or missing from an inventory that was made anew.
  const record = newest.takenOverBy === undefined ? undefined : recordOf(request, inspection);
  const owner = record && inspection.facts.ownerOf(record);
  const forgotten = record !== undefined && isForgotten(record);
  if (owner?.tool === 'platform') throw new TakeOverRefused(refused(`${owner.name} has taken it over`, EJECT_THERE));
  const inherited = Object.fromEntries(record ? [...manifests, [keyOf(record), record]] : manifests);
  await inspection.inherit({ ...base, manifests: inherited, hooks: [...hooks], isForgotten: forgotten });

  const live = inspection.cluster.snapshot.objects.filter((object) => isOfRelease(object, request));
  const obstacle = await obstacleTo(newest, live, list);
  const isOthers = newest.takenOverBy !== undefined && newest.takenOverBy !== platform && !forgotten;
  const notice = warning(
    'take-over',
    `${subject} is taken over at revision ${stored.revision}. Helm will no longer list, upgrade or uninstall it.`,
    `To give it back later, run: brownfield eject ${addon}`,
  );
  const problems = [
    ...(obstacle ? [refused(obstacle.reason, obstacle.steps)] : []),
    ...(isOthers ? [refused(`platform ${newest.takenOverBy} has taken it over`, EJECT_THERE)] : []),
    ...(request.isEmitted ? [needsApply('Every output works from then on.')] : []),
  ];
  const isVouchedFor = newest.takenOverBy === platform || isOfImport(request.importedFrom, newest);
  return {
    release: inheritedRelease(stored, all, isVouchedFor, list),
    problems: problems.length > 0 ? problems : [notice],
  };
}

function hasOurRecord(release: HelmRelease, { facts }: ReleaseInspection): boolean {
  const { kind, name, namespace } = parseKey(releaseRecordKey(release));
  return facts.ours(kind, name, namespace) !== undefined;
}

/** The same ConfigMap, whoever has it. */
function recordOf(release: HelmRelease, { cluster }: ReleaseInspection): KubeObject | undefined {
  const { kind, name, namespace } = parseKey(releaseRecordKey(release));
  return cluster.get(kind, name, namespace);
}

async function historyOf(request: TakeOverRequest, inspection: ReleaseInspection, list: Lister): Promise<HelmRecord[]> {
  if (!request.onlyIfBegun) return findRecords(request, list);
  // That ConfigMap is written last.
  if (recordOf(request, inspection)) return [];
  // Whoever began a take-over could read the records.
  const records = await unlessUnknown(
    () => recordsOf(request, list),
    () => [],
  );
  return records.at(-1)?.takenOverBy === inspection.ownership.platform.name ? records : [];
}

function inheritedRelease(
  { revision, manifest, values }: StoredRelease,
  history: readonly HelmRecord[],
  isVouchedFor: boolean,
  list: Lister,
): InheritedRelease {
  const earlier = history.slice(0, -1).filter(({ takenOverBy }) => takenOverBy === undefined);
  const unconfirmed = {
    values,
    earlier: async (): Promise<StoredRelease[]> =>
      (await Promise.all(earlier.map((record) => readIfPossible(record, list)))).flatMap((one) => one ?? []),
  };
  return { revision, manifest, ...(isVouchedFor ? {} : { unconfirmed }) };
}
