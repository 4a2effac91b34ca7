import { type ApiClient, ApiError, hasStatus, resourcePath } from '../cluster/client/api';
import { describeTarget } from '../cluster/client/kubeconfig';
import { listKind } from '../cluster/client/lister';
import { parseInventory } from '../cluster/inventory/format';
import { requireMatch } from '../cluster/inventory/identity';
import { platformsAmong } from '../cluster/inventory/platforms';
import type { KubeObject } from '../kubernetes/objects/object';
import { DEFAULT_INVENTORY_NAMESPACE, inventoryName, type PlatformIdentity } from '../model/inventory';
import { INVENTORY_LABEL } from '../model/marks';
import type { InstalledPlatform } from '../model/observed';
import { BrownfieldError } from '../support/errors';
import { listOf } from '../support/text';
import { objectsIn } from './live-objects';

export interface WantedPlatform extends Omit<PlatformIdentity, 'inventoryNamespace'> {
  /** @default kube-system, or else the only namespace that has an inventory of that name */
  readonly inventoryNamespace?: string;
}

const CONFIG_MAPS = { ConfigMap: { plural: 'configmaps', namespaced: true, versions: ['v1'] } };

export async function findInventory(api: ApiClient, wanted: WantedPlatform): Promise<InstalledPlatform> {
  const found = await findByName(api, wanted);
  // Reading takes no id. But another platform's health, or another cluster's, must not pass for this one's.
  requireMatch({ ...found, id: wanted.id ?? found.inventory.id, fleetEntry: wanted.fleetEntry }, found.inventory);
  return found;
}

async function findByName(api: ApiClient, wanted: WantedPlatform): Promise<InstalledPlatform> {
  const { name, inventoryNamespace = DEFAULT_INVENTORY_NAMESPACE } = wanted;
  const where = `ConfigMap ${inventoryNamespace}/${inventoryName(name)}`;
  try {
    const configMap = await api.request(resourcePath('v1', 'configmaps', inventoryNamespace, inventoryName(name)));
    return { name, inventoryNamespace, inventory: parseInventory(configMap as KubeObject) };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (!hasStatus(error, 404)) {
      throw new BrownfieldError(
        `The inventory of platform ${name}, ${where}, could not be read: ${error.message}`,
        hasStatus(error, 403)
          ? `Grant "get" on configmaps in the namespace ${inventoryNamespace}. If the inventory is elsewhere, use a config that sets "inventoryNamespace".`
          : 'Fix that, and run the command again.',
      );
    }
  }

  const all = platformsAmong(
    objectsIn(await listKind(api, CONFIG_MAPS, { kind: 'ConfigMap', label: INVENTORY_LABEL })),
  );
  const [namesake, ...more] = all.filter((platform) => platform.name === name);
  if (wanted.inventoryNamespace === undefined && namesake && more.length === 0) return namesake;
  const known = all.map((platform) => `${platform.name} (inventory in ${platform.inventoryNamespace})`);
  throw new BrownfieldError(
    `Platform ${name} is unknown in ${describeTarget(api.target)}: there is no inventory, ${where}.`,
    `Check the name and the context, or apply the platform first.${known.length > 0 ? ` This cluster has ${listOf(known, 10)}.` : ''}`,
  );
}
