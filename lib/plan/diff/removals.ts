import { kindOf } from '../../kubernetes/objects/identity';
import { isBuiltIn } from '../../kubernetes/objects/kinds';
import {
  at,
  type Fields,
  fieldsAt,
  forEachChild,
  isEmpty,
  type KubeObject,
  listAt,
  sameJson,
  textAt,
} from '../../kubernetes/objects/object';
import { isDefaultAt } from '../../kubernetes/schemas/defaults';
import { excludesBuiltIn, excludesBySchema } from '../../kubernetes/schemas/exclusive-fields';
import { childField, counterpart, type Field, stepNamed } from '../../kubernetes/schemas/field-set';
import { isAtomic } from '../../kubernetes/schemas/structure';
import type { FieldMismatch } from './compare';

/** A live field that the write removes, or resets to its default. Its path is in the live object. */
export interface Removal extends FieldMismatch {
  /** It cannot stand beside what is declared, so it goes whoever holds it. */
  readonly isDisplaced?: boolean;
}

/**
 * The fields of a set that the live object has and the desired one lacks, each as high up as all below it goes.
 * @param staying The sets of those whose fields stay.
 */
export function fieldsLeftOut(
  set: Fields,
  staying: readonly Fields[],
  desired: unknown,
  live: unknown,
  field: Field,
): Removal[] {
  return Object.keys(set).flatMap((key): Removal[] => {
    const step = stepNamed(key, live, field.schema);
    if (step === undefined) return [];
    const [inner, value, child] = [fieldsAt(set, key), at(live, step), childField(field, live, step)];
    const wanted = counterpart(desired, live, step, field.schema);
    const sharers = staying.filter((other) => key in other).map((other) => fieldsAt(other, key));
    const isLeaf = isAtomic(value, child.schema);
    // An item goes whole, with whatever others have put inside it.
    const goesWhole =
      typeof step === 'number'
        ? !sharers.some((other) => isEmpty(other) || '.' in other)
        : sharers.length === 0 && (isLeaf || isCoveredBy(inner, value, child));
    if (wanted === undefined && goesWhole) return [removalOf(child, value)];
    return isLeaf ? [] : fieldsLeftOut(inner, sharers, wanted, value, child);
  });
}

/** Whether all that a value holds is in the set, or is a default. */
function isCoveredBy(set: Fields, value: unknown, field: Field): boolean {
  let isCovered = true;
  forEachChild(value, (inner, step) => {
    const child = childField(field, value, step);
    const key = child.id.at(-1) ?? '';
    const isHeld =
      key in set &&
      (typeof step === 'number' || isAtomic(inner, child.schema) || isCoveredBy(fieldsAt(set, key), inner, child));
    isCovered &&= isHeld || isDefaultAt(child.path, inner);
  });
  return isCovered;
}

function removalOf(field: Field, live: unknown): Removal {
  return {
    ...field,
    declared: undefined,
    live,
    // It may have come from a secret input, of which the config no longer tells.
    isSensitive: field.path.includes('env'),
  };
}

/**
 * Live fields that the server would refuse beside the declared ones, such as a `value` beside a `valueFrom`, and a port
 * that keeps its name under a new number.
 */
export function displacedFields(desired: KubeObject, live: KubeObject, root: Field): Removal[] {
  const kind = kindOf(desired);
  const isDisplaced = (wanted: unknown, actual: unknown, field: Field, step: string | number): boolean => {
    const { path, schema } = field;
    if (!isBuiltIn(kind)) return typeof step === 'string' && excludesBySchema(schema, fieldsAt(wanted), step);
    if (typeof step === 'string') return excludesBuiltIn(path, fieldsAt(wanted), step, fieldsAt(actual));
    const name = textAt(actual, step, 'name');
    const isNameTaken = name !== undefined && listAt(wanted).some((item) => textAt(item, 'name') === name);
    return path.at(-1) === 'ports' && (isNameTaken || isOnlyServicePort(wanted, actual, field));
  };
  const found: Removal[] = [];
  const displace = (field: Field, value: unknown): void =>
    void found.push({ ...removalOf(field, value), isDisplaced: true });
  const visit = (wanted: unknown, actual: unknown, field: Field): void => {
    if (isAtomic(wanted, field.schema) || sameJson(wanted, actual)) return;
    forEachChild(actual, (value, step) => {
      const child = counterpart(wanted, actual, step, field.schema);
      if (typeof child === 'object') visit(child, value, childField(field, actual, step));
      else if (child === undefined && isDisplaced(wanted, actual, field, step))
        displace(childField(field, actual, step), value);
    });
  };
  visit(desired, live, root);
  // A ConfigMap's key is either text or binary.
  for (const [map, other] of kind === 'ConfigMap' ? KEY_MAPS : []) {
    for (const [key, value] of Object.entries(fieldsAt(live, map)))
      if (at(desired, other, key) !== undefined && at(desired, map, key) === undefined)
        displace(childField(childField(root, live, map), live[map], key), value);
  }
  return found;
}

const KEY_MAPS = [
  ['data', 'binaryData'],
  ['binaryData', 'data'],
] as const;

/** A Service's only port needs no name, so a second cannot join it. */
function isOnlyServicePort(desired: unknown, live: unknown, { path }: Field): boolean {
  return (
    path.length === 2 && listAt(live).length === 1 && [at(live, 0), at(desired, 0)].some((port) => !at(port, 'name'))
  );
}
