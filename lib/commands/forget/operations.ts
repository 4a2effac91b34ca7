import { inventoryPatch } from '../../cluster/inventory/format';
import { Ownership } from '../../cluster/owners/ownership';
import { clusterOf } from '../../cluster/snapshot/cluster';
import { type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { entriesByAddon, type Inventory, inventoryName } from '../../model/inventory';
import { fieldManagers, OUR_ANNOTATIONS, PLATFORM_LABEL } from '../../model/marks';
import { type ExecutablePlan, type Operation, OPERATIONS_VERSION, type Patch, targetFor } from '../../model/operation';
import type { LiveObject } from '../../model/snapshot';
import { preconditionOn } from '../../plan/write';
import { unique } from '../../support/collections';
import { LABELS, manifestNames, resourceName } from '../../terraform/emit/address';
import { onResources } from '../../terraform/run/operations';
import type { StateEntry } from '../../terraform/run/stack';
import type { PlannedForgetting } from './plan';

const UNMARKED = {
  labels: { [PLATFORM_LABEL]: null },
  annotations: Object.fromEntries(OUR_ANNOTATIONS.map((key) => [key, null])),
};

/**
 * Takes objects out of Terraform's state, takes our marks off them, and then takes them out of the inventory.
 * @param unmarked Objects that earlier operations see to.
 */
export async function forgetting(
  planned: PlannedForgetting,
  unmarked: readonly ObjectKey[] = [],
): Promise<ExecutablePlan> {
  const { platform, inspector, keys, stacks, previousInventory, inventory } = planned;
  const identities = keys.filter((key) => key.includes('/') && !unmarked.includes(key)).map(parseKey);
  const cluster = clusterOf(await inspector.cover(identities));
  const ownership = new Ownership({ cluster, platform, inventory: previousInventory });
  const marked = identities
    .flatMap(({ kind, name, namespace }) => cluster.get(kind, name, namespace) ?? [])
    .filter((live) => live.metadata.labels?.[PLATFORM_LABEL] === platform.name && ownership.entryOf(live));
  const stored = cluster.get('ConfigMap', inventoryName(platform.name), platform.inventoryNamespace);
  const patching = (live: LiveObject, patch: Patch['patch']): Patch => ({
    kind: 'patch',
    target: targetFor(live, live),
    patch,
    precondition: preconditionOn(live, true),
    manager: fieldManagers(platform.name).marks,
  });
  const isForgotten = forgottenIn(planned);
  const operations: Operation[] = [
    ...stacks.flatMap((opened) => onResources('forget', opened, isForgotten)),
    ...marked.map((live) => ({ ...patching(live, { metadata: UNMARKED }), isUnordered: true })),
    ...(stored ? [patching(stored, { data: inventoryPatch(inventory, stored) })] : []),
  ];
  const addonsOf = (one: Inventory): string[] => [...entriesByAddon(one).keys(), ...Object.keys(one.addons)];
  const staying = new Set(addonsOf(inventory));
  const givenUp = { keys, addons: unique(addonsOf(previousInventory)).filter((name) => !staying.has(name)) };
  return { version: OPERATIONS_VERSION, platform: platform.name, served: cluster.snapshot.served, operations, givenUp };
}

function forgottenIn({ keys, unlabelled }: PlannedForgetting): (entry: StateEntry) => boolean {
  const [forgotten, names] = [new Set(keys), new Set(keys.flatMap(manifestNames))];
  // Terraform would take the forgotten labels off. It sets the others again without harm.
  const labelled = new Set(unlabelled.map((key) => resourceName(key)));
  return ({ type, name, guards }) =>
    names.has(name) || forgotten.has(guards ?? `${type}.${name}`) || (type === LABELS && labelled.has(name));
}
