import { digestOf } from '../../kubernetes/objects/digest';
import type { ObjectKey } from '../../kubernetes/objects/identity';
import {
  at,
  fieldsAt,
  filterEntries,
  isEmpty,
  type KubeObject,
  mapValues,
  pick,
  type StringMap,
  textAt,
  withValueAt,
} from '../../kubernetes/objects/object';
import { parseStrictJson } from '../../kubernetes/yaml/json';
import {
  type AddonIdentity,
  type AddonRecord,
  EMPTY_INVENTORY,
  type Entry,
  type Flag,
  FLAGS,
  type Inventory,
  inventoryName,
  isManaged,
  labelledBy,
  type Listed,
  type PlatformIdentity,
  recorded,
  type RollbackMark,
} from '../../model/inventory';
import { INVENTORY_LABEL } from '../../model/marks';
import { groupBy, lookUp, memoized, type Table, unique } from '../../support/collections';
import { byText } from '../../support/text';
import type { Cluster } from '../snapshot/cluster';
import { inCurrentVersion, isFirstVersion } from './migrate';
import { corrupt, INVENTORY_VERSION, readField, readOptional, requireKnownVersion, type Section } from './stored';

/** The fields of `data` that are written only where they have content. An earlier brownfield wrote none of them. */
export const OPTIONAL_FIELDS = [
  'created',
  'dependencies',
  'fleetEntry',
  'id',
  'nodeNeeds',
  'outside',
  'reuses',
  'summaries',
] as const;

const REUSED = ' (reused)';

/** The flags that the inventory spells differently. Its spelling is permanent. */
const STORED_AS: Partial<Record<Flag, string>> = { 'schema-kept': 'as-it-stands', 'ours-until-edited': 'yielding' };

/** @throws Unknown */
export function readInventory(cluster: Cluster, { name, inventoryNamespace }: PlatformIdentity): Inventory {
  const configMap = cluster.get('ConfigMap', inventoryName(name), inventoryNamespace);
  return configMap ? parseInventory(configMap) : EMPTY_INVENTORY;
}

export function parseInventory(stored: KubeObject): Inventory {
  requireKnownVersion(stored);
  const configMap = inCurrentVersion(stored);
  const objects = parseObjects(configMap);
  const [heldBy, parts] = [readField(configMap, 'heldBy'), readField(configMap, 'parts')];
  return {
    id: textAt(configMap, 'data', 'id'),
    fleetEntry: textAt(configMap, 'data', 'fleetEntry'),
    home: textAt(configMap, 'data', 'home'),
    objects,
    addons: parseAddons(configMap),
    shared: Object.keys({ ...heldBy, ...parts }).map((group) => ({
      ...parseGroup(group),
      heldBy: lookUp(heldBy, group) ?? [],
      parts: lookUp(parts, group) ?? {},
    })),
    labels: readField(configMap, 'labels'),
    imported: mapValues(readField(configMap, 'imported'), parseGroup),
    created: readOptional(configMap, 'created') ?? {},
    outside: readOptional(configMap, 'outside'),
    dependencies: parseDependencies(textAt(configMap, 'data', 'dependencies'), objects),
    answers: readOptional(configMap, 'answers'),
    chartVersions: readOptional(configMap, 'chartVersions'),
    rollback: parseRollback(textAt(configMap, 'data', 'rollback')),
    inTerraform: textAt(configMap, 'data', 'inTerraform') === 'true' || undefined,
  };
}

export function inventoryConfigMap(platform: PlatformIdentity, inventory: Inventory): KubeObject {
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: inventoryName(platform.name),
      namespace: platform.inventoryNamespace,
      labels: { [INVENTORY_LABEL]: platform.name },
    },
    data: inventoryData(inventory),
  };
}

