// What an API server does to an object and its managedFields on a write.

import {
  at,
  type Fields,
  fieldsAt,
  filterEntries,
  forEachChild,
  isEmpty,
  isFields,
  isList,
  type KubeObject,
  listAt,
  mapValues,
  omit,
  pick,
  sameJson,
  withMetadata,
} from '../kubernetes/objects/object';
import { counterpart, fieldSetOf, holds, stepNamed, unionOf, withoutFields } from '../kubernetes/schemas/field-set';
import type { Schema } from '../kubernetes/schemas/schema';
import { childSchema, isAtomic, itemId } from '../kubernetes/schemas/structure';

interface Entry {
  readonly manager: string;
  readonly operation?: string;
  readonly subresource?: string;
  readonly fieldsV1: Fields;
}

/** In this file a set marks every field that it holds, leaves too. That makes unions and differences exact. */
const HELD: Fields = { '.': {} };
const MANAGED_METADATA = ['labels', 'annotations', 'finalizers', 'ownerReferences'];

/** An ordinary write: the manager takes each field that it adds or changes. */
export function afterUpdate(
  live: KubeObject | undefined,
  next: KubeObject,
  manager: string,
  schema: Schema,
): KubeObject {
  const changed = changedFields(contentOf(live), contentOf(next), schema);
  const { own, others } = entriesOf(live, manager, 'Update');
  const entries = [...losing(changed, others), { ...own, fieldsV1: unionOf([own.fieldsV1, changed]) }];
  return withEntries(next, entries, schema);
}

/**
 * A server-side apply: the manager holds just what it sends, and what it alone held before goes.
 * @throws Error if it changes another manager's field without `force`.
 */
export function afterApply(
  live: KubeObject | undefined,
  manifest: KubeObject,
  manager: string,
  schema: Schema,
  force: boolean,
): KubeObject {
  const { own, others } = entriesOf(live, manager, 'Apply');
  const sent = marked(fieldSetOf(contentOf(manifest), schema));
  const whole = merged(live, manifest, schema) as KubeObject;
  const changed = changedFields(contentOf(live), contentOf(whole), schema);
  const contested = others.filter(({ fieldsV1 }) => !sameJson(withoutFields(fieldsV1, changed), fieldsV1));
  if (contested.length > 0 && !force) {
    const holders = contested.map((entry) => `"${entry.manager}"`).join(', ');
    throw new Error(`Applying ${manifest.kind} ${manifest.metadata.name} as "${manager}" conflicts with ${holders}.`);
  }
  const entries = [...losing(changed, others), { ...own, fieldsV1: sent }];
  // The metadata holds the name, and so stays when its last label goes.
  const kept = unionOf([{ 'f:metadata': HELD }, ...entries.map(({ fieldsV1 }) => fieldsV1)]);
  return withEntries(pruned(whole, own.fieldsV1, kept, schema) as KubeObject, entries, schema);
}

/** A value with a patch laid over it. Items of a keyed list merge by their keys, and null removes a field. */
export function merged(value: unknown, patch: unknown, schema: Schema): unknown {
  if (isAtomic(patch, schema)) return patch;
  const mergedChild = (child: unknown, step: string | number): unknown =>
    merged(counterpart(value, patch, step, schema), child, childSchema(schema, step));
  if (isFields(patch))
    return filterEntries({ ...fieldsAt(value), ...mapValues(patch, mergedChild) }, (_, child) => child !== null);
  const items = listAt(patch).map(mergedChild);
  listAt(value).forEach((item, index) => {
    if (counterpart(patch, value, index, schema) === undefined) items.splice(index, 0, item);
  });
  return items;
}

/** The part of an object that managers can hold. */
function contentOf(object: KubeObject | undefined): Fields {
  const metadata = pick(fieldsAt(object, 'metadata'), MANAGED_METADATA);
  return { ...omit(object, ['apiVersion', 'kind', 'metadata', 'status']), ...(isEmpty(metadata) ? {} : { metadata }) };
}

function keyIn(schema: Schema, child: unknown, step: string | number): string {
  return typeof step === 'string' ? `f:${step}` : itemId(child, schema);
}

function changedFields(before: unknown, after: unknown, schema: Schema): Fields {
  if (isAtomic(after, schema)) return sameJson(before, after) ? {} : HELD;
  const set: Record<string, unknown> = before === undefined ? { ...HELD } : {};
  forEachChild(after, (child, step) => {
    const inner = changedFields(counterpart(before, after, step, schema), child, childSchema(schema, step));
    if (!isEmpty(inner)) set[keyIn(schema, child, step)] = inner;
  });
  return set;
}

/** A field that was held stays while anyone holds a part of it. An item stays only while someone holds the item. */
function pruned(value: unknown, heldBefore: Fields, heldNow: Fields, schema: Schema): unknown {
  if (isAtomic(value, schema)) return value;
  const prunedChild = (child: unknown, step: string | number): unknown => {
    const key = keyIn(schema, child, step);
    if (!holds(heldBefore, [key])) return child;
    if (!holds(heldNow, typeof step === 'string' ? [key] : [key, '.'])) return undefined;
    return pruned(child, fieldsAt(heldBefore, key), fieldsAt(heldNow, key), childSchema(schema, step));
  };
  return isList(value)
    ? value.map(prunedChild).filter((item) => item !== undefined)
    : filterEntries(mapValues(fieldsAt(value), prunedChild), (_, child) => child !== undefined);
}

function entriesOf(live: KubeObject | undefined, manager: string, operation: string): { own: Entry; others: Entry[] } {
  const entries = (listAt(live, 'metadata', 'managedFields') as Entry[]).map((entry) => ({
    ...entry,
    fieldsV1: marked(fieldsAt(entry, 'fieldsV1')),
  }));
  const own = entries.find((entry) => entry.manager === manager && entry.operation === operation && !entry.subresource);
  return { own: own ?? { manager, operation, fieldsV1: {} }, others: entries.filter((entry) => entry !== own) };
}

function losing(fields: Fields, entries: readonly Entry[]): Entry[] {
  return entries.map((entry) => ({ ...entry, fieldsV1: withoutFields(entry.fieldsV1, fields) }));
}

function withEntries(object: KubeObject, entries: readonly Entry[], schema: Schema): KubeObject {
  const managedFields = entries
    .map((entry) => ({
      apiVersion: object.apiVersion,
      fieldsType: 'FieldsV1',
      ...entry,
      fieldsV1: unmarked(withoutFields(stillPresent(entry.fieldsV1, object, schema), { 'f:metadata': HELD })),
    }))
    .filter(({ fieldsV1 }) => !isEmpty(fieldsV1))
    .sort((left, right) => `${left.operation} ${left.manager}`.localeCompare(`${right.operation} ${right.manager}`));
  return withMetadata(object, { managedFields });
}

function stillPresent(set: Fields, value: unknown, schema: Schema): Fields {
  const present = mapValues(set, (inner, key) => {
    const step = key === '.' ? undefined : stepNamed(key, value, schema);
    return step === undefined ? {} : stillPresent(fieldsAt(inner), at(value, step), childSchema(schema, step));
  });
  return filterEntries(present, (key, inner) => key === '.' || !isEmpty(inner));
}

function marked(set: Fields): Fields {
  return mapValues(set, (inner, key) => (key === '.' ? {} : isEmpty(fieldsAt(inner)) ? HELD : marked(fieldsAt(inner))));
}

function unmarked(set: Fields): Fields {
  return mapValues(set, (inner) => (sameJson(inner, HELD) ? {} : unmarked(fieldsAt(inner))));
}
