import { groupBy } from '../collections';
import { BrownfieldError } from '../errors';
import type { ObjectKey } from '../kubernetes/identity';
import { at, isFields, isList, type KubeObject, type StringMap, textAt } from '../kubernetes/object';
import { byText } from '../text';
import type { Cluster } from './cluster';
import {
  type AddonLinks,
  EMPTY_INVENTORY,
  type Entry,
  type Flag,
  FLAGS,
  type Inventory,
  inventoryName,
  type PlatformIdentity,
} from './inventory';
import { INVENTORY_LABEL } from './marks';

const INVENTORY_VERSION = '2';
/** It has no `addons` and no `links`, and its entries have no order. */
const FIRST_VERSION = '1';

type Addon = Pick<Entry, 'group' | 'addon'>;

/** The key in `data.objects` under which an addon's entries stand. `data.addons` says what each key means. */
export function sectionOf({ group, addon }: Addon): string {
  return addon === undefined || addon === group ? group : `${group} as ${addon}`;
}

export function formatEntry({ origin, flags, order }: Entry): string {
  return [origin, ...FLAGS.filter((flag) => flags.has(flag)), ...(order === 0 ? [] : [`order=${order}`])].join(' ');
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
  const sections = [...groupBy(inventory.objects, ([, entry]) => sectionOf(entry))];
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: inventoryName(platform.name),
      namespace: platform.inventoryNamespace,
      labels: { [INVENTORY_LABEL]: platform.name },
    },
    data: {
      addons: format(sections.map(([section, entries]) => [section, addonIn(entries.map(([, entry]) => entry))])),
      heldBy: format(inventory.heldBy),
      imported: format(inventory.imported),
      labels: format([...inventory.labels].map(([name, labels]) => [name, sorted(Object.entries(labels))])),
      links: format(inventory.links),
      objects: format(
        sections.map(([section, entries]) => [
          section,
          sorted(entries.map(([key, entry]) => [key, formatEntry(entry)])),
        ]),
      ),
      version: INVENTORY_VERSION,
    },
  };
}

/** Entries from version 1 have no name, and may share a section with those of an addon that is named after its group. */
function addonIn(entries: readonly Entry[]): Partial<Addon> {
  return { group: entries[0]?.group, addon: entries.find(({ addon }) => addon !== undefined)?.addon };
}

export function isFirstVersion(configMap: KubeObject): boolean {
  return textAt(configMap, 'data', 'version') === FIRST_VERSION;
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
  if (version !== INVENTORY_VERSION && version !== FIRST_VERSION) throw corrupt('version');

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
  const addons = version === FIRST_VERSION ? undefined : read('addons', isAddon);
  const objects = new Map<ObjectKey, Entry>();
  for (const [section, entries] of read('objects', isStringMap)) {
    for (const [key, text] of Object.entries(entries)) {
      const entry = parseEntry(text, addons?.get(section) ?? { group: section });
      if (!entry) throw corrupt('objects');
      objects.set(key, entry);
    }
  }
  return {
    objects,
    links: version === FIRST_VERSION ? new Map() : read('links', isLinks),
    labels: read('labels', isStringMap),
    heldBy: read('heldBy', isTextList),
    imported: read('imported', isText),
  };
}

function parseEntry(text: string, { group, addon }: Addon): Entry | undefined {
  const [words = '', position = '0'] = text.split(' order=');
  const [origin, ...flags] = words.split(' ');
  const order = Number(position);
  if ((origin !== 'created' && origin !== 'adopted') || !flags.every(isFlag) || Number.isNaN(order)) return undefined;
  return { group, addon, order, origin, flags: new Set(flags) };
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}

function isTextList(value: unknown): value is string[] {
  return isList(value) && value.every(isText);
}

function isStringMap(value: unknown): value is StringMap {
  return isFields(value) && Object.values(value).every(isText);
}

function isAddon(value: unknown): value is Addon {
  return isStringMap(value) && 'group' in value;
}

function isLinks(value: unknown): value is AddonLinks {
  return isTextList(at(value, 'after')) && isTextList(at(value, 'serves'));
}

function isFlag(word: string): word is Flag {
  return (FLAGS as readonly string[]).includes(word);
}
