import { splitApiVersion } from '../objects/identity';
import { at, isFields, isList, type KubeObject } from '../objects/object';
import { builtInSchema, metadataSchema } from './built-in';
import { fieldSchema, OPEN, type Schema, servedSchema } from './schema';

// How server-side apply divides an object into fields that managers own, by its schema.

/** An object's schema: the published one, or its CRD's. Without either, maps merge and lists are replaced whole. */
export function schemaFor(object: Pick<KubeObject, 'apiVersion' | 'kind'>, crd?: KubeObject): Schema {
  const builtIn = builtInSchema(object);
  if (builtIn) return builtIn;
  const custom = (crd && servedSchema(crd, splitApiVersion(object.apiVersion).version)) ?? OPEN;
  return { ...custom, properties: { ...custom.properties, metadata: metadataSchema() } };
}

/** The schema of a map's field or a list's item. What the schema does not know is open. */
export function childSchema(schema: Schema, step: string | number): Schema {
  return (typeof step === 'number' ? schema.items : fieldSchema(schema, step)) ?? OPEN;
}

/** Whether one manager holds the value whole. That is so for every scalar. */
export function isAtomic(value: unknown, schema: Schema): boolean {
  if (isList(value)) return !['map', 'set'].includes(String(schema['x-kubernetes-list-type']));
  return !isFields(value) || schema['x-kubernetes-map-type'] === 'atomic';
}

/** The fields that tell a list's items apart; undefined if the list is atomic or a set. */
export function listKeysOf(schema: Schema): readonly string[] | undefined {
  return schema['x-kubernetes-list-type'] === 'map' ? (schema['x-kubernetes-list-map-keys'] as string[]) : undefined;
}

/** An item's name in managedFields: `k:{"name":"web"}`, or in a set `v:"text"`. */
export function itemId(item: unknown, list: Schema): string {
  const keys = listKeysOf(list);
  if (!keys) return `v:${JSON.stringify(item)}`;
  const values = keys.toSorted().map((key) => [key, keyValue(at(item, key), list.items?.properties?.[key]?.default)]);
  return `k:${JSON.stringify(Object.fromEntries(values))}`;
}

function keyValue(value: unknown, fallback: unknown): unknown {
  return value === undefined || value === '' ? (fallback ?? value) : value;
}

/** Whether the value is a quantity, which the API server rewrites: 1000m to 1. */
export function isQuantitySchema(schema: Schema): boolean {
  return schema.format === 'quantity';
}