export function inventoryData(inventory: Inventory): StringMap {
  const { id, fleetEntry, objects, created, dependencies } = inventory;
  const entries = Object.entries(objects);
  const sections = groupBy(entries, ([, entry]) => sectionOf(entry));
  const meanings = [...sections.values()]
    .flatMap((listed) => listed[0]?.[1] ?? [])
    .filter((entry) => sectionOf(entry) !== formatGroup(entry))
    .map((entry): [string, Section] => [
      sectionOf(entry),
      { group: formatGroup(entry), addon: entry.unnamed ? undefined : entry.addon },
    ]);
  const nodeNeeds = entries
    .filter(([, entry]) => entry.nodeNeeds?.length && isManaged(entry))
    .map(([key, entry]) => [key, entry.nodeNeeds] as const);
  const optional: Record<(typeof OPTIONAL_FIELDS)[number], string | undefined> = {
    created: unlessEmpty(created),
    dependencies: dependencies.length > 0 ? formatDependencies(dependencies) : undefined,
    fleetEntry,
    id,
    nodeNeeds: unlessEmpty(Object.fromEntries(nodeNeeds)),
    outside: unlessEmpty(inventory.outside ?? {}),
    reuses: unlessEmpty(recorded(inventory, 'reuses')),
    summaries: unlessEmpty(mapValues(recorded(inventory, 'summary'), (summary) => sorted({ ...summary }))),
  };
  return sorted({
    ...commonData(inventory, sections),
    addons: format(Object.fromEntries(meanings)),
    labelledBy: format(mapValues(labelledBy(inventory), sorted)),
    links: format(recorded(inventory, 'links')),
    parts: format(mapValues(byGroup(inventory, 'parts'), sorted)),
    ...(filterEntries(optional, (_, text) => text !== undefined) as StringMap),
    version: INVENTORY_VERSION,
  });
}

/** What version 1 would store. It tells whether a plan changes more than the version. */
export function firstVersionData(inventory: Inventory): StringMap {
  const entries = Object.entries(inventory.objects).map(([key, entry]): Listed => [key, { ...entry, order: 0 }]);
  return commonData(
    inventory,
    groupBy(entries, ([, entry]) => formatGroup(entry)),
  );
}

/** The data for a patch of the stored inventory, in the version that it has: only a plan knows enough to migrate it. */
export function inventoryPatch(inventory: Inventory, stored: KubeObject): unknown {
  if (isFirstVersion(stored)) return firstVersionData(inventory);
  return {
    ...Object.fromEntries(OPTIONAL_FIELDS.map((field) => [field, null])),
    ...inventoryData(inventory),
    // Only a plan changes whose it is.
    ...pick(fieldsAt(stored, 'data'), ['fleetEntry', 'id']),
  };
}

/** The answers stand beside the rest, and are no part of its digest: they change nothing about what is managed. */
export function withAnswers(configMap: KubeObject, answers: Table<readonly string[]>): KubeObject {
  const known = filterEntries(answers, (_, fingerprints) => fingerprints.length > 0);
  return withValueAt(configMap, ['data', 'answers'], JSON.stringify(sorted(known)));
}

/** Like the answers, it stands beside the rest. */
export function withHome(configMap: KubeObject, home: string | undefined): KubeObject {
  return home === undefined ? configMap : withValueAt(configMap, ['data', 'home'], home);
}

/** So do these. */
export function withNote(
  configMap: KubeObject,
  field: 'rollback' | 'chartVersions' | 'inTerraform',
  note: object | true | undefined,
): KubeObject {
  return note === undefined ? configMap : withValueAt(configMap, ['data', field], JSON.stringify(note));
}

/** Nothing is decided by it, so one that is unreadable is passed over. */
function parseRollback(text: string | undefined): RollbackMark | undefined {
  const mark = text === undefined ? undefined : parseStrictJson(text);
  return typeof at(mark, 'to') === 'number' ? (mark as RollbackMark) : undefined;
}

/** The key in `data.objects` under which an entry stands. */
export function sectionOf(entry: Entry): string {
  const group = formatGroup(entry);
  if (entry.unnamed) return `${group} (unnamed)`;
  return entry.addon === group ? group : `${group} as ${entry.addon}`;
}

export function formatEntry({ origin, flags, order }: Entry): string {
  return [origin, ...flags.map(storedWord), ...(order === 0 ? [] : [`order=${order}`])].join(' ');
}

function parseEntry(text: string): Pick<Entry, 'origin' | 'flags' | 'order'> | undefined {
  const [, all = '', position = '0'] = /^(.*?)(?: order=(\S+))?$/.exec(text) ?? [];
  const [origin, ...words] = all.split(' ');
  const flags = FLAGS.filter((flag) => words.includes(storedWord(flag)));
  const order = Number(position);
  const isValid = flags.length === unique(words).length && Number.isFinite(order);
  return isValid && (origin === 'created' || origin === 'adopted') ? { origin, flags, order } : undefined;
}

function storedWord(flag: Flag): string {
  return STORED_AS[flag] ?? flag;
}

function formatGroup({ addonId, isAddonReused }: AddonIdentity): string {
  return isAddonReused ? addonId + REUSED : addonId;
}

