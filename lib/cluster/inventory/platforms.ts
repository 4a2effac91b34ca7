import type { ObjectKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { DEFAULT_INVENTORY_NAMESPACE, inventoryName, isManaged, type PlatformIdentity } from '../../model/inventory';
import { INVENTORY_LABEL } from '../../model/marks';
import type { InstalledPlatform, OtherPlatforms } from '../../model/observed';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import type { Cluster } from '../snapshot/cluster';
import type { Lister, Listing } from '../snapshot/source';
import { parseInventory } from './format';

/** The inventories among some ConfigMaps. One that cannot be parsed is reported when its own platform is planned. */
export function platformsAmong(configMaps: readonly KubeObject[]): InstalledPlatform[] {
  return configMaps.flatMap((configMap) => {
    const { name: stored, namespace: inventoryNamespace = '', labels } = configMap.metadata;
    const name = labels?.[INVENTORY_LABEL];
    if (name === undefined || stored !== inventoryName(name)) return [];
    try {
      return { name, inventoryNamespace, inventory: parseInventory(configMap) };
    } catch (cause) {
      if (BrownfieldError.is(cause)) return [];
      throw cause;
    }
  });
}

/**
 * The other platforms, those of our own name included. A saved snapshot has every inventory that could be read.
 * @param namespaces Where to look if the whole cluster may not be listed.
 */
export async function findOtherPlatforms(
  ours: PlatformIdentity,
  cluster: Cluster,
  list: Lister | undefined,
  namespaces: readonly string[],
): Promise<OtherPlatforms> {
  const among = (configMaps: readonly KubeObject[], unread?: string): OtherPlatforms => ({
    found: platformsAmong(configMaps).filter(
      ({ name, inventoryNamespace }) => name !== ours.name || inventoryNamespace !== ours.inventoryNamespace,
    ),
    unread,
  });
  if (!list) return among(cluster.listKnown('ConfigMap'), cluster.snapshot.unread.ConfigMap);

  const listIn = (namespace?: string): Promise<Listing> =>
    list({ kind: 'ConfigMap', namespace, label: INVENTORY_LABEL });
  const everywhere = await listIn();
  if ('resources' in everywhere) return among(everywhere.resources);
  const listings = await Promise.all(unique([ours.inventoryNamespace, ...namespaces]).map(listIn));
  return among(
    listings.flatMap((listing) => ('resources' in listing ? listing.resources : [])),
    everywhere.unread,
  );
}

/** Every platform whose inventory can be read. */
export async function findPlatforms(cluster: Cluster, list: Lister | undefined): Promise<readonly InstalledPlatform[]> {
  const none = { name: '', inventoryNamespace: DEFAULT_INVENTORY_NAMESPACE };
  return (await findOtherPlatforms(none, cluster, list, [])).found;
}

export function describePlatform({ name, inventoryNamespace }: PlatformIdentity, ours: PlatformIdentity): string {
  return `brownfield platform ${name}${name === ours.name ? `, whose inventory is in ${inventoryNamespace}` : ''}`;
}

/** A platform of our name, with its inventory elsewhere, that manages an object. Marks cannot tell the two apart. */
export function namesakeListing(
  key: ObjectKey,
  ours: PlatformIdentity,
  { found }: OtherPlatforms,
): InstalledPlatform | undefined {
  return found.find(({ name, inventory }) => {
    const entry = inventory.objects[key];
    return name === ours.name && entry !== undefined && isManaged(entry);
  });
}
