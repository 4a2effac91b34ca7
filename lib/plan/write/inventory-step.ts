import { type Inventory, inventoryConfigMap } from '../../cluster/inventory';
import { keyOf, NAMESPACE } from '../../kubernetes/identity';
import type { KubeObject } from '../../kubernetes/object';
import type { Surroundings } from '../decide';
import type { Declaration } from '../declaration';
import { mismatches } from '../diff/difference';
import { withMarks } from './marks';
import { INVENTORY_GROUP } from '../schedule/order';
import { error, type Step } from '../step';

const CONFIG_MAP_BYTES = 1024 * 1024;

/** The step that writes the inventory itself. */
export function inventoryStep(inventory: Inventory, { cluster, ownership: { platform } }: Surroundings): Step {
  const object: KubeObject = inventoryConfigMap(platform, inventory);
  const key = keyOf(object);
  const entry = { group: INVENTORY_GROUP, origin: 'created', flags: new Set(['retained'] as const) } as const;
  const declaration: Declaration = {
    object,
    addon: platform.name,
    group: INVENTORY_GROUP,
    place: platform.name,
    depth: 0,
    onExisting: 'auto',
    handling: {},
  };
  const live = cluster.glimpse('ConfigMap').find((configMap) => keyOf(configMap) === key);
  const action = !live ? 'create' : mismatches(object, live).length > 0 ? 'update' : 'unchanged';
  const bytes = Object.values(object.data as Record<string, string>).reduce(
    (sum, text) => sum + Buffer.byteLength(text),
    0,
  );
  const tooLarge = error(
    'inventory-too-large',
    `The inventory of ${platform.name} would not fit in a ConfigMap.`,
    'Split the platform in two.',
  );
  const home = platform.inventoryNamespace;
  const isHomeless = cluster.snapshot.read[NAMESPACE] === 'everywhere' && !cluster.get(NAMESPACE, home);
  const homeless = error(
    'missing-namespace',
    `The inventory's namespace ${home} does not exist.`,
    'Create it first: the inventory is written before all else.',
  );
  return {
    key,
    apiVersion: 'v1',
    addon: platform.name,
    action,
    reason: 'the inventory of what this platform manages',
    entry,
    live,
    manifest: withMarks(declaration, entry, platform.name),
    problems: [...(bytes > CONFIG_MAP_BYTES ? [tooLarge] : []), ...(isHomeless ? [homeless] : [])],
  };
}
