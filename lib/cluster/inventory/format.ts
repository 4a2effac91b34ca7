import { digestOf } from '../../kubernetes/objects/digest';
import type { ObjectKey } from '../../kubernetes/objects/identity';
import {
  at,
  fieldsAt,
  isFields,
  isList,
  type KubeObject,
  mapValues,
  pick,
  type StringMap,
  textAt,
  withValueAt,
} from '../../kubernetes/objects/object';
import {
  type AddonLinks,
  type AddonSummary,
  EMPTY_INVENTORY,
  type Entry,
  type Flag,
  FLAGS,
  type Inventory,
  inventoryName,
  type PlatformIdentity,
} from '../../model/inventory';
import { INVENTORY_LABEL } from '../../model/marks';
import { groupBy, lookUp, memoized, type Table, unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { byText } from '../../support/text';
import type { Cluster } from '../snapshot/cluster';

const INVENTORY_VERSION = '2';
/** It has no `addons`, `labelledBy`, `links` or `parts`, and its entries have no order. */
const FIRST_VERSION = '1';

/** The fields of `data` that are written only where they have content. An earlier brownfield wrote none of them. */
export const OPTIONAL_FIELDS = [
  'created',
  'dependencies',
  'fleetEntry',
  'id',
  'nodeNeeds',
  'reuses',
  'summaries',
] as const;

type Addon = Pick<Entry, 'addonId' | 'addon'>;

/**
 * The key in `data.objects` under which an addon's entries stand. `data.addons` says what a key means, unless it is
 * both the addon's id and its name.
 */
export function sectionOf({ addonId, addon }: Addon): string {
  if (addon === undefined) return `${addonId} (unnamed)`;
  return addon === addonId ? addonId : `${addonId} as ${addon}`;
}

/** The flags that the inventory spells differently. Its spelling is permanent. */
const STORED_AS: Partial<Record<Flag, string>> = { 'schema-kept': 'as-it-stands', 'ours-until-edited': 'yielding' };

function storedWord(flag: Flag): string {
  return STORED_AS[flag] ?? flag;
}

export function formatEntry({ origin, flags, order }: Entry): string {
  return [
    origin,
    ...FLAGS.filter((flag) => flags.includes(flag)).map(storedWord),
    ...(order === 0 ? [] : [`order=${order}`]),
  ].join(' ');
}

/** @throws Unknown */
export function readInventory(cluster: Cluster, { name, inventoryNamespace }: PlatformIdentity): Inventory {
  const configMap = cluster.get('ConfigMap', inventoryName(name), inventoryNamespace);
  return configMap ? parseInventory(configMap) : EMPTY_INVENTORY;
}

export function inventoryConfigMap(platform: PlatformIdentity, inventory: Inventory): KubeObject {
  const addons = Object.values(inventory.objects)
    .filter(({ addonId, addon }) => addon !== addonId)
    .map(({ addonId, addon }) => [sectionOf({ addonId, addon }), { group: addonId, addon }] as const);
  const { heldBy, imported, labels, objects } = commonData(inventory, sectionOf);
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: inventoryName(platform.name),
      namespace: platform.inventoryNamespace,
      labels: { [INVENTORY_LABEL]: platform.name },
    },
    data: {
      addons: format(Object.fromEntries(addons)),
      ...(Object.keys(inventory.created).length > 0 ? { created: format(inventory.created) } : {}),
      ...(inventory.dependencies.length > 0 ? { dependencies: formatDependencies(inventory.dependencies) } : {}),
      ...(inventory.fleetEntry === undefined ? {} : { fleetEntry: inventory.fleetEntry }),
      heldBy,
      ...(inventory.id === undefined ? {} : { id: inventory.id }),
      imported,
      labelledBy: formatNested(inventory.labelledBy),
      labels,
      links: format(inventory.links),
      ...(Object.keys(inventory.nodeNeeds).length > 0 ? { nodeNeeds: format(inventory.nodeNeeds) } : {}),
      objects,
      parts: formatNested(inventory.parts),
      ...(Object.keys(inventory.reuses).length > 0 ? { reuses: format(inventory.reuses) } : {}),
      ...(Object.keys(inventory.summaries).length > 0 ? { summaries: formatNested(inventory.summaries) } : {}),
      version: INVENTORY_VERSION,
    },
  };
}

