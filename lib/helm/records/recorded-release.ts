import { unlessUnknown } from '../../cluster/snapshot/cluster';
import type { AddonContext } from '../../constructs/contract';
import { fieldsAt } from '../../kubernetes/objects/object';
import type { HelmRelease } from '../../model/snapshot';
import type { Inspection } from '../../render/addons/inspection';
import { findRecords, isUninstalled, readRelease } from './read';

export async function recordedRelease(
  release: HelmRelease,
  { source: { list } }: Inspection,
): ReturnType<AddonContext<unknown>['recordedRelease']> {
  if (!list) return undefined;
  return unlessUnknown(async () => {
    const newest = (await findRecords(release, list)).at(-1);
    if (!newest || isUninstalled(newest)) return undefined;
    const { manifest, body } = await readRelease(newest, list);
    return { manifest, values: fieldsAt(body.config) };
  });
}
