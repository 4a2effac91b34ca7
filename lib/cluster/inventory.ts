import { groupBy } from '../collections';
import { BrownfieldError } from '../errors';
import { type KindId, type ObjectKey } from '../kubernetes/identity';
import { isFields, isList, type KubeObject, type StringMap, textAt } from '../kubernetes/object';
import { byText } from '../text';
import type { Cluster } from './cluster';
import { INVENTORY_LABEL, type Origin } from './marks';

const INVENTORY_VERSION = '1';
export const DEFAULT_INVENTORY_NAMESPACE = 'kube-system';

const FLAGS = ['retained', 'as-it-stands', 'forced', 'yielding', 'released', 'deleted'] as const;

/**
 * - `retained`: never deleted by us. Once set it stays, because Terraform's guard is keyed on it.
 * - `as-it-stands`: a CRD whose spec we never write.
 * - `forced`: we have taken fields back from another manager. It stays, so that Terraform's plan stays empty.
 * - `yielding`: ours only until someone else writes to it.
 * - `released`: no longer in our care, and left in place.
 * - `deleted`: no longer declared, and to be deleted if it is still there.
 */
export type Flag = (typeof FLAGS)[number];

export interface Entry {
  /** The addon that declared the object, by what it is and not by what the user named it. */
  readonly group: string;
  readonly origin: Origin;
  readonly flags: ReadonlySet<Flag>;
}

/** What a platform has managed or released. It is stored in a ConfigMap in the cluster. */
export interface Inventory {
  readonly objects: ReadonlyMap<ObjectKey, Entry>;
  /** Per namespace, the labels that we added. A label that was there before is never ours to remove. */
  readonly labels: ReadonlyMap<string, StringMap>;
  /** Per group, the kinds whose objects would lose their data if the addon were removed. */
  readonly heldBy: ReadonlyMap<string, readonly KindId[]>;
  /** Terraform resources outside the cluster that were imported, by address, with the group that declared them. */
  readonly imported: ReadonlyMap<string, string>;
}

export interface PlatformIdentity {
  readonly name: string;
  readonly inventoryNamespace: string;
}

export const EMPTY_INVENTORY: Inventory = {
  objects: new Map(),
  labels: new Map(),
  heldBy: new Map(),
  imported: new Map(),
};

export function inventoryName(platform: string): string {
  return `brownfield-${platform}`;
}

/** The group of what an addon adds beside an equivalent that it reuses. Those objects do not make it installed. */
export function reusedGroup(group: string): string {
  return `${group} (reused)`;
}

export function withFlags(entry: Entry, changes: Partial<Record<Flag, boolean>>): Entry {
  return { ...entry, flags: new Set(FLAGS.filter((flag) => changes[flag] ?? entry.flags.has(flag))) };
}

export function isManaged(entry: Entry): boolean {
  return !entry.flags.has('released') && !entry.flags.has('deleted');
}

export function formatEntry({ origin, flags }: Entry): string {
  return [origin, ...FLAGS.filter((flag) => flags.has(flag))].join(' ');
}

/** @throws Unknown */
export function readInventory(cluster: Cluster, { name, inventoryNamespace }: PlatformIdentity): Inventory {
  const configMap = cluster.get('ConfigMap', inventoryName(name), inventoryNamespace);
  return configMap ? parseInventory(configMap) : EMPTY_INVENTORY;
}

export function inventoryConfigMap(platform: PlatformIdentity, inventory: Inventory): KubeObject {
  const sorted = <Value>(entries: Iterable<readonly [string, Value]>): Record<string, Value> =>
    Object.fromEntries([...entries].sort(([left], [right]) => byText(left, right)));
  const format = (entries: Iterable<readonly [string, unknown]>): string => JSON.stringify(sorted(entries), null, 1);
  const groups = [...groupBy(inventory.objects, ([, entry]) => entry.group)];
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: inventoryName(platform.name),
      namespace: platform.inventoryNamespace,
      labels: { [INVENTORY_LABEL]: platform.name },
    },
    data: {
      heldBy: format(inventory.heldBy),
      imported: format(inventory.imported),
      labels: format([...inventory.labels].map(([name, labels]) => [name, sorted(Object.entries(labels))])),
      objects: format(
        groups.map(([group, entries]) => [group, sorted(entries.map(([key, entry]) => [key, formatEntry(entry)]))]),
      ),
      version: INVENTORY_VERSION,
    },
  };
}

export function parseInventory(configMap: KubeObject): Inventory {
  const where = `The inventory, ConfigMap ${configMap.metadata.namespace ?? ''}/${configMap.metadata.name},`;
  const corrupt = (field: string): BrownfieldError =>
    new BrownfieldError(
      `${where} is unreadable at data.${field}.`,
      'Restore it from a backup. Or delete it: the next apply lists again what is declared, and prunes nothing else.',
    );
  const version = textAt(configMap, 'data', 'version');
  if (Number(version) > Number(INVENTORY_VERSION)) {
    throw new BrownfieldError(
      `${where} has version ${version ?? ''}, which this brownfield cannot read.`,
      'Upgrade brownfield.',
    );
  }
  if (version !== INVENTORY_VERSION) throw corrupt('version');

  const read = <Value>(field: string, isValid: (value: unknown) => value is Value): Map<string, Value> => {
    let map: unknown;
    try {
      map = JSON.parse(textAt(configMap, 'data', field) ?? '');
    } catch {
      throw corrupt(field);
    }
    if (!isFields(map) || !Object.values(map).every(isValid)) throw corrupt(field);
    return new Map(Object.entries(map as Record<string, Value>));
  };
  const objects = new Map<ObjectKey, Entry>();
  for (const [group, entries] of read('objects', isStringMap)) {
    for (const [key, words] of Object.entries(entries)) {
      const [origin, ...flags] = words.split(' ');
      if ((origin !== 'created' && origin !== 'adopted') || !flags.every(isFlag)) throw corrupt('objects');
      objects.set(key, { group, origin, flags: new Set(flags) });
    }
  }
  return {
    objects,
    labels: read('labels', isStringMap),
    heldBy: read('heldBy', (value): value is string[] => isList(value) && value.every(isText)),
    imported: read('imported', isText),
  };
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}

function isStringMap(value: unknown): value is StringMap {
  return isFields(value) && Object.values(value).every(isText);
}

function isFlag(word: string): word is Flag {
  return (FLAGS as readonly string[]).includes(word);
}
