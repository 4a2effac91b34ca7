export type Fields = Readonly<Record<string, unknown>>;
export type StringMap = Readonly<Record<string, string>>;

export interface ObjectMetadata {
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: StringMap;
  readonly annotations?: StringMap;
  readonly [field: string]: unknown;
}

/** A Kubernetes object as plain JSON. */
export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMetadata;
  readonly [field: string]: unknown;
}

/** Keys and list positions that lead to a field. */
export type FieldPath = readonly (string | number)[];

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is readonly unknown[] {
  return Array.isArray(value);
}

/** The value at a path, or undefined. Inherited names such as `constructor` are not fields. */
export function at(value: unknown, ...path: FieldPath): unknown {
  let current = value;
  for (const step of path) {
    if (typeof current !== 'object' || current === null || !Object.hasOwn(current, step)) return undefined;
    current = (current as Fields)[step];
  }
  return current;
}

export function textAt(value: unknown, ...path: FieldPath): string | undefined {
  const found = at(value, ...path);
  return typeof found === 'string' ? found : undefined;
}

/** The list at a path; empty if there is none. */
export function listAt(value: unknown, ...path: FieldPath): readonly unknown[] {
  const found = at(value, ...path);
  return isList(found) ? found : [];
}

/** The map at a path; empty if there is none. */
export function fieldsAt(value: unknown, ...path: FieldPath): Fields {
  const found = at(value, ...path);
  return isFields(found) ? found : {};
}

/** Visits the items of a list or the fields of a map, without the pairs that `Object.entries` would allocate. */
export function forEachChild(value: unknown, visit: (child: unknown, step: string | number) => void): void {
  if (isList(value)) value.forEach(visit);
  else if (isFields(value)) for (const key of Object.keys(value)) visit(value[key], key);
}

/** A copy with the value at a path replaced, or removed if `replacement` is undefined. */
export function withValueAt<Value>(value: Value, path: FieldPath, replacement: unknown): Value {
  const [step, ...rest] = path;
  if (step === undefined) return replacement as Value;
  if (replacement === undefined && at(value, ...path) === undefined) return value;
  const inner = withValueAt(at(value, step), rest, replacement);
  if (isList(value)) return value.map((item, index) => (index === step ? inner : item)) as Value;
  const fields = fieldsAt(value);
  return (inner === undefined ? omit(fields, [String(step)]) : { ...fields, [step]: inner }) as Value;
}

export function mapValues<From, To>(
  map: Readonly<Record<string, From>>,
  convert: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, convert(value, key)]));
}

export function filterEntries<Value>(
  map: Readonly<Record<string, Value>> = {},
  keep: (key: string, value: Value) => boolean,
): Record<string, Value> {
  const kept: Record<string, Value> = {};
  for (const key of Object.keys(map)) if (keep(key, map[key] as Value)) setField(kept, key, map[key]);
  return kept;
}

/** Assigns a field. It is several times quicker than `Object.fromEntries`, and as safe for a key "__proto__". */
export function setField(fields: Record<string, unknown>, key: string, value: unknown): void {
  if (key === '__proto__')
    Object.defineProperty(fields, key, { value, enumerable: true, writable: true, configurable: true });
  else fields[key] = value;
}

export function omit<Value>(
  map: Readonly<Record<string, Value>> | undefined,
  keys: readonly string[],
): Record<string, Value> {
  return filterEntries(map, (key) => !keys.includes(key));
}

export function pick(map: Fields, keys: readonly string[]): Record<string, unknown> {
  return filterEntries(map, (key) => keys.includes(key));
}

export function isEmpty(map: object | undefined): boolean {
  return Object.keys(map ?? {}).length === 0;
}

/** A copy with every string passed through `convert`; keys too, if `convertKey` is given. */
export function mapStrings(
  value: unknown,
  convert: (text: string) => unknown,
  convertKey: (key: string) => string = (key): string => key,
): unknown {
  if (typeof value === 'string') return convert(value);
  if (isList(value)) return value.map((item) => mapStrings(item, convert, convertKey));
  if (!isFields(value)) return value;
  const converted = {};
  for (const key of Object.keys(value))
    setField(converted, convertKey(key), mapStrings(value[key], convert, convertKey));
  return converted;
}

export function withMetadata(object: KubeObject, metadata: Partial<ObjectMetadata>): KubeObject {
  return { ...object, metadata: { ...object.metadata, ...metadata } };
}

/** Deep equality of JSON values, whatever the order of keys. */
export function sameJson(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (isList(left) && isList(right)) {
    return left.length === right.length && left.every((item, index) => sameJson(item, right[index]));
  }
  if (!isFields(left) || !isFields(right)) return false;
  const keys = Object.keys(left);
  return keys.length === Object.keys(right).length && keys.every((key) => sameJson(left[key], at(right, key)));
}

export function hasFinalizers(object: KubeObject): boolean {
  return listAt(object, 'metadata', 'finalizers').length > 0;
}

export function isZero(value: unknown): boolean {
  return (
    value === '' || value === 0 || value === false || (typeof value === 'object' && value !== null && isEmpty(value))
  );
}

export function startsWithPath(path: FieldPath, prefix: FieldPath): boolean {
  return prefix.every((step, index) => path[index] === step);
}