function parseGroup(group: string): AddonIdentity {
  return group.endsWith(REUSED) ? { addonId: group.slice(0, -REUSED.length), isAddonReused: true } : { addonId: group };
}

function parseObjects(configMap: KubeObject): Table<Entry> {
  const sections = readField(configMap, 'addons');
  const objects: Record<ObjectKey, Entry> = {};
  for (const [section, texts] of Object.entries(readField(configMap, 'objects'))) {
    const { group, addon } = lookUp(sections, section) ?? { group: section, addon: section };
    const identity = parseGroup(group);
    const name = addon === undefined ? ({ addon: identity.addonId, unnamed: 'unknown' } as const) : { addon };
    // Most of an addon's entries are alike.
    const entryOf = memoized((text): Entry => {
      const words = parseEntry(text);
      if (!words) throw corrupt(configMap, 'objects');
      return { ...identity, ...name, ...words };
    });
    for (const [key, text] of Object.entries(texts)) objects[key] = entryOf(text);
  }
  for (const [key, nodeNeeds] of Object.entries(readOptional(configMap, 'nodeNeeds') ?? {})) {
    const entry = lookUp(objects, key);
    if (entry) objects[key] = { ...entry, nodeNeeds };
  }
  return objects;
}

function parseAddons(configMap: KubeObject): Table<AddonRecord> {
  const links = readField(configMap, 'links');
  const [reuses, summaries] = [readOptional(configMap, 'reuses'), readOptional(configMap, 'summaries')];
  const asked = Object.entries(readField(configMap, 'labelledBy')).flatMap(([namespace, byKey]) =>
    Object.entries(byKey).flatMap(([key, addons]) => addons.map((addon) => ({ addon, label: { namespace, key } }))),
  );
  const labels = Object.fromEntries(groupBy(asked, ({ addon }) => addon));
  return mapValues({ ...links, ...reuses, ...summaries, ...labels }, (_, name) => ({
    links: lookUp(links, name),
    reuses: lookUp(reuses, name),
    summary: lookUp(summaries, name),
    labels: lookUp(labels, name)?.map(({ label }) => label),
  }));
}

/** The fields that every version has. */
function commonData(inventory: Inventory, sections: ReadonlyMap<string, readonly Listed[]>): StringMap {
  return {
    heldBy: format(byGroup(inventory, 'heldBy')),
    imported: format(mapValues(inventory.imported, formatGroup)),
    labels: format(mapValues(inventory.labels, sorted)),
    objects: format(
      mapValues(Object.fromEntries(sections), (entries) =>
        inOrder(entries.map(([key, entry]) => [key, formatEntry(entry)])),
      ),
    ),
  };
}

function byGroup<Field extends 'heldBy' | 'parts'>(
  { shared }: Inventory,
  field: Field,
): Table<Inventory['shared'][number][Field]> {
  return Object.fromEntries(shared.filter((one) => !isEmpty(one[field])).map((one) => [formatGroup(one), one[field]]));
}

/** A line for each: short digests of the keys that come first, ">", and those that come next. Keys would not fit. */
function formatDependencies(dependencies: Inventory['dependencies']): string {
  const digests = (keys: readonly ObjectKey[]): string => keys.map(shortDigest).sort().join(' ');
  return unique(dependencies.map(({ first, next }) => `${digests(first)}>${digests(next)}`))
    .sort()
    .join('\n');
}

/** They only order deletions, so what names no listed object is passed over. */
function parseDependencies(text: string | undefined, objects: Table<Entry>): Inventory['dependencies'] {
  if (text === undefined) return [];
  const byDigest = new Map(Object.keys(objects).map((key) => [shortDigest(key), key]));
  return text.split('\n').flatMap((line) => {
    const [first = [], next = []] = line
      .split('>')
      .map((side) => side.split(' ').flatMap((one) => byDigest.get(one) ?? []));
    return first.length > 0 && next.length > 0 ? { first, next } : [];
  });
}

const shortDigest: (key: ObjectKey) => string = memoized((key) => digestOf(key, 10));

function inOrder<Value>(entries: [string, Value][]): Table<Value> {
  return Object.fromEntries(entries.sort((left, right) => byText(left[0], right[0])));
}

function sorted<Value>(table: Table<Value>): Table<Value> {
  return inOrder(Object.entries(table));
}

function format(table: Table<unknown>): string {
  return JSON.stringify(sorted(table), null, 1);
}

function unlessEmpty(table: Table<unknown>): string | undefined {
  return isEmpty(table) ? undefined : format(table);
}
