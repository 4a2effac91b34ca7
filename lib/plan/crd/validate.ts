import {
  type FieldPath,
  formatPath,
  isFields,
  isList,
  type KubeObject,
  sameJson,
} from '../../kubernetes/objects/object';
import { hasReference } from '../../kubernetes/objects/reference';
import {
  EMBEDDED_RESOURCE,
  fieldSchema,
  INT_OR_STRING,
  RESOURCE_FIELDS,
  type Schema,
} from '../../kubernetes/schemas/schema';

export interface Violation {
  readonly path: string;
  /** The server would drop the field silently, instead of refusing the object. */
  readonly isPruned: boolean;
  readonly fault: string;
}

const IS_OF_TYPE: Readonly<Record<string, (value: unknown) => boolean>> = {
  object: isFields,
  array: isList,
  string: (value) => typeof value === 'string',
  boolean: (value) => typeof value === 'boolean',
  number: (value) => typeof value === 'number',
  integer: Number.isInteger,
};

/** What the API server would refuse or prune in a custom resource. CEL rules, formats and `oneOf` are left to it. */
export function violationsOf(resource: KubeObject, root: Schema): Violation[] {
  const found: Violation[] = [];
  const visit = (value: unknown, schema: Schema, path: FieldPath): void => {
    if (value === null || (typeof value === 'string' && hasReference(value))) return;
    const fault = valueFault(value, schema);
    if (fault) found.push({ path: formatPath(path), isPruned: false, fault });
    const { items } = schema;
    if (isList(value) && items)
      value.forEach((item, index) => {
        visit(item, items, [...path, index]);
      });
    if (!isFields(value) || !(schema.type === 'object' || schema.properties)) return;

    for (const key of schema.required ?? []) {
      if (!Object.hasOwn(value, key) && schema.properties?.[key]?.default === undefined) {
        found.push({ path: formatPath([...path, key]), isPruned: false, fault: 'is required' });
      }
    }
    const isResource = path.length === 0 || schema[EMBEDDED_RESOURCE] === true;
    for (const [key, item] of Object.entries(value)) {
      if (isResource && RESOURCE_FIELDS.includes(key)) continue;
      const inner = fieldSchema(schema, key);
      if (inner) visit(item, inner, [...path, key]);
      else
        found.push({
          path: formatPath([...path, key]),
          isPruned: true,
          fault: 'is not in the schema, and would be dropped',
        });
    }
  };
  visit(resource, root, []);
  return found;
}

/** Empty if any type will do. */
function allowedTypes(schema: Schema): string[] {
  if (schema[INT_OR_STRING] === true) return ['integer', 'string'];
  return schema.type ? [schema.type] : [];
}

/** Why the server would refuse this one value, whatever is within it. */
export function valueFault(value: unknown, schema: Schema): string | undefined {
  const types = allowedTypes(schema);
  if (types.length > 0 && !types.some((type) => IS_OF_TYPE[type]?.(value)))
    return `must be of type ${types.join(' or ')}`;
  if (schema.enum && !schema.enum.some((allowed) => sameJson(allowed, value))) {
    return `must be one of ${schema.enum.map((allowed) => JSON.stringify(allowed)).join(', ')}`;
  }
  if (typeof value === 'number') return boundsFault(value, schema, 'minimum', 'maximum');
  if (isList(value)) return boundsFault(value.length, schema, 'minItems', 'maxItems');
  if (isFields(value))
    return boundsFault(
      Object.keys(value).length,
      { maxProperties: schema.maxProperties },
      'minProperties',
      'maxProperties',
    );
  if (typeof value !== 'string') return undefined;
  if (schema.pattern && matchesPattern(value, schema.pattern) === false) return `must match ${schema.pattern}`;
  return boundsFault(Array.from(value).length, schema, 'minLength', 'maxLength');
}

function boundsFault(size: number, schema: Schema, lowKeyword: string, highKeyword: string): string | undefined {
  const [low, high] = [schema[lowKeyword], schema[highKeyword]];
  if (typeof low === 'number' && (size < low || (size === low && schema.exclusiveMinimum === true)))
    return `breaks ${lowKeyword} ${low}`;
  if (typeof high === 'number' && (size > high || (size === high && schema.exclusiveMaximum === true)))
    return `breaks ${highKeyword} ${high}`;
  return undefined;
}

/** Patterns are Go's. Undefined for one that JavaScript would read differently, or not at all. */
export function matchesPattern(text: string, pattern: string): boolean | undefined {
  if (/\[:\w+:\]|\\[AzpPQ]/.test(pattern)) return undefined;
  try {
    return new RegExp(pattern).test(text);
  } catch {
    return undefined;
  }
}

export function describeViolation({ path, fault }: Violation): string {
  return `${path} ${fault}`;
}
