import { readInventory } from '../../cluster/inventory/format';
import { findOtherPlatforms } from '../../cluster/inventory/platforms';
import { type Cluster, clusterOf, unlessUnknown } from '../../cluster/snapshot/cluster';
import type { ClusterSource } from '../../cluster/snapshot/source';
import { DEFAULT_INVENTORY_NAMESPACE, EMPTY_INVENTORY, type PlatformIdentity } from '../../model/inventory';
import type { Installation } from '../../model/observed';
import type { Need } from '../../model/snapshot';
import { needsOfInventory, needsToCompare } from './needs';

/** The first reading: the inventory, what it lists, and what addons ask for. Both rendering and planning start from it. */
export async function readInstallation(
  platform: PlatformIdentity,
  source: ClusterSource,
  reads: readonly Need[],
): Promise<{ installation: Installation; cluster: Cluster }> {
  const first = await source.cover([{ kind: 'ConfigMap', namespace: platform.inventoryNamespace }, ...reads]);
  const { inventory, problems } = inventoryIn(clusterOf(first), platform);
  const cluster = clusterOf(await source.cover([...needsOfInventory(inventory), ...needsToCompare(inventory)]));
  const others = inventory
    ? { found: [] }
    : await findOtherPlatforms(platform, cluster, source.list, [DEFAULT_INVENTORY_NAMESPACE]);
  return { installation: { inventory, others, problems }, cluster };
}

function inventoryIn(cluster: Cluster, platform: PlatformIdentity): Omit<Installation, 'others'> {
  return unlessUnknown(
    () => {
      const inventory = readInventory(cluster, platform);
      return { inventory: inventory === EMPTY_INVENTORY ? undefined : inventory, problems: [] };
    },
    (unknown) => ({
      problems: [unknown.asProblem((why) => `The inventory of ${platform.name} is unknown, because ${why}.`)],
    }),
  );
}
