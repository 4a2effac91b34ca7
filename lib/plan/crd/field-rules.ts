import { listAt, sameJson, textAt } from '../../kubernetes/objects/object';
import { INT_OR_STRING, otherKeysSchema, PRESERVE_UNKNOWN, type Schema } from '../../kubernetes/schemas/schema';
import { unique } from '../../support/collections';
import { adds, type Finding, relaxes, unsafe } from './change';

/** Compares one aspect of a field's schema. */
export interface FieldRule {
  /** The schema keywords that the rule accounts for. */
  readonly keywords: readonly string[];
  readonly compare: (from: Schema, to: Schema) => readonly (Finding | false)[];
}

const LOWER_BOUNDS = ['minimum', 'minLength', 'minItems', 'minProperties'];
const UPPER_BOUNDS = ['maximum', 'maxLength', 'maxItems', 'maxProperties'];

const type: FieldRule = {
  keywords: ['type', INT_OR_STRING],
  compare: (from, to) => {
    const [before, after] = [typeOf(from), typeOf(to)];
    if (before === after) return [];
    const isWider =
      after === 'any' ||
      (before === 'integer' && after === 'number') ||
      (after === 'int-or-string' && ['integer', 'string'].includes(before));
    return [(isWider ? adds : unsafe)(`retyped from ${before} to ${after}`)];
  },
};

const required: FieldRule = {
  keywords: ['required'],
  compare: ({ required: before = [] }, { required: after = [] }) => [
    ...after.map((name) => !before.includes(name) && unsafe(`${name} is newly required`)),
    ...before.map((name) => !after.includes(name) && relaxes(`${name} is no longer required`)),
  ],
};

// Defaults are applied on read, so a new one changes objects that are already stored.
const defaults: FieldRule = {
  keywords: ['default'],
  compare: (from, to) => [!sameJson(from.default, to.default) && unsafe('default changed')],
};

const enumeration: FieldRule = {
  keywords: ['enum'],
  compare: ({ enum: before }, { enum: after }) => {
    if (!after) return [before !== undefined && relaxes('enum removed')];
    if (!before) return [unsafe('enum added', 'check')];
    const missing = (values: readonly unknown[], others: readonly unknown[]): boolean =>
      values.some((value) => !others.some((other) => sameJson(value, other)));
    return [missing(before, after) && unsafe('enum narrowed'), missing(after, before) && adds('enum widened')];
  },
};

const bounds: FieldRule = {
  keywords: [...LOWER_BOUNDS, ...UPPER_BOUNDS],
  compare: (from, to) =>
    bounds.keywords.map((keyword) => {
      const [before, after] = [from[keyword], to[keyword]];
      if (before === after) return false;
      if (after === undefined) return relaxes(`${keyword} removed`);
      const isWider = LOWER_BOUNDS.includes(keyword) ? Number(after) < Number(before) : Number(after) > Number(before);
      return isWider
        ? adds(`${keyword} widened`)
        : unsafe(`${keyword} narrowed`, before === undefined ? 'check' : undefined);
    }),
};

/** Keywords that only ever refuse values, and whose values we cannot order. */
const constraints: FieldRule = {
  keywords: [
    'pattern',
    'format',
    'multipleOf',
    'exclusiveMinimum',
    'exclusiveMaximum',
    'uniqueItems',
    'oneOf',
    'anyOf',
    'allOf',
    'not',
  ],
  compare: (from, to) =>
    constraints.keywords.map((keyword) => {
      if (sameJson(from[keyword], to[keyword])) return false;
      if (to[keyword] === undefined) return relaxes(`${keyword} removed`);
      return from[keyword] === undefined ? unsafe(`${keyword} added`, 'check') : unsafe(`${keyword} changed`);
    }),
};

const cel: FieldRule = {
  keywords: ['x-kubernetes-validations'],
  compare: (from, to) => {
    const [before = [], after = []] = [from, to].map((schema) =>
      listAt(schema, 'x-kubernetes-validations').map((item) => textAt(item, 'rule')),
    );
    return [
      after.some((rule) => !before.includes(rule)) && unsafe('CEL rule added', 'check'),
      before.some((rule) => !after.includes(rule)) && relaxes('CEL rule removed'),
    ];
  },
};

const nullable: FieldRule = {
  keywords: ['nullable'],
  compare: ({ nullable: before = false }, { nullable: after = false }) => [
    before && !after && unsafe('null is no longer kept'),
    !before && after && adds('null is kept'),
  ],
};

const unknownFields: FieldRule = {
  keywords: [PRESERVE_UNKNOWN, 'additionalProperties'],
  compare: (from, to) => {
    const [before, after] = [otherKeysSchema(from), otherKeysSchema(to)];
    return [
      !!before && !after && unsafe('unknown fields are no longer kept'),
      !before && !!after && relaxes('unknown fields are kept'),
    ];
  },
};

/** `atomic` is the default for lists, and `granular` for maps. */
const merging: FieldRule = {
  keywords: ['x-kubernetes-list-type', 'x-kubernetes-list-map-keys', 'x-kubernetes-map-type'],
  compare: (from, to) => {
    const [before, after] = [from, to].map((schema) => [
      schema['x-kubernetes-list-type'] ?? 'atomic',
      schema['x-kubernetes-list-map-keys'],
      schema['x-kubernetes-map-type'] ?? 'granular',
    ]);
    return [!sameJson(before, after) && unsafe('its merge strategy changed')];
  },
};

const CLASSIFYING = {
  type,
  required,
  default: defaults,
  enum: enumeration,
  bounds,
  constraints,
  cel,
  nullable,
  'unknown-fields': unknownFields,
  merging,
};

/** Prose, and the keywords that the walk itself descends into. */
const ACCOUNTED_FOR = new Set([
  ...['description', 'title', 'example', 'externalDocs', 'properties', 'items'],
  ...Object.values(CLASSIFYING).flatMap((rule) => rule.keywords),
]);

const unclassified: FieldRule = {
  keywords: [],
  compare: (from, to) =>
    unique([...Object.keys(from), ...Object.keys(to)]).map(
      (keyword) => !ACCOUNTED_FOR.has(keyword) && !sameJson(from[keyword], to[keyword]) && unsafe(`${keyword} changed`),
    ),
};

export const FIELD_RULES: Readonly<Record<string, FieldRule>> = { ...CLASSIFYING, unclassified };

function typeOf(schema: Schema): string {
  return schema[INT_OR_STRING] === true ? 'int-or-string' : (schema.type ?? 'any');
}
