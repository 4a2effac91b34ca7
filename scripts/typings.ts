// Turns the addons' schemas into TypeScript that needs no zod, and keeps each option's docs and default.
import type { z } from 'zod';
import { BUILT_IN_NAMES } from '../lib/addons/catalogue';
import { jsonSchemaOf } from '../lib/config/json-schema';
import { commonProps } from '../lib/constructs/addon';
import type { AddonDefinition } from '../lib/constructs/contract';
import { platformProps } from '../lib/constructs/platform-root';

interface Schema {
  readonly $ref?: string;
  readonly type?: string | string[];
  readonly const?: unknown;
  readonly enum?: unknown[];
  readonly anyOf?: Schema[];
  readonly oneOf?: Schema[];
  readonly items?: Schema;
  readonly properties?: Record<string, Schema>;
  readonly additionalProperties?: Schema | false;
  readonly propertyNames?: Schema;
  readonly required?: string[];
  readonly description?: string;
  readonly default?: unknown;
}

const HEADER = '// Written by "npm run schema" from the schemas of the options. Change those, not this file.\n';

function typeOf(schema: Schema): string {
  // z.json() is the only recursive schema.
  if (schema.$ref) return 'JsonValue';
  const literals = schema.enum ?? ('const' in schema ? [schema.const] : undefined);
  if (literals) return literals.map((value) => JSON.stringify(value)).join(' | ');
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return choices.map(typeOf).join(' | ');
  if (Array.isArray(schema.type)) return schema.type.map((type) => typeOf({ ...schema, type })).join(' | ');
  if (schema.type === 'array') return `(${typeOf(schema.items ?? {})})[]`;
  if (schema.type !== 'object') return schema.type === 'integer' ? 'number' : (schema.type ?? 'unknown');
  if (schema.properties) return membersOf(schema);
  const record = `Record<${typeOf(schema.propertyNames ?? { type: 'string' })}, ${typeOf(schema.additionalProperties || {})}>`;
  return schema.propertyNames?.enum && !schema.required ? `Partial<${record}>` : record;
}

function membersOf({ properties = {}, required = [] }: Schema): string {
  const members = Object.entries(properties).map(([name, member]) => {
    const [mark, absent] = required.includes(name) ? ['', ''] : ['?', ' | undefined'];
    const type = typeOf(member);
    return `${docsOf(member)}readonly ${JSON.stringify(name)}${mark}: ${type}${type === 'unknown' ? '' : absent};`;
  });
  return `{\n${members.join('\n')}\n}`;
}

/** A default that depends on the cluster is no value in the schema, but the end of the description. */
function docsOf({ description = '', default: value }: Schema): string {
  const [text, described] = description.split(/\s*(?:Default: |By default,? )/);
  const fallback = value === undefined ? described?.replace(/\.$/, '') : JSON.stringify(value);
  const lines = [text, fallback && `@default ${fallback}`].flatMap((line) => line?.replaceAll('*/', '*\\/') || []);
  if (lines.length < 2) return lines.map((line) => `/** ${line} */\n`).join('');
  return `/**\n${lines.map((line) => ` * ${line}\n`).join('')} */\n`;
}

function interfaceOf(head: string, description: string, schema: z.ZodType): string {
  return `${docsOf({ description })}export interface ${head} ${membersOf(jsonSchemaOf(schema))}\n`;
}

interface BuiltIn {
  readonly className: string;
  readonly definition: AddonDefinition;
}

function classOf({ className, definition: { description, options, outputs = {} } }: BuiltIn): string {
  const props = `${className}Props`;
  const members = Object.entries(outputs).map(([key, output]) => `${docsOf(output)}declare readonly ${key}: string;\n`);
  // The schema may demand one of several options, none of which is required by itself.
  const mark = options.safeParse({}).success ? '?' : '';
  return `${interfaceOf(`${props} extends CommonProps`, `The options of \`${className}\`.`, options)}
${docsOf({ description })}export class ${className} extends Addon {
static readonly definition: DefinitionSummary<Omit<${props}, keyof CommonProps>> = Defined${className}.definition;
${members.join('')}
constructor(scope: Construct, id: string, props${mark}: ${props}) {
super(scope, id, Defined${className}.definition, props);
}
}
`;
}

export async function builtIn(name: string): Promise<BuiltIn> {
  const exported: Record<string, Partial<BuiltIn>> = await import(`../lib/addons/${name}/index`);
  const [className, { definition }] = Object.entries(exported).find(([, value]) => value.definition?.name === name)!;
  return { className, definition: definition! };
}

/** The generated files by path, before formatting. */
export async function typings(): Promise<Record<string, string>> {
  const addons: BuiltIn[] = [];
  for (const name of BUILT_IN_NAMES) addons.push(await builtIn(name));
  const each = (line: (className: string, name: string) => string): string =>
    addons.map(({ className, definition }) => line(className, definition.name)).join('\n');
  return {
    'lib/constructs/props.generated.ts': `${HEADER}
export type JsonValue = string | number | boolean | null | JsonValue[] | { [key: string]: JsonValue };

${interfaceOf('CommonProps', 'What every addon takes, beside its own options.', commonProps)}
${interfaceOf('PlatformSettings', 'What a platform takes, in code and in brownfield.yaml.', platformProps)}`,

    'lib/addons/constructs.generated.ts': `${HEADER}
import type { Construct } from 'constructs';
import { Addon } from '../constructs/addon';
import type { DefinitionSummary } from '../constructs/definition-summary';
import type { CommonProps, JsonValue } from '../constructs/props.generated';
${each((className, name) => `import { ${className} as Defined${className} } from './${name}';`)}

${addons.map(classOf).join('\n')}`,
  };
}