/** The answers stand beside the rest, and are no part of its digest: they change nothing about what is managed. */
export function withAnswers(configMap: KubeObject, answers: Table<readonly string[]>): KubeObject {
  return withValueAt(
    configMap,
    ['data', 'answers'],
    JSON.stringify(sorted(Object.entries(answers).filter(([, known]) => known.length > 0))),
  );
}

/** Like the answers, it stands beside the rest. */
export function withHome(configMap: KubeObject, home: string | undefined): KubeObject {
  return home === undefined ? configMap : withValueAt(configMap, ['data', 'home'], home);
}

/** The data for a patch of the stored inventory, in the version that it has: only a plan knows enough to migrate it. */
export function inventoryPatch(platform: PlatformIdentity, inventory: Inventory, stored: KubeObject): unknown {
  return isFirstVersion(stored)
    ? commonData(inventory, ({ addonId }) => addonId)
    : {
        ...Object.fromEntries(OPTIONAL_FIELDS.map((field) => [field, null])),
        ...fieldsAt(inventoryConfigMap(platform, inventory), 'data'),
        // Only a plan changes whose it is.
        ...pick(fieldsAt(stored, 'data'), ['fleetEntry', 'id']),
      };
}

/** The fields that every version has. */
function commonData(
  { heldBy, imported, labels, objects }: Inventory,
  section: (entry: Entry) => string,
): Record<'heldBy' | 'imported' | 'labels' | 'objects', string> {
  const sections = [...groupBy(Object.entries(objects), ([, entry]) => section(entry))].map(
    ([name, entries]) => [name, sorted(entries.map(([key, entry]) => [key, formatEntry(entry)]))] as const,
  );
  return {
    heldBy: format(heldBy),
    imported: format(imported),
    labels: formatNested(labels),
    objects: format(Object.fromEntries(sections)),
  };
}

/** A line for each: short digests of the keys that come first, ">", and those that come next. Keys would not fit. */
function formatDependencies(dependencies: Inventory['dependencies']): string {
  const digests = (keys: readonly ObjectKey[]): string => keys.map(shortDigest).sort().join(' ');
  return unique(dependencies.map(({ first, next }) => `${digests(first)}>${digests(next)}`))
    .sort()
    .join('\n');
}

/** They only order deletions, so what names no listed object is passed over. */
function parseDependencies(text: string | undefined, listed: Iterable<ObjectKey>): Inventory['dependencies'] {
  if (text === undefined) return [];
  const byDigest = new Map([...listed].map((key) => [shortDigest(key), key]));
  return text.split('\n').flatMap((line) => {
    const [first = [], next = []] = line
      .split('>')
      .map((side) => side.split(' ').flatMap((one) => byDigest.get(one) ?? []));
    return first.length > 0 && next.length > 0 ? { first, next } : [];
  });
}

const shortDigest: (key: ObjectKey) => string = memoized((key) => digestOf(key, 10));

function sorted<Value>(entries: Iterable<readonly [string, Value]>): Record<string, Value> {
  return Object.fromEntries([...entries].sort((left, right) => byText(left[0], right[0])));
}

function format(table: Table<unknown>): string {
  return JSON.stringify(sorted(Object.entries(table)), null, 1);
}

function formatNested(tables: Table<object>): string {
  return format(mapValues(tables, (table) => sorted(Object.entries(table))));
}

export function isFirstVersion(configMap: KubeObject): boolean {
  return textAt(configMap, 'data', 'version') === FIRST_VERSION;
}

