import { z } from 'zod';
import { BUILT_IN_NAMES, loadBuiltIn } from '../addons/catalogue';
import {
  type Fields,
  fieldsAt,
  isFields,
  isList,
  mapStrings,
  mapValues,
  omit,
  pick,
  withValueAt,
} from '../kubernetes/objects/object';
import { fleet } from './fleet-schema';
import { KEYS_WITH_INPUTS } from './inputs';
import { addonEntry, config } from './schema';

const SECRET_INPUT: Fields = {
  type: 'object',
  properties: {
    $env: { type: 'string', description: 'The environment variable that holds the value.' },
    $file: { type: 'string', description: 'The file that holds the value, relative to this file.' },
  },
  additionalProperties: false,
  minProperties: 1,
  maxProperties: 1,
};

const VARIABLE: Fields = {
  type: 'object',
  properties: { $var: { type: 'string', description: 'The name of a variable under "vars".' } },
  additionalProperties: false,
  required: ['$var'],
};

/** A schema as a user writes its value, before defaults. */
export function jsonSchemaOf(schema: z.ZodType): Fields {
  return omit(z.toJSONSchema(schema, { io: 'input', target: 'draft-7', unrepresentable: 'any' }), ['$schema']);
}

/** For editors: brownfield.yaml, as one platform or a fleet, with the options of each built-in addon. */
export async function configJsonSchema(): Promise<Fields> {
  const definitions = (await Promise.all(BUILT_IN_NAMES.map(loadBuiltIn))).filter(
    (definition) => definition !== undefined,
  );
  const addon = {
    ...withValueAt(jsonSchemaOf(addonEntry), ['properties', 'use', 'examples'], BUILT_IN_NAMES),
    allOf: definitions.map(({ name, options }, index) => ({
      if: { properties: { use: { const: name } }, required: ['use'] },
      then: {
        properties: {
          with: nestedAt(`#/definitions/addon/allOf/${index}/then/properties/with`, jsonSchemaOf(options)),
        },
      },
    })),
  };
  const list = {
    type: ['array', 'null'],
    items: { $ref: '#/definitions/addon' },
    description: config.shape.addons.description,
  };
  const lists = [[], ['properties', 'profiles', 'items'], ['properties', 'clusters', 'items']];
  const whole = lists.reduce(
    (schema, parent) => withValueAt(schema, [...parent, 'properties', 'addons'], list),
    jsonSchemaOf(fleet),
  );
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'brownfield.yaml',
    ...whole,
    properties: { $schema: { type: 'string' }, ...fieldsAt(withInputs(whole), 'properties') },
    patternProperties: { '^x-': {} },
    required: ['name'],
    definitions: { addon: withInputs(addon), secretInput: SECRET_INPUT, variable: VARIABLE },
  };
}

/** Lets a variable stand for each value that may be one, and a secret input for each such text. */
function withInputs(schema: unknown, isAllowed: boolean = false): unknown {
  if (isList(schema)) return schema.map((item) => withInputs(item, isAllowed));
  if (!isFields(schema)) return schema;
  const own = mapValues(schema, (inner, keyword) => {
    if (keyword === 'properties' || keyword === 'definitions')
      return mapValues(fieldsAt(inner), (one, key) =>
        withInputs(one, isAllowed || key === 'enabled' || KEYS_WITH_INPUTS.includes(key)),
      );
    return /^(?:items|additionalProperties|anyOf|oneOf|allOf|then)$/.test(keyword)
      ? withInputs(inner, isAllowed)
      : inner;
  });
  // References point into a schema that has definitions, so it cannot move.
  if (!isAllowed || schema.type === undefined || 'definitions' in schema) return own;
  const others = ['variable', ...([schema.type].flat().includes('string') ? ['secretInput'] : [])];
  const anyOf = [omit(own, ['description', 'default']), ...others.map((name) => ({ $ref: `#/definitions/${name}` }))];
  return { ...pick(schema, ['description', 'default']), anyOf };
}

/** A recursive schema refers to its own definitions, which move with it. */
function nestedAt(pointer: string, schema: Fields): unknown {
  return mapStrings(schema, (text) => text.replace(/^#(?=\/definitions\/)/, pointer));
}
