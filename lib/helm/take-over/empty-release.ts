import { Unknown } from '../../cluster/snapshot/cluster';
import type { Lister } from '../../cluster/snapshot/source';
import { parseKey } from '../../kubernetes/objects/identity';
import { type Problem, warning } from '../../model/problem';
import type { HelmRelease } from '../../model/snapshot';
import { BrownfieldError } from '../../support/errors';
import type { ReleaseInspection } from '../inspection';
import { findRecords, readRelease, resourcesIn } from '../records/read';
import { objectsOf } from '../records/stored-objects';

/** A warning if Helm is seen to have only records of a release, and none of its objects. That is no installation. */
export async function emptyReleaseWarning(
  release: HelmRelease,
  inspection: ReleaseInspection,
): Promise<Problem | undefined> {
  const { list } = inspection.source;
  try {
    return list && (await warningIfEmpty(release, inspection, list));
  } catch (cause) {
    // What cannot be read may well be installed.
    if (Unknown.is(cause) || BrownfieldError.is(cause)) return undefined;
    throw cause;
  }
}

async function warningIfEmpty(
  release: HelmRelease,
  { cluster }: ReleaseInspection,
  list: Lister,
): Promise<Problem | undefined> {
  const newest = (await findRecords(release, list)).at(-1);
  // Helm may be at work on it right now.
  if (!newest || newest.object.metadata.labels?.status?.startsWith('pending')) return undefined;
  const stored = await readRelease(newest, list);
  const keys = [...objectsOf(stored.manifest, stored, cluster).keys()];
  if (keys.length === 0) return undefined;
  for (const key of keys) if (resourcesIn(await list(parseKey(key)), key).length > 0) return undefined;
  const { kind, metadata } = newest.object;
  return warning(
    'release-empty',
    `Helm has a record of the release ${release.namespace}/${release.name}, but none of its objects exists, so the chart is installed. "helm uninstall" would delete it again.`,
    `If you need its values, save them with "helm get values". Then delete the records: kubectl delete ${kind.toLowerCase()} -n ${metadata.namespace ?? ''} -l owner=helm,name=${release.name}`,
  );
}
