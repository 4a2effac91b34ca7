import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  filterEntries,
  isFields,
  isList,
  isZero,
  type KubeObject,
  listAt,
  mapValues,
  omit,
  pick,
} from '../../kubernetes/objects/object';
import { builtInSchema } from '../../kubernetes/schemas/built-in';
import { counterpart } from '../../kubernetes/schemas/field-set';
import { INT_OR_STRING, OPEN, type Schema } from '../../kubernetes/schemas/schema';
import { childSchema } from '../../kubernetes/schemas/structure';
import {
  blocksIn,
  goesUnsaid,
  isChosenIfEmpty,
  isMeantIfEmpty,
  isOctal,
  isSet,
  NOT_OF_THE_OBJECT,
  RENAMED,
  reshaped,
  withAdmittedTolerations,
} from './provider-arguments';

/** A field of the object that is being made. */
interface Place {
  /** The resource's type. */
  readonly type: string;
  readonly path: FieldPath;
  readonly schema: Schema;
}

/**
 * The object that a typed resource of the kubernetes provider declares. Kubernetes' schema gives each argument its field
 * and type. `live` settles only what can be said in two ways: the order of a set, and a default that may go unsaid.
 */
export function typedObjectOf(type: string, values: Fields, bare: KubeObject, live: KubeObject): Fields {
  const given = filterEntries(values, (argument) => !NOT_OF_THE_OBJECT.test(argument));
  const root = { type, path: [], schema: schemaOf(bare) };
  const fields = fieldsOf(bare.kind === 'Secret' ? withSecretFields(given) : given, root);
  const metadata = { ...bare.metadata, ...pick(fieldsAt(fields, 'metadata'), ['labels', 'annotations']) };
  return { ...fieldsAt(spelledAs(live, fields, root)), ...bare, metadata };
}

/** The schemas lack the beta versions, whose fields the stable ones kept. */
function schemaOf({ apiVersion, kind }: KubeObject): Schema {
  return builtInSchema({ apiVersion: apiVersion.replace(/beta\d$/, ''), kind }) ?? OPEN;
}

/** The provider's `data` is plain text, and its `binary_data` is base64, which wins. */
function withSecretFields(given: Fields): Fields {
  const merged = (argument: string): Fields => ({ ...fieldsAt(given, argument), ...fieldsAt(given, `${argument}_wo`) });
  const encoded = merged('binary_data');
  return {
    ...omit(given, ['data_wo', 'binary_data', 'binary_data_wo']),
    data: encoded,
    string_data: omit(merged('data'), Object.keys(encoded)),
  };
}

function inside({ type, path, schema }: Place, step: string | number): Place {
  return { type, path: [...path, step], schema: childSchema(schema, step) };
}

/** An argument that has no field is kept if it is set, so that it shows as a difference. */
function fieldsOf(block: Fields, place: Place): Fields {
  const entries = Object.entries(reshaped(block, place.path, place.type)).flatMap(([argument, given]) => {
    const field = fieldNamed(argument, place.schema);
    const child = inside(place, field ?? argument.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()));
    const isUnset = given === null || given === undefined || (isList(given) && given.length === 0);
    if (isUnset) return isMeantIfEmpty(child.path) ? [[field, []]] : [];
    const value = valueOf(given, child);
    const isEmptyMap = child.schema.additionalProperties !== undefined && isZero(value);
    if (value === undefined || isEmptyMap || (!field && isZero(value))) return [];
    return [[child.path.at(-1), value]];
  });
  return Object.fromEntries(entries) as Fields;
}

/** The provider spells a field in snake case, and most lists of blocks in the singular. */
function fieldNamed(argument: string, { properties = {} }: Schema): string | undefined {
  const name = argument.replaceAll('_', '');
  const spellings = [name, `${name}s`, `${name}es`, name.replace(/y$/, 'ies'), RENAMED[argument]?.toLowerCase()];
  const fields = Object.keys(properties);
  return spellings.map((spelling) => fields.find((field) => field.toLowerCase() === spelling)).find(Boolean);
}

function valueOf(given: unknown, place: Place): unknown {
  const { items, properties, additionalProperties } = place.schema;
  if (items) return (isList(given) ? given : [given]).map((item, index) => valueOf(item, inside(place, index)));
  if (properties) return fieldsOf(blocksIn(given)[0] ?? {}, place);
  if (additionalProperties) {
    const entries = filterEntries(fieldsAt(given), (_, entry) => entry !== null);
    return mapValues(entries, textOf);
  }
  if (isList(given)) return given.map((item, index) => valueOf(item, inside(place, index)));
  return isFields(given) ? fieldsOf(given, place) : scalarOf(given, place);
}

/** Terraform converts between text, numbers and booleans, and the provider has many numbers as text. */
function scalarOf(given: unknown, { path, schema }: Place): unknown {
  if (given === null) return null;
  const text = textOf(given);
  if (text === '') return schema.type === 'string' && !isChosenIfEmpty(path) ? '' : undefined;
  if (schema.type === 'boolean') return text === 'true' || text === '1';
  if ((schema.type === 'integer' || schema[INT_OR_STRING]) && /^[+-]?\d+$/.test(text))
    return parseInt(text, isOctal(path) ? 8 : 10);
  if (schema.format === 'byte') return Buffer.from(text).toString('base64');
  return schema.type === 'string' || schema.format === 'quantity' ? text : given;
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** The same value, said as the live object says it where there are two ways. */
function spelledAs(live: unknown, value: unknown, place: Place): unknown {
  if (isList(value)) {
    const whole = place.path.join('.') === 'spec.tolerations' ? withAdmittedTolerations(value, listAt(live)) : value;
    const list = isSet(place.path) ? inOrderOf(listAt(live), whole) : whole;
    return list.map((item, index) => {
      const other = counterpart(live, list, index, place.schema);
      // An item that is not known before an apply cannot be compared.
      return item === null ? (other ?? null) : spelledAs(other, item, inside(place, index));
    });
  }
  if (!isFields(value)) return value;
  const said = filterEntries(value, (key, child) => !goesUnsaid([...place.path, key], child, live));
  return mapValues(said, (child, key) => spelledAs(at(live, key), child, inside(place, key)));
}

/** Each item that the live list has takes its position there, and the others fill the gaps. */
function inOrderOf(live: readonly unknown[], set: readonly unknown[]): unknown[] {
  const rest = [...set];
  const placed = live.map((other) => {
    const index = rest.findIndex((item) => isPartOf(item, other));
    return index < 0 ? [] : rest.splice(index, 1);
  });
  const others = rest.filter((item) => !live.includes(item));
  return [...placed.flatMap((found) => (found.length > 0 ? found : others.splice(0, 1))), ...others];
}

function isPartOf(value: unknown, live: unknown): boolean {
  if (isList(value)) return value.every((item) => listAt(live).some((other) => isPartOf(item, other)));
  if (isFields(value)) return Object.keys(value).every((key) => isPartOf(value[key], at(live, key)));
  return value === live || (isZero(value) && live === undefined);
}
