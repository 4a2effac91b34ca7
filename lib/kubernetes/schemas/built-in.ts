import { kindOf } from '../objects/identity';
import { isBuiltIn } from '../objects/kinds';
import { isEmpty, type KubeObject, mapValues, textAt } from '../objects/object';
import { OPEN, type Schema } from './schema';

interface Published {
  readonly kubernetes: string;
  /** From `apps/v1 Deployment` to the name of its type. */
  readonly kinds: Readonly<Record<string, string>>;
  readonly types: Readonly<Record<string, Schema>>;
}

let file: Published | undefined;
const linked = new Map<string, Schema>();

function published(): Published {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded only when a plan needs a schema
  return (file ??= require('./built-in.json') as Published);
}

/** The Kubernetes that published the schemas, such as `v1.34.3`. A newer cluster may have fields that they lack. */
export function schemasVersion(): string {
  return published().kubernetes;
}

/** Undefined for a custom resource, and for a built-in kind or version that the schemas do not have. */
export function builtInSchema({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): Schema | undefined {
  const name = isBuiltIn(kindOf({ apiVersion, kind })) ? textAt(published().kinds, `${apiVersion} ${kind}`) : undefined;
  return name === undefined ? undefined : typeNamed(name);
}

export function metadataSchema(): Schema {
  return typeNamed('meta.v1.ObjectMeta');
}

/** Types refer to each other, and a CRD's schema to itself, so each is registered before it is filled in. */
function typeNamed(name: string): Schema {
  const known = linked.get(name);
  if (known) return known;
  const schema = {};
  linked.set(name, schema);
  return Object.assign(schema, link(published().types[name] ?? OPEN));
}

function link({ $ref, ...schema }: Schema): Schema {
  if (typeof $ref === 'string') return isEmpty(schema) ? typeNamed($ref) : { ...typeNamed($ref), ...schema };
  const { properties, items, additionalProperties } = schema;
  return {
    ...schema,
    ...(properties ? { properties: mapValues(properties, link) } : {}),
    ...(items ? { items: link(items) } : {}),
    ...(typeof additionalProperties === 'object' ? { additionalProperties: link(additionalProperties) } : {}),
  };
}
