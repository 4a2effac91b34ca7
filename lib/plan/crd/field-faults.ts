import { formatPath } from '../../kubernetes/objects/field-path';
import { at, type FieldPath, isFields, isList, listAt, sameJson, textAt } from '../../kubernetes/objects/object';
import { fieldSchema, INT_OR_STRING, type Schema } from '../../kubernetes/schemas/schema';
import {
  CUSTOM,
  describeFault,
  type FieldFault,
  matchesPattern,
  repeatedItems,
} from '../../kubernetes/schemas/validate';
import type { ResourceFault } from '../../model/crd-verdict';
import { holdsByPresence } from './cel';
import type { ChangedField } from './change';

/** A value of a resource, and its schema before and after. */
interface Found {
  readonly value: unknown;
  readonly path: FieldPath;
  readonly from: Schema;
  readonly to: Schema;
}

/** A fault never quotes the value, which may be a secret. */
type Check = (found: Found) => readonly (ResourceFault | false)[];

const fault =
  (kind: ResourceFault['kind']) =>
  (path: FieldPath, why: string): ResourceFault => ({ kind, path: formatPath(path) || '(root)', why });
const [pruned, invalid, unproven] = [fault('pruned'), fault('invalid'), fault('unproven')];

const WOULD_BE_PRUNED = 'would be pruned';

export function asResourceFault(found: Omit<FieldFault, 'value'>): ResourceFault {
  return found.kind === 'unknown' ? pruned(found.path, WOULD_BE_PRUNED) : invalid(found.path, describeFault(found));
}

const value: Check = ({ value, path, to }) => {
  const kind = CUSTOM.valueFault(value, to);
  const isTooSmall = isFields(value) && Object.keys(value).length < Number(to.minProperties ?? 0);
  return [
    kind !== undefined && asResourceFault({ kind, path: [...path], schema: to }),
    isTooSmall && invalid(path, 'breaks minProperties'),
  ];
};

const required: Check = ({ value, path, to }) =>
  (isFields(value) ? CUSTOM.missingFields(value, to) : []).map((name) =>
    asResourceFault({ kind: 'required', path: [...path, name], schema: to }),
  );

const unknownFields: Check = ({ value, path, to }) =>
  Object.keys(isFields(value) ? value : {})
    .filter((key) => !fieldSchema(to, key) && !CUSTOM.isUnchecked(key, to, path.length === 0))
    .map((key) => pruned([...path, key], WOULD_BE_PRUNED));

const cel: Check = ({ value, path, from, to }) => {
  const [before = [], after = []] = [from, to].map((schema) =>
    listAt(schema, 'x-kubernetes-validations').map((item) => textAt(item, 'rule') ?? ''),
  );
  const isUnproven = after.some((rule) => !before.includes(rule) && !holdsByPresence(rule, value));
  return [isUnproven && unproven(path, 'has a new CEL rule, which only the server can evaluate')];
};

const constraints: Check = (found) => [
  ...value(found),
  ...['pattern', 'format', 'multipleOf', 'uniqueItems', 'oneOf', 'anyOf', 'allOf', 'not'].map(
    (keyword) =>
      found.to[keyword] !== undefined &&
      !sameJson(found.from[keyword], found.to[keyword]) &&
      !isEvaluated(keyword, found) &&
      unproven(found.path, `has a new ${keyword}, which only the server can evaluate`),
  ),
];

function isEvaluated(keyword: string, { value, to }: Found): boolean {
  if (keyword === 'pattern') return typeof value !== 'string' || matchesPattern(value, to.pattern ?? '') !== undefined;
  if (keyword === 'anyOf')
    return to[INT_OR_STRING] === true && sameJson(to.anyOf, [{ type: 'integer' }, { type: 'string' }]);
  if (keyword !== 'format' || typeof value !== 'number') return false;
  return to.format === 'int64' ? Number.isSafeInteger(value) : to.format === 'int32' && value === (value | 0);
}

const merging: Check = ({ value, path, to }) => [
  isList(value) && repeatedItems(value, to).length > 0 && invalid(path, 'has duplicate items'),
];

const CHECKS: Readonly<Record<string, Check>> = {
  removed: ({ path }) => [pruned(path, WOULD_BE_PRUNED)],
  type: value,
  enum: value,
  bounds: value,
  required,
  constraints,
  cel,
  merging,
  nullable: ({ value, path }) => [value === null && pruned(path, WOULD_BE_PRUNED)],
  'unknown-fields': unknownFields,
  // The server fills in defaults as it reads, so we cannot tell whether this value is stored.
  default: ({ value, path, from }) => [
    sameJson(value, from.default) && {
      ...unproven(path, 'has the old default, and may change with it'),
      mayBeDefault: true,
    },
  ],
};

const unknownKeyword: Check = ({ path }) => [unproven(path, 'has a new keyword, which only the server can evaluate')];

/** What one change to a field's schema does to a resource. Nothing, if the resource lacks the field. */
export function faultsOfChange(resource: unknown, rule: string, { steps, from, to }: ChangedField): ResourceFault[] {
  const check = CHECKS[rule] ?? unknownKeyword;
  const visit = (value: unknown, path: FieldPath): ResourceFault[] => {
    if (value === undefined) return [];
    const step = steps[path.length];
    if (step === undefined) {
      // The server runs no check on a null that it keeps, but for an enum.
      if (value === null && !['removed', 'nullable', 'enum'].includes(rule)) return [];
      return check({ value, path, from, to }).filter((found) => found !== false);
    }
    if (typeof step === 'string') return isFields(value) ? visit(at(value, step), [...path, step]) : [];
    if (step.each === 'item') return isList(value) ? value.flatMap((item, index) => visit(item, [...path, index])) : [];
    return Object.entries(isFields(value) ? value : {}).flatMap(([key, item]) =>
      step.except.includes(key) ? [] : visit(item, [...path, key]),
    );
  };
  return visit(resource, []);
}

/** The value as the server would read it under this schema. */
export function withDefaults(value: unknown, schema: Schema | undefined): unknown {
  if (!schema) return value;
  if (isList(value)) return value.map((item) => withDefaults(item, schema.items));
  if (!isFields(value)) return value;
  const defaults = Object.entries(schema.properties ?? {}).flatMap(([key, field]): [string, unknown][] =>
    field.default === undefined || Object.hasOwn(value, key) ? [] : [[key, field.default]],
  );
  return Object.fromEntries(
    [...Object.entries(value), ...defaults].map(([key, item]) => [key, withDefaults(item, fieldSchema(schema, key))]),
  );
}
