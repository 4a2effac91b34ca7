import { unlessUnknown } from '../../../cluster/snapshot/cluster';
import { findRecords, isUninstalled, recordsOf } from '../../../helm/records/read';
import { at } from '../../../kubernetes/objects/object';
import { asText } from '../../../kubernetes/views/tolerant';
import { registerSecrets } from '../../../secrets/text/known';
import type { Subject } from '../decide-others';
import { type Doubt, doubtOf, type Site } from './chart';
import { type Installation, tryInstall } from './collisions';
import { compareRelease, type ExistingRelease } from './existing';
import { entriesOf } from './values';

export type ReleaseFacts =
  | ({ readonly is: 'absent'; readonly hasHistory: boolean } & Installation)
  | ({ readonly is: 'found' } & ExistingRelease)
  | ({ readonly is: 'unread' } & Doubt);

/**
 * Reads all that the decision about a `helm_release` needs.
 * @throws Unknown if it cannot be told whether the release exists
 */
export async function inspectRelease({ instance, object, onExisting }: Subject, site: Site): Promise<ReleaseFacts> {
  const { name, namespace = '' } = object.metadata;
  const release = { name, namespace };
  const { cluster, list } = site;
  registerSecrets(entriesOf(instance.values.set_sensitive).flatMap((one) => asText(at(one, 'value')) ?? []));
  if (!cluster.hasHelmRelease(name, namespace)) {
    const newest = list && (await unlessUnknown(() => recordsOf(release, list)))?.at(-1);
    const hasHistory = isUninstalled(newest) && newest?.takenOverBy === undefined;
    return { is: 'absent', hasHistory, ...(await tryInstall(instance, release, site)) };
  }
  try {
    const newest = list && (await findRecords(release, list)).at(-1);
    if (!list || !newest)
      return { is: 'unread', why: 'a snapshot has no values of releases', remedy: 'Read the live cluster.' };
    if (isUninstalled(newest))
      return { is: 'absent', hasHistory: true, ...(await tryInstall(instance, release, site)) };
    return {
      is: 'found',
      ...(await compareRelease(
        instance,
        newest,
        { ...site, list },
        onExisting === 'reuse' || instance.isInState === true,
      )),
    };
  } catch (cause) {
    return { is: 'unread', ...doubtOf(cause) };
  }
}
