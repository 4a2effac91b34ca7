import { unlessUnknown } from '../../cluster/snapshot/cluster';
import type { Lister } from '../../cluster/snapshot/source';
import type { Inheritance } from '../../model/inheritance';
import { fieldManagers } from '../../model/marks';
import { type Delete, type ObjectOperation, targetFor } from '../../model/operation';
import type { Plan } from '../../model/plan';
import type { HelmRelease } from '../../model/snapshot';
import { preconditionOn } from '../../plan/write';
import { findRecords, type HelmRecord, HIDDEN_OWNER, recordName, TAKEN_OVER_BY } from './read';

/** Hides the releases that a plan takes over, so that no later `helm uninstall` or `helm upgrade` touches their objects. */
export function hidingReleases({ inheritances, platform }: Plan): ObjectOperation[] {
  return inheritances.flatMap((inheritance) => hiding(inheritance, platform.name));
}

function hiding({ name, namespace, records, hasFirstRecord }: Inheritance, platform: string): ObjectOperation[] {
  const [oldest] = records;
  if (!oldest) return [];
  const home = oldest.metadata.namespace ?? namespace;
  const labels = { owner: HIDDEN_OWNER, [TAKEN_OVER_BY]: platform };
  const manager = fieldManagers(platform).marks;
  const subject = `the Helm release ${namespace}/${name}`;
  const standIn = {
    apiVersion: 'v1',
    kind: oldest.kind,
    metadata: {
      name: recordName(name, 1),
      namespace: home,
      labels: { ...labels, name, version: '1', status: 'superseded' },
    },
  };
  return [
    ...(hasFirstRecord ? [] : [{ kind: 'create', object: standIn, manager } as const]),
    // The newest goes last: until then, a run that is cut short leaves Helm a whole release.
    ...records.map((record): ObjectOperation => ({
      kind: 'patch',
      target: targetFor(record, record),
      patch: { metadata: { labels } },
      precondition: preconditionOn(record, true),
      manager,
    })),
    {
      kind: 'expect-none',
      kinds: ['Secret', 'ConfigMap'],
      namespace: home,
      labelSelector: `name=${name},owner=helm`,
      fault: `Helm has changed ${subject} since the plan was made.`,
      progress: `take over ${subject}`,
    },
  ];
}

/** The history of a release that was taken over goes when that is uninstalled, so that Helm can use its name again. */
export async function discardingHiddenRecords(release: HelmRelease, platform: string, list: Lister): Promise<Delete[]> {
  const isOurs = ({ takenOverBy }: HelmRecord): boolean => takenOverBy === platform;
  // Whoever took a release over could read its records.
  const records = await unlessUnknown(
    () => findRecords(release, list, isOurs),
    () => [],
  );
  return records.filter(isOurs).map(({ object }) => ({
    kind: 'delete',
    target: targetFor(object, object),
    precondition: preconditionOn(object, true),
  }));
}
