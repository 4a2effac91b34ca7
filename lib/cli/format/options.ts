import { unique } from '../../collections';
import { at, fieldsAt, isEmpty, isFields, isZero, listAt, textAt } from '../../kubernetes/object';

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  integer: 'number',
  boolean: 'true | false',
  object: 'map',
};

/** The properties of a JSON Schema, for people. */
export function formatOptions(schema: unknown, indent: string): string {
  return Object.entries(fieldsAt(schema, 'properties'))
    .map(([name, option]) => {
      const fallback = at(option, 'default');
      const notes = [
        typeOf(option),
        ...(listAt(schema, 'required').includes(name) ? ['required'] : []),
        ...(fallback === undefined || (typeof fallback === 'object' && isZero(fallback))
          ? []
          : [`default ${JSON.stringify(fallback)}`]),
      ];
      const description = textAt(option, 'description');
      const inner = [option, at(option, 'items'), at(option, 'additionalProperties'), ...listAt(option, 'anyOf')].find(
        (one) => !isEmpty(fieldsAt(one, 'properties')),
      );
      return `${indent}${name} (${notes.join(', ')})\n${description ? `${indent}    ${description}\n` : ''}${formatOptions(inner, `${indent}    `)}`;
    })
    .join('');
}

function typeOf(schema: unknown): string {
  const values = at(schema, 'const') === undefined ? listAt(schema, 'enum') : [at(schema, 'const')];
  const alternatives = [...listAt(schema, 'anyOf'), ...listAt(schema, 'oneOf')];
  const entries = at(schema, 'additionalProperties');
  if (values.length > 0) return values.map(String).join(' | ');
  if (alternatives.length > 0) return unique(alternatives.map(typeOf)).join(' or ');
  if (at(schema, 'type') === 'array') return `list of ${typeOf(at(schema, 'items'))}`;
  if (isFields(entries) && !isEmpty(entries)) return `map of ${typeOf(entries)}`;
  const type = textAt(schema, 'type') ?? 'anything';
  return TYPE_NAMES[type] ?? type;
}
