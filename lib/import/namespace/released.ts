import { findPlatforms } from '../../cluster/inventory/platforms';
import type { Cluster } from '../../cluster/snapshot/cluster';
import type { Lister } from '../../cluster/snapshot/source';
import { ejectedMetadata } from '../../helm/eject/objects';
import { keyOf } from '../../kubernetes/objects/identity';
import { type KubeObject, withMetadata } from '../../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../../model/marks';

/** An object that a platform has released keeps its marks, though nobody manages it. Here it loses them. */
export async function withReleasedUnmarked(
  objects: readonly KubeObject[],
  cluster: Cluster,
  list: Lister,
): Promise<readonly KubeObject[]> {
  if (objects.every(({ metadata }) => metadata.labels?.[PLATFORM_LABEL] === undefined)) return objects;
  const found = await findPlatforms(cluster, list);
  return objects.map((object) => {
    const platform = object.metadata.labels?.[PLATFORM_LABEL];
    const entries = found.flatMap(({ name, inventory }) =>
      name === platform ? (inventory.objects[keyOf(object)] ?? []) : [],
    );
    if (platform === undefined || entries.length === 0 || entries.some(({ flags }) => !flags.includes('released')))
      return object;
    const { labels, annotations } = ejectedMetadata(object, platform);
    return withMetadata(object, { labels, annotations });
  });
}
