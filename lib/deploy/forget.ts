import { clusterOf } from '../cluster/cluster';
import { Inspector } from '../cluster/inspector';
import { type Inventory, inventoryName, type PlatformIdentity } from '../cluster/inventory';
import { inventoryConfigMap, readInventory } from '../cluster/inventory-format';
import { OUR_ANNOTATIONS, PLATFORM_LABEL } from '../cluster/marks';
import { Ownership } from '../cluster/ownership';
import type { LiveObject } from '../cluster/snapshot';
import { unique } from '../collections';
import { resourceName } from '../emit/terraform/address';
import { BrownfieldError } from '../errors';
import { formatKey, keyOf, matchesKey, NAMESPACE, parseKey } from '../kubernetes/identity';
import { preconditionOn } from '../plan/write';
import { suggest } from '../text';
import type { Session } from './session';
import { TerraformStack } from './terraform-stack';
import { Writer } from './writer';

/**
 * Takes objects out of the inventory and of Terraform's state, and takes our marks off them. Nothing is deleted.
 * @param typed Each as `Kind/name`, `Kind/namespace/name`, or the address of a resource outside the cluster.
 * @returns The keys of what was forgotten.
 */
export async function forget(
  platform: PlatformIdentity,
  typed: readonly string[],
  session: Session,
): Promise<string[]> {
  const inspector = new Inspector(session.api);
  const first = clusterOf(await inspector.cover([{ kind: 'ConfigMap', namespace: platform.inventoryNamespace }]));
  const inventory = readInventory(first, platform);
  const opened = [];
  for (const stack of TerraformStack.written(session, platform.name))
    opened.push({ stack, entries: await stack.open(first.snapshot.cluster.id) });

  const known = unique([
    ...keysIn(inventory),
    ...opened.flatMap(({ entries }) => entries.flatMap(({ guards }) => guards ?? [])),
  ]);
  const keys = typed.map((name) => findKey(name, known, platform));
  const names = keys.map(resourceName);
  for (const { stack, entries } of opened) {
    await stack.forget(
      entries.filter(({ type, name, guards }) => names.includes(name) || keys.includes(guards ?? `${type}.${name}`)),
    );
  }

  const identities = keys.filter((key) => key.includes('/')).map(parseKey);
  const cluster = clusterOf(await inspector.cover(identities));
  const ownership = new Ownership(cluster, platform, inventory);
  const writer = new Writer(session.api, platform.name).learnKinds(cluster);
  const patch = (live: LiveObject, fields: Parameters<Writer['patch']>[1]): Promise<void> =>
    writer.patch({ key: keyOf(live), apiVersion: live.apiVersion, live }, fields, preconditionOn(live, true));
  const unmarked = {
    labels: { [PLATFORM_LABEL]: null },
    annotations: Object.fromEntries(OUR_ANNOTATIONS.map((key) => [key, null])),
  };
  for (const live of identities.flatMap(({ kind, name, namespace }) => cluster.get(kind, name, namespace) ?? [])) {
    const isMarked = live.metadata.labels?.[PLATFORM_LABEL] === platform.name && ownership.entryOf(live);
    if (isMarked) await patch(live, { metadata: unmarked });
  }
  const live = cluster.get('ConfigMap', inventoryName(platform.name), platform.inventoryNamespace);
  const { data } = inventoryConfigMap(platform, without(inventory, keys));
  if (live) await patch(live, { data });
  return keys;
}

const namespaceKey = (name: string): string => formatKey({ kind: NAMESPACE, name });

function keysIn({ objects, labels, imported }: Inventory): string[] {
  return [...objects.keys(), ...[...labels.keys()].map(namespaceKey), ...imported.keys()];
}

function without({ objects, links, labels, heldBy, imported }: Inventory, keys: readonly string[]): Inventory {
  return {
    objects: new Map([...objects].filter(([key]) => !keys.includes(key))),
    labels: new Map([...labels].filter(([name]) => !keys.includes(namespaceKey(name)))),
    links,
    heldBy,
    imported: new Map([...imported].filter(([address]) => !keys.includes(address))),
  };
}

function findKey(typed: string, known: readonly string[], { name }: PlatformIdentity): string {
  const spelled = typed.replace(/^crd\//i, 'CustomResourceDefinition/').replace(/^ns\//i, 'Namespace/');
  const matches = known.filter((key) => key === spelled || matchesKey(spelled, key));
  const [only] = matches;
  if (only !== undefined && matches.length === 1) return only;
  if (only !== undefined)
    throw new BrownfieldError(`${typed} could be ${matches.join(' or ')}.`, 'Give the kind with its API group.');
  const remedy =
    known.length > 0
      ? suggest(typed, known.length > 20 ? known.filter((key) => key.endsWith(`/${parseKey(typed).name}`)) : known)
      : 'It lists nothing.';
  throw new BrownfieldError(
    `Platform ${name} does not list ${typed}.`,
    `Write Kind/name or Kind/namespace/name. ${remedy}`,
  );
}
