import { at, isFields, isList, type KubeObject, type StringMap, textAt } from '../../kubernetes/objects/object';
import type { AddonLinks, AddonSummary, OutsideRecord } from '../../model/inventory';
import type { Table } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';

export const INVENTORY_VERSION = '2';
export const FIRST_VERSION = '1';

/** The fields of `data` that hold JSON in every version. A "group" is an addon's id, with " (reused)" if it is. */
export interface FirstFields {
  /** By section and object key, the words of an entry. */
  readonly objects: Table<StringMap>;
  readonly labels: Table<StringMap>;
  /** By group. */
  readonly heldBy: Table<readonly string[]>;
  /** By address, a group. */
  readonly imported: StringMap;
}

/** Those that version 2 added. */
export interface SecondFields {
  /** What a section of `objects` means, unless its key is both the group and the addon's name. */
  readonly addons: Table<Section>;
  /** By addon name. */
  readonly links: Table<AddonLinks>;
  /** By namespace and label, addons' names. */
  readonly labelledBy: Table<Table<readonly string[]>>;
  /** By group. */
  readonly parts: Table<Table<readonly string[]>>;
}

export interface OptionalFields {
  readonly created: Table<'declared' | 'deleted'>;
  /** By address. */
  readonly outside: Table<OutsideRecord>;
  /** By object key. */
  readonly nodeNeeds: Table<readonly string[]>;
  /** By addon name. */
  readonly reuses: Table<readonly string[]>;
  /** By addon name. */
  readonly summaries: Table<AddonSummary>;
  /** By object key. */
  readonly answers: Table<readonly string[]>;
  /** By addon name. */
  readonly chartVersions: StringMap;
}

export interface Section {
  readonly group: string;
  readonly addon?: string;
}

type Fields = FirstFields & SecondFields & OptionalFields;

const IS_VALID_ITEM: Record<keyof Fields, (item: unknown) => boolean> = {
  objects: isStringMap,
  labels: isStringMap,
  heldBy: isTextList,
  imported: isText,
  addons: (item) => isStringMap(item) && at(item, 'group') !== undefined,
  links: (item) => isTextList(at(item, 'after')) && isTextList(at(item, 'serves')),
  labelledBy: isListMap,
  parts: isListMap,
  created: (item) => item === 'declared' || item === 'deleted',
  outside: (item) => isText(at(item, 'addon')) && ['arguments', 'data'].every((key) => isFields(at(item, key) ?? {})),
  nodeNeeds: isTextList,
  reuses: isTextList,
  summaries: (item) =>
    typeof at(item, 'isReused') === 'boolean' &&
    isTextList(at(item, 'equivalents')) &&
    isTextList(at(item, 'reusedObjects')),
  answers: isTextList,
  chartVersions: isText,
};

export function readField<Field extends keyof Fields>(configMap: KubeObject, field: Field): Fields[Field] {
  let table: unknown;
  try {
    table = JSON.parse(textAt(configMap, 'data', field) ?? '');
  } catch {
    throw corrupt(configMap, field);
  }
  if (!isFields(table) || !Object.values(table).every(IS_VALID_ITEM[field])) throw corrupt(configMap, field);
  return table as Fields[Field];
}

export function readOptional<Field extends keyof OptionalFields>(
  configMap: KubeObject,
  field: Field,
): Fields[Field] | undefined {
  return at(configMap, 'data', field) === undefined ? undefined : readField(configMap, field);
}

export function requireKnownVersion(configMap: KubeObject): void {
  const version = textAt(configMap, 'data', 'version');
  if (Number(version) > Number(INVENTORY_VERSION)) {
    throw new BrownfieldError(
      `${describe(configMap)} has version ${version ?? ''}, which this brownfield cannot read.`,
      'Upgrade brownfield.',
    );
  }
  if (version !== INVENTORY_VERSION && version !== FIRST_VERSION) throw corrupt(configMap, 'version');
}

export function corrupt(configMap: KubeObject, field: string): BrownfieldError {
  return new BrownfieldError(
    `${describe(configMap)} is unreadable at data.${field}.`,
    'Restore it from a backup. Or delete it: the next apply rebuilds it from the config, and prunes nothing.',
  );
}

function describe({ metadata: { namespace = '', name } }: KubeObject): string {
  return `The inventory, ConfigMap ${namespace}/${name},`;
}

function isText(value: unknown): boolean {
  return typeof value === 'string';
}

function isTextList(value: unknown): boolean {
  return isList(value) && value.every(isText);
}

function isStringMap(value: unknown): boolean {
  return isFields(value) && Object.values(value).every(isText);
}

function isListMap(value: unknown): boolean {
  return isFields(value) && Object.values(value).every(isTextList);
}
