import { CRD, kindOf } from '../../kubernetes/objects/identity';
import { isBuiltIn } from '../../kubernetes/objects/kinds';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  isEmpty,
  isFields,
  isList,
  isZero,
  type KubeObject,
  listAt,
  omit,
  pick,
  sameJson,
} from '../../kubernetes/objects/object';
import { parseQuantity } from '../../kubernetes/objects/quantity';
import { hasReference } from '../../kubernetes/objects/reference';
import { isDefaultAt, keepsZero, zeroMatters } from '../../kubernetes/schemas/defaults';
import { childField, counterpart, type Field, rootField } from '../../kubernetes/schemas/field-set';
import type { Schema } from '../../kubernetes/schemas/schema';
import { isAtomic, isQuantitySchema, itemId, schemaFor } from '../../kubernetes/schemas/structure';
import type { LiveObject } from '../../model/snapshot';
import { type Naming, namingOf, namingOfChild, strictestOf } from '../../secrets/classifier';
import { unique } from '../../support/collections';

export interface Mismatch {
  readonly path: FieldPath;
  /** The path with list items named by their keys, such as `spec.ports[port=80].name`. */
  readonly keyedPath?: string;
  readonly declared: unknown;
  readonly live: unknown;
  /** Nothing of it may be shown, whatever it looks like, as of a Secret's value. */
  readonly isSensitive: boolean;
  /** What the names around it say of it. @default free */
  readonly naming?: Naming;
}

export type FieldMismatch = Mismatch & Field;

export interface CompareOptions {
  /** @default the published schema of a built-in kind */
  readonly schema?: Schema;
  /**
   * Ask whether applying would change the object, and not only whether it has all that is declared.
   * @default false
   */
  readonly isExact?: boolean;
}

/** The declared fields that the live object lacks or has otherwise. Server defaults and others' additions are none. */
export function mismatches(declared: KubeObject, live: LiveObject, options: CompareOptions = {}): FieldMismatch[] {
  const { schema = schemaFor(declared), isExact = false } = options;
  const kind = kindOf(declared);
  const builtIn = isBuiltIn(kind);
  const found: FieldMismatch[] = [];

  const compare = (wanted: unknown, actual: unknown, field: Field, naming: Naming): void => {
    if (typeof wanted === 'string' && hasReference(wanted)) return;
    const isSensitive = kind === 'Secret' && field.path[0] === 'data';
    const report = (): void => void found.push({ ...field, declared: wanted, live: actual, isSensitive, naming });
    const descend = (step: string | number): void => {
      const [child, other] = [at(wanted, step), counterpart(actual, wanted, step, field.schema)];
      if (sameJson(child, other)) return;
      const parents = [wanted, actual].filter((parent) => at(parent, step) !== undefined);
      const namings = parents.map((parent) => namingOfChild(parent, step, naming));
      compare(child, other, childField(field, wanted, step), strictestOf(namings));
    };
    const isOfKubernetes = builtIn || field.path[0] === 'metadata';

    if (isFields(wanted) && (isFields(actual) || (actual === undefined && isOfKubernetes))) {
      // The server drops an empty map, but keeps an empty struct such as `emptyDir: {}`.
      if (actual === undefined && isEmpty(wanted) && field.schema.properties && isExact) report();
      Object.keys(wanted).forEach(descend);
      if (field.isInsideAtomic || isAtomic(wanted, field.schema)) extraKeys(wanted, actual, field).forEach(descend);
    } else if (isList(wanted) && !isAtomic(wanted, field.schema)) {
      wanted.forEach((item, index) => {
        const isThere = counterpart(actual, wanted, index, field.schema) !== undefined;
        if (isThere) descend(index);
        else if (!hasReference(itemId(item, field.schema)))
          found.push({
            ...childField(field, wanted, index),
            declared: item,
            live: undefined,
            isSensitive,
            naming: namingOfChild(wanted, index, naming),
          });
      });
      if (isExact) found.push(...reordered(wanted, listAt(actual), field));
    } else if (isList(wanted) && isList(actual) && wanted.length === actual.length) {
      wanted.forEach((_, index) => descend(index));
    } else if (!(isOfKubernetes && isSameToServer(wanted, actual, field, isExact))) {
      report();
    }
  };

  /** An atomic value is replaced whole, so what only the live one has would go, unless it is a default. */
  const extraKeys = (wanted: Fields, actual: unknown, { path, schema: own }: Field): string[] => {
    // One more key in a selector selects something else, so a superset is never a match there.
    const isSelector = builtIn && (!own.properties || 'matchLabels' in own.properties);
    if (kind === CRD || (kind === 'Job.batch' && path[1] === 'selector') || !(isExact || isSelector)) return [];
    const isDefault = (key: string): boolean =>
      builtIn
        ? isDefaultAt([...path, key], at(actual, key)) && !isPresenceMeant(at(actual, key))
        : own.properties?.[key]?.default !== undefined;
    const isPresenceMeant = (value: unknown): boolean =>
      isFields(value) && isEmpty(value) && kind.startsWith('NetworkPolicy.');
    return Object.keys(fieldsAt(actual)).filter((key) => !Object.hasOwn(wanted, key) && !isDefault(key));
  };

  compare(comparablePart(declared, live), live, rootField(schema), namingOf(declared));
  return found;
}

/** Of a Secret in a snapshot, only the labels are known. */
function comparablePart(declared: KubeObject, live: LiveObject): Fields {
  if (live.metadata.withheld && kindOf(declared) === 'Secret') return { metadata: pick(declared.metadata, ['labels']) };
  return {
    metadata: pick(declared.metadata, ['labels', 'annotations', 'finalizers']),
    ...omit(declared, ['apiVersion', 'kind', 'metadata']),
  };
}

/** Applying puts our items in our order, which matters for variables and init containers. */
function reordered(wanted: readonly unknown[], actual: readonly unknown[], field: Field): FieldMismatch[] {
  const idsOf = (list: readonly unknown[]): string[] => list.map((item) => itemId(item, field.schema));
  const [ours, theirs] = [idsOf(wanted), idsOf(actual)];
  const [declared, live] = [ours.filter((id) => theirs.includes(id)), unique(theirs.filter((id) => ours.includes(id)))];
  if (sameJson(unique(declared), live)) return [];
  const keysIn = (ids: readonly string[]): unknown[] => ids.map((id): unknown => JSON.parse(id.slice('k:'.length)));
  return [{ ...field, declared: keysIn(declared), live: keysIn(live), isSensitive: false }];
}

/** The server drops most zero values, fills in some, and rewrites quantities and base64. */
function isSameToServer(
  declared: unknown,
  live: unknown,
  { path, schema, isMapEntry }: Field,
  isExact: boolean,
): boolean {
  if (isQuantitySchema(schema) && parseQuantity(declared) !== undefined)
    return parseQuantity(declared) === parseQuantity(live);
  if (schema.format === 'byte' && typeof declared === 'string' && typeof live === 'string')
    return Buffer.from(declared, 'base64').equals(Buffer.from(live, 'base64'));
  if (!isZero(declared) || isMapEntry) return false;
  if (live === undefined || live === null) return !(isExact ? keepsZero(path) : zeroMatters(path));
  return !keepsZero(path) && isDefaultAt(path, live);
}
