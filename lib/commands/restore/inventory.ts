import { inventoryConfigMap, inventoryPatch } from '../../cluster/inventory/format';
import type { ObjectKey } from '../../kubernetes/objects/identity';
import { fieldsAt, filterEntries, type KubeObject } from '../../kubernetes/objects/object';
import { inventoryName } from '../../model/inventory';
import { fieldManagers, PLATFORM_LABEL } from '../../model/marks';
import { type Create, type Patch, targetFor } from '../../model/operation';
import { released } from '../../plan/decide/prune';
import { preconditionOn } from '../../plan/write';
import { lookUp } from '../../support/collections';
import type { Facts, Restoration } from './decide';

export interface Releasing {
  readonly keys: readonly ObjectKey[];
  readonly operation: Create | Patch;
  /** The inventory as it will be. */
  readonly configMap: KubeObject;
}

/**
 * Lists what was pruned as released. The config that pruned it then leaves it alone, and one that declares it again takes
 * it back. Undefined if the inventory stays as it is.
 */
export function releasing(restorations: readonly Restoration[], { cluster, ownership }: Facts): Releasing | undefined {
  const { platform, inventory: previous } = ownership;
  const entries = restorations.flatMap(({ key, action, image, object }) => {
    const listed = lookUp(previous.objects, key);
    const entry = listed ?? image.entry;
    const isPruned = listed ? listed.flags.includes('deleted') : action !== 'unchanged';
    const isOurs = object.metadata.labels?.[PLATFORM_LABEL] === platform.name;
    return entry && isPruned && isOurs && action !== 'blocked' ? [[key, released(entry)] as const] : [];
  });
  if (entries.length === 0) return undefined;
  const keys = entries.map(([key]) => key);
  const inventory = { ...previous, objects: { ...previous.objects, ...Object.fromEntries(entries) } };
  const managers = fieldManagers(platform.name);
  const stored = cluster.get('ConfigMap', inventoryName(platform.name), platform.inventoryNamespace);
  if (!stored) {
    const object = inventoryConfigMap(platform, { ...inventory, id: platform.id });
    return { keys, configMap: object, operation: { kind: 'create', object, manager: managers.objects } };
  }
  const data = inventoryPatch(inventory, stored);
  return {
    keys,
    configMap: {
      ...stored,
      data: filterEntries({ ...fieldsAt(stored, 'data'), ...fieldsAt(data) }, (_, text) => text !== null),
    },
    operation: {
      kind: 'patch',
      target: targetFor(stored, stored),
      patch: { data },
      precondition: preconditionOn(stored, true),
      manager: managers.marks,
    },
  };
}
