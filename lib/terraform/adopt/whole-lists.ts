import { formatPath } from '../../kubernetes/objects/field-path';
import {
  at,
  type FieldPath,
  isFields,
  isList,
  isZero,
  listAt,
  sameJson,
  startsWithPath,
} from '../../kubernetes/objects/object';
import { isDefaultAt, zeroMatters } from '../../kubernetes/schemas/defaults';
import { counterpart, holds } from '../../kubernetes/schemas/field-set';
import type { Schema } from '../../kubernetes/schemas/schema';
import { childSchema, itemId, listKeysOf, schemaFor } from '../../kubernetes/schemas/structure';
import { mismatches } from '../../plan/diff/compare';
import type { Taken } from './decided';

// A list without keys, such as a Role's rules, is written as a whole. Field managers do not say whose each entry is.

/** The live entries that writing the declared list would take away, named for a message. */
export interface Displaced {
  /** Each has a successor in the declared list, or is part of one value, as an argument of a command is. */
  readonly replaced: string[];
  readonly lost: string[];
}

/** Two entries that agree in these are about the same thing. */
const IDENTITY = ['kind', 'name', 'namespace', 'host', 'key', 'type', 'secretName', 'apiGroups', 'resources'];

export function isWrittenWhole(list: readonly unknown[], schema: Schema): boolean {
  return !listKeysOf(schema) || !list.some(isFields);
}

export function differsAt({ declared, live }: Taken, list: FieldPath): boolean {
  return mismatches(declared, live).some(({ path }) => startsWithPath(path, list));
}

export function displacedBy(declared: readonly unknown[], live: readonly unknown[], path: FieldPath): Displaced {
  const found: Displaced = { replaced: [], lost: [] };
  // The server fills these in, and refuses any change.
  if (path.at(-1) === 'volumeClaimTemplates') return found;
  const successors = declared.filter((own) => !live.some((entry) => isWithin(entry, own, [...path, 0])));
  live.forEach((entry, position) => {
    const place = [...path, position];
    if (declared.some((own) => isWithin(entry, own, place))) return;
    const index = successors.findIndex((own) => isSuccessor(own, entry));
    if (index >= 0) successors.splice(index, 1);
    (index >= 0 || !isFields(entry) ? found.replaced : found.lost).push(describeEntry(entry, place));
  });
  return found;
}

/** Whether the live list can stay as it is, since it has all that is declared. A command line is one value. */
export function canStay(declared: readonly unknown[], live: readonly unknown[], path: FieldPath): boolean {
  return !['args', 'command'].includes(String(path.at(-1))) && isWithin(declared, live, path);
}

/**
 * What applying a manifest would take from the object's lists.
 * @param managers What one of these holds was declared earlier, so the user has since taken it out.
 */
export function displacedByManifest(taken: Taken, managers: readonly string[]): Displaced {
  const found: Displaced = { replaced: [], lost: [] };
  const ours = (taken.live.metadata.fieldSets ?? []).filter(({ manager }) => managers.includes(manager));
  const visit = (declared: unknown, live: unknown, schema: Schema, path: FieldPath, id: readonly string[]): void => {
    if (isFields(declared)) {
      for (const [key, value] of Object.entries(declared))
        visit(value, at(live, key), childSchema(schema, key), [...path, key], [...id, `f:${key}`]);
    } else if (!isList(declared) || !isList(live)) {
      return;
    } else if (listKeysOf(schema)) {
      declared.forEach((item, index) => {
        const other = counterpart(live, declared, index, schema);
        visit(item, other, childSchema(schema, index), [...path, index], [...id, itemId(item, schema)]);
      });
    } else if (!(taken.isImported && ours.some(({ fields }) => holds(fields, id)))) {
      const { replaced, lost } = displacedBy(declared, live, path);
      found.replaced.push(...replaced);
      found.lost.push(...lost);
    }
  };
  visit(taken.declared, taken.live, schemaFor(taken.live, taken.crd), [], []);
  return found;
}

/** Whether `whole` has all that `part` says, in any order. */
function isWithin(part: unknown, whole: unknown, path: FieldPath): boolean {
  if (isList(part)) return part.every((item) => listAt(whole).some((other) => isWithin(item, other, [...path, 0])));
  if (isFields(part)) return Object.keys(part).every((key) => isWithin(part[key], at(whole, key), [...path, key]));
  if (whole !== undefined) return part === whole;
  return (isZero(part) && !zeroMatters(path)) || isDefaultAt(path, part);
}

function isSuccessor(own: unknown, entry: unknown): boolean {
  const isSame = (field: string): boolean =>
    sameJson(at(own, field), at(entry, field)) || (isZero(at(own, field) ?? '') && isZero(at(entry, field) ?? ''));
  return isFields(entry) && IDENTITY.every(isSame) && !hasMoreEntries(entry, own);
}

/** As an Ingress rule to which someone has added a path. */
function hasMoreEntries(live: unknown, declared: unknown): boolean {
  if (isList(live)) return live.some(isFields) && live.length > listAt(declared).length;
  return isFields(live) && Object.keys(live).some((key) => hasMoreEntries(live[key], at(declared, key)));
}

/** An argument's value may be secret, so only a flag's name is shown. */
function describeEntry(entry: unknown, path: FieldPath): string {
  const names = isFields(entry)
    ? ['kind', 'name', 'host', 'key', 'resources'].flatMap((field) => entry[field] ?? [])
    : (/^--[\w.-]+/.exec(String(entry)) ?? []);
  const name = names.filter((one) => typeof one === 'string').join(' ');
  return `${formatPath(path)}${name && ` (${name})`}`;
}
