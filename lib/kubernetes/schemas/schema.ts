import { parsePath } from '../objects/field-path';
import { fieldsAt, type KubeObject, listAt } from '../objects/object';

/** The part of an OpenAPI structural schema that we read by name. */
export interface Schema {
  readonly type?: string;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  readonly required?: readonly string[];
  readonly enum?: readonly unknown[];
  readonly default?: unknown;
  readonly nullable?: boolean;
  readonly pattern?: string;
  readonly [keyword: string]: unknown;
}

export interface CrdVersion {
  readonly name: string;
  readonly served?: boolean;
  readonly storage?: boolean;
  readonly schema?: { readonly openAPIV3Schema?: Schema };
  readonly [field: string]: unknown;
}

export const PRESERVE_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';
export const INT_OR_STRING = 'x-kubernetes-int-or-string';
export const EMBEDDED_RESOURCE = 'x-kubernetes-embedded-resource';

/** The server keeps these at the root of a resource, whatever its schema says. */
export const RESOURCE_FIELDS: readonly string[] = ['apiVersion', 'kind', 'metadata'];

/** A schema that accepts and keeps anything. */
export const OPEN: Schema = { [PRESERVE_UNKNOWN]: true, nullable: true };

export function versionsOf(crd: KubeObject): CrdVersion[] {
  return listAt(crd, 'spec', 'versions').map((version) => fieldsAt(version) as CrdVersion);
}

export function schemaOf(version: CrdVersion): Schema {
  return version.schema?.openAPIV3Schema ?? OPEN;
}

export function servedSchema(crd: KubeObject, versionName: string): Schema | undefined {
  const version = versionsOf(crd).find(({ name, served }) => name === versionName && served);
  return version && schemaOf(version);
}

/** The schema for keys that an object's `properties` do not name; undefined if they are pruned. */
export function otherKeysSchema(schema: Schema): Schema | undefined {
  const { additionalProperties } = schema;
  if (typeof additionalProperties === 'object') return additionalProperties;
  return schema[PRESERVE_UNKNOWN] === true || additionalProperties === true ? OPEN : undefined;
}

/** The schema of an object's field; undefined if the server would prune it. */
export function fieldSchema(schema: Schema, key: string): Schema | undefined {
  return schema.properties && Object.hasOwn(schema.properties, key) ? schema.properties[key] : otherKeysSchema(schema);
}

/** Whether the schema keeps a field such as `spec.routes[].match`. */
export function keepsField(schema: Schema, path: string): boolean {
  let current: Schema | undefined = schema;
  for (const step of parsePath(path)) {
    if (current)
      current = typeof step === 'string' ? fieldSchema(current, step) : (current.items ?? otherKeysSchema(current));
  }
  return current !== undefined;
}
