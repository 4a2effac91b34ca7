// Uninstalling a release that was taken over deletes its hidden records. They hold its values and guard it against an
// incomplete config, so they come back with it.

import type { OpenRevision } from '../../cluster/history/read';
import { unlessUnknown } from '../../cluster/snapshot/cluster';
import { type Lister, listerOver } from '../../cluster/snapshot/source';
import { keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { Inventory } from '../../model/inventory';
import type { Plan } from '../../model/plan';
import { about, type Problem, warning } from '../../model/problem';
import type { HelmRelease } from '../../model/snapshot';
import { isManagedStep } from '../../model/step';
import { groupBy } from '../../support/collections';
import { countOf } from '../../support/text';
import { releaseRecordedIn, releaseRecordKey } from '../records/own-objects';
import { firstUidOf, recordName, recordsOf, TAKEN_OVER_BY } from '../records/read';

export interface Discarded {
  readonly release: HelmRelease;
  /** As a revision stored them. */
  readonly records: readonly KubeObject[];
}

/**
 * The records that the first uninstallation of each release deleted, as far as they are gone and the name is still free.
 * @param later The revisions after a rollback's target, oldest first.
 */
export async function discardedRecords(
  later: readonly Pick<OpenRevision, 'before'>[],
  platform: string,
  list: Lister,
): Promise<Discarded[]> {
  const uninstalled = later.flatMap(({ before }) => {
    const deleted = before.flatMap(({ object, fate }) => (fate === 'deleted' ? object : []));
    const releases = deleted.flatMap((object) => releaseRecordedIn(keyOf(object)) ?? []);
    const hidden = deleted.filter(({ metadata }) => metadata.labels?.[TAKEN_OVER_BY] === platform);
    return releases.map((release) => ({ release, records: recordsAmong(hidden, release, releases) }));
  });
  const first = [...groupBy(uninstalled, ({ release }) => releaseRecordKey(release)).values()];
  const all = await Promise.all(first.flatMap(([one]) => one ?? []).map((one) => stillGone(one, list)));
  return all.filter(({ records }) => records.length > 0);
}

/** Flux may keep a release's records in another namespace than its objects. */
function recordsAmong(hidden: readonly KubeObject[], release: HelmRelease, all: readonly HelmRelease[]): KubeObject[] {
  const byHome = groupBy(
    hidden.filter(({ metadata }) => metadata.labels?.name === release.name),
    ({ metadata }) => metadata.namespace,
  );
  const isUnclaimed = (home?: string): boolean =>
    !all.some(({ name, namespace }) => name === release.name && namespace === home);
  return byHome.get(release.namespace) ?? byHome.get([...byHome.keys()].find(isUnclaimed)) ?? [];
}

/** A run that was cut short may have left some, or brought some back. Any other record is of another installation. */
async function stillGone({ release, records }: Discarded, list: Lister): Promise<Discarded> {
  const home = records[0]?.metadata.namespace;
  const present =
    home === undefined ? undefined : await unlessUnknown(() => recordsOf({ ...release, namespace: home }, list));
  const stored = new Set(records.map(firstUidOf));
  const isFree = present?.every(({ object, takenOverBy }) => takenOverBy && stored.has(firstUidOf(object)));
  const keys = new Set(present?.map(({ object }) => keyOf(object)));
  return { release, records: isFree ? records.filter((record) => !keys.has(keyOf(record))) : [] };
}

/** The cluster as it is once they are back. */
export function listingAlso(discarded: readonly Discarded[], list: Lister): Lister {
  const stored = listerOver(discarded.flatMap(({ records }) => records));
  return async (query) => {
    const [live, more] = await Promise.all([list(query), stored(query)]);
    return 'resources' in live && 'resources' in more ? { resources: [...live.resources, ...more.resources] } : live;
  };
}

/** The records of those releases that a plan installs or keeps, and what it says of them. */
export function returningWith(
  { steps }: Plan,
  discarded: readonly Discarded[],
): { records: KubeObject[]; problems: Problem[] } {
  const due = discarded.flatMap(({ release, records }) => {
    const step = steps.find(({ key }) => key === releaseRecordKey(release));
    if (!step || !isManagedStep(step)) return [];
    const problem = warning(
      'records-restored',
      `Rolling ${step.addon} back also restores ${countOf(records.length, 'record')} of the Helm release ${release.namespace}/${release.name}, which it had taken over.`,
      'No change is needed. Helm does not see them, and they block a config that lacks the addon from uninstalling it.',
    );
    return { records, problem: about({ addon: step.addon }, problem) };
  });
  return { records: due.flatMap(({ records }) => records), problems: due.map(({ problem }) => problem) };
}

/** The ids of the addons that a later rollback brought back with their records. To undo that is no sign of broken input. */
export function broughtBack(
  later: readonly Pick<OpenRevision, 'command' | 'created'>[],
  { objects }: Inventory,
): string[] {
  const keys = later.flatMap(({ command, created }) => {
    const names = new Set(created.map((key) => parseKey(key).name));
    const hasRecords = (key: ObjectKey): boolean => names.has(recordName(releaseRecordedIn(key)?.name ?? '', 1));
    return command === 'rollback' ? created.filter(hasRecords) : [];
  });
  return keys.flatMap((key) => objects[key]?.addonId ?? []);
}
