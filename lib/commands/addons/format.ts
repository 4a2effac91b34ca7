import { fieldsAt, isEmpty, isFields, isZero } from '../../kubernetes/objects/object';
import { asList, asMap, asText, items } from '../../kubernetes/views/tolerant';
import { unique } from '../../support/collections';

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  integer: 'number',
  boolean: 'true | false',
  object: 'map',
};

/** The keywords that we show. A schema may also be `true` or `false`, which has none of them. */
export interface JsonSchema {
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly default?: unknown;
  readonly const?: unknown;
  readonly enum?: readonly unknown[];
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, JsonSchema>>;
  readonly additionalProperties?: JsonSchema;
  readonly items?: JsonSchema;
  readonly anyOf?: readonly JsonSchema[];
  readonly oneOf?: readonly JsonSchema[];
}

/** The properties of a JSON Schema, for people. */
export function formatOptions(schema: unknown, indent: string): string {
  const { properties, required }: JsonSchema = fieldsAt(schema);
  return Object.entries(asMap(properties))
    .map(([name, option]) => formatOption(name, option, asList(required).includes(name), indent))
    .join('');
}

function formatOption(name: string, option: JsonSchema, isRequired: boolean, indent: string): string {
  const deeper = `${indent}    `;
  const description = option.description ? `${deeper}${option.description}\n` : '';
  return `${indent}${name} (${notesOn(option, isRequired)})\n${description}${formatOptions(fieldsOf(option), deeper)}`;
}

/** An option's type, and its default or that it is required. */
export function notesOn(option: JsonSchema, isRequired: boolean): string {
  const notes = [typeOf(option)];
  if (isRequired) notes.push('required');
  const isDefaultEmpty = typeof option.default === 'object' && isZero(option.default);
  if (option.default !== undefined && !isDefaultEmpty) notes.push(`default ${JSON.stringify(option.default)}`);
  return notes.join(', ');
}

/** The part of an option that has named fields: itself, its items, its values or one of its alternatives. */
export function fieldsOf(option: JsonSchema): JsonSchema | undefined {
  return [option, option.items, option.additionalProperties, ...items(option.anyOf)].find(
    (one) => !isEmpty(asMap(one?.properties)),
  );
}

function typeOf(schema: JsonSchema): string {
  const values = schema.const === undefined ? asList(schema.enum) : [schema.const];
  const alternatives = [...items(schema.anyOf), ...items(schema.oneOf)];
  const entries = schema.additionalProperties;
  if (values.length > 0) return values.map(String).join(' | ');
  if (alternatives.length > 0) return unique(alternatives.map(typeOf)).join(' or ');
  if (schema.type === 'array') return `list of ${typeOf(schema.items ?? {})}`;
  if (isFields(entries) && !isEmpty(entries)) return `map of ${typeOf(entries)}`;
  const type = asText(schema.type) ?? 'anything';
  return TYPE_NAMES[type] ?? type;
}
