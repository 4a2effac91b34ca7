import { Unknown } from '../cluster/cluster';
import { findRecords, isUninstalled, readRelease } from '../cluster/helm-records';
import type { HelmRelease } from '../cluster/snapshot';
import type { AddonContext } from '../constructs/contract';
import { fieldsAt } from '../kubernetes/object';
import type { Inspection } from './inspection';

export async function recordedRelease(
  release: HelmRelease,
  { source: { list } }: Inspection,
): ReturnType<AddonContext<unknown>['recordedRelease']> {
  if (!list) return undefined;
  try {
    const newest = (await findRecords(release, list)).at(-1);
    if (!newest || isUninstalled(newest)) return undefined;
    const { manifest, body } = await readRelease(newest, list);
    return { manifest, values: fieldsAt(body.config) };
  } catch (cause) {
    if (Unknown.is(cause)) return undefined;
    throw cause;
  }
}