export function parseInventory(configMap: KubeObject): Inventory {
  const where = `The inventory, ConfigMap ${configMap.metadata.namespace ?? ''}/${configMap.metadata.name},`;
  const corrupt = (field: string): BrownfieldError =>
    new BrownfieldError(
      `${where} is unreadable at data.${field}.`,
      'Restore it from a backup. Or delete it: the next apply rebuilds it from the config, and prunes nothing.',
    );
  const version = textAt(configMap, 'data', 'version');
  if (Number(version) > Number(INVENTORY_VERSION)) {
    throw new BrownfieldError(
      `${where} has version ${version ?? ''}, which this brownfield cannot read.`,
      'Upgrade brownfield.',
    );
  }
  if (version !== INVENTORY_VERSION && version !== FIRST_VERSION) throw corrupt('version');

  const read = <Value>(field: string, isValid: (value: unknown) => value is Value): Table<Value> => {
    let map: unknown;
    try {
      map = JSON.parse(textAt(configMap, 'data', field) ?? '');
    } catch {
      throw corrupt(field);
    }
    if (!isFields(map) || !Object.values(map).every(isValid)) throw corrupt(field);
    return map as Table<Value>;
  };
  const isFirst = version === FIRST_VERSION;
  const readNewer: typeof read = (field, isValid) => (isFirst ? {} : read(field, isValid));
  const readOptional: typeof read = (field, isValid) =>
    at(configMap, 'data', field) === undefined ? {} : read(field, isValid);
  const addons = readNewer('addons', isAddon);
  const objects = new Map<ObjectKey, Entry>();
  for (const [section, entries] of Object.entries(read('objects', isStringMap))) {
    const { group, addon } = lookUp(addons, section) ?? { group: section, addon: isFirst ? undefined : section };
    for (const [key, text] of Object.entries(entries)) {
      const entry = parseEntry(text, { addonId: group, addon });
      if (!entry) throw corrupt('objects');
      objects.set(key, entry);
    }
  }
  return {
    id: textAt(configMap, 'data', 'id'),
    fleetEntry: textAt(configMap, 'data', 'fleetEntry'),
    home: textAt(configMap, 'data', 'home'),
    objects: Object.fromEntries(objects),
    links: readNewer('links', isLinks),
    labelledBy: readNewer('labelledBy', isListMap),
    parts: readNewer('parts', isListMap),
    labels: read('labels', isStringMap),
    heldBy: read('heldBy', isTextList),
    imported: read('imported', isText),
    created: readOptional('created', (value) => value === 'declared' || value === 'deleted'),
    reuses: readOptional('reuses', isTextList),
    summaries: readOptional('summaries', isSummary),
    nodeNeeds: readOptional('nodeNeeds', isTextList),
    dependencies: parseDependencies(textAt(configMap, 'data', 'dependencies'), objects.keys()),
    answers: at(configMap, 'data', 'answers') === undefined ? undefined : read('answers', isTextList),
  };
}

function parseEntry(text: string, { addonId, addon }: Addon): Entry | undefined {
  const [, words = '', position = '0'] = /^(.*?)(?: order=(\S+))?$/.exec(text) ?? [];
  const [origin, ...stored] = words.split(' ');
  const flags = stored.map((word) => FLAGS.find((flag) => storedWord(flag) === word));
  const order = Number(position);
  if (
    (origin !== 'created' && origin !== 'adopted') ||
    !flags.every((flag) => flag !== undefined) ||
    Number.isNaN(order)
  )
    return undefined;
  return { addonId, addon, order, origin, flags: FLAGS.filter((flag) => flags.includes(flag)) };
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

function isListMap(value: unknown): value is Record<string, string[]> {
  return isFields(value) && Object.values(value).every(isTextList);
}

function isAddon(value: unknown): value is { group: string; addon?: string } {
  return isStringMap(value) && 'group' in value;
}

function isLinks(value: unknown): value is AddonLinks {
  return isTextList(at(value, 'after')) && isTextList(at(value, 'serves'));
}

function isSummary(value: unknown): value is AddonSummary {
  return (
    typeof at(value, 'isReused') === 'boolean' &&
    isTextList(at(value, 'equivalents')) &&
    isTextList(at(value, 'reusedObjects'))
  );
}
