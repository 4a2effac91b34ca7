import { at, type Fields, fieldsAt, isEmpty, listAt, mapValues, pick, textAt } from '../lib/kubernetes/objects/object';
import type { ControlPlane } from '../test/e2e/support/control-plane';

const KEPT = ['type', 'enum', 'x-kubernetes-list-type', 'x-kubernetes-list-map-keys', 'x-kubernetes-map-type'];
/** These are one of several JSON types, or anything at all. */
const SPECIAL: Readonly<Record<string, Fields>> = {
  Quantity: { format: 'quantity' },
  IntOrString: { 'x-kubernetes-int-or-string': true },
};
const OPEN = { 'x-kubernetes-preserve-unknown-fields': true };

const shortName = (name: string): string => name.split('.').slice(-3).join('.');

function compact(schema: unknown): Fields {
  const reference = textAt(schema, '$ref') ?? textAt(schema, 'allOf', 0, '$ref');
  const kept = pick(fieldsAt(schema), KEPT);
  const fallback = at(schema, 'default');
  // A default matters where it is part of a list's key, as a port's protocol is.
  if (fallback && typeof fallback !== 'object') kept.default = fallback;
  if (reference !== undefined) return { $ref: shortName(reference), ...kept };

  // Server-side apply falls back on the older patch strategy where a list has no type.
  const mergeKey = textAt(schema, 'x-kubernetes-patch-merge-key');
  if (!('x-kubernetes-list-type' in kept) && textAt(schema, 'x-kubernetes-patch-strategy')?.includes('merge')) {
    kept['x-kubernetes-list-type'] = mergeKey ? 'map' : 'set';
    if (mergeKey) kept['x-kubernetes-list-map-keys'] = [mergeKey];
  }
  if (kept['x-kubernetes-list-type'] === 'atomic') delete kept['x-kubernetes-list-type'];
  if (at(schema, 'format') === 'byte') kept.format = 'byte';
  for (const inner of ['items', 'additionalProperties'])
    if (at(schema, inner)) kept[inner] = compact(at(schema, inner));
  if (at(schema, 'properties')) kept.properties = mapValues(fieldsAt(schema, 'properties'), compact);
  const isOpen = isEmpty(kept) || (kept.type === 'object' && !kept.properties && !kept.additionalProperties);
  return isOpen ? { ...kept, ...OPEN } : kept;
}

/** The text of lib/kubernetes/schemas/built-in.json, from an API server's OpenAPI. */
export async function extractSchemas(cluster: ControlPlane): Promise<string> {
  const read = async (path: string): Promise<unknown> => JSON.parse(await cluster.kubectl('get', '--raw', path));
  const kinds: Record<string, string> = {};
  const types: Record<string, Fields> = {};
  for (const path of Object.keys(fieldsAt(await read('/openapi/v3'), 'paths')).filter((one) => /\/v\d/.test(one))) {
    for (const [name, schema] of Object.entries(fieldsAt(await read(`/openapi/v3/${path}`), 'components', 'schemas'))) {
      const [identity, ...others] = listAt(schema, 'x-kubernetes-group-version-kind');
      // Lists, options and events of the API itself are no objects.
      if (identity && (others.length > 0 || name.endsWith('List'))) continue;
      types[shortName(name)] = SPECIAL[name.slice(name.lastIndexOf('.') + 1)] ?? compact(schema);
      const apiVersion = ['group', 'version']
        .map((part) => textAt(identity, part))
        .filter(Boolean)
        .join('/');
      if (identity) kinds[`${apiVersion} ${textAt(identity, 'kind') ?? ''}`] = shortName(name);
    }
  }
  const lines = (map: Fields): string =>
    Object.keys(map)
      .sort()
      .map((key) => `${JSON.stringify(key)}:${JSON.stringify(map[key])}`)
      .join(',\n');
  const version = JSON.stringify(textAt(await read('/version'), 'gitVersion'));
  return `{"kubernetes":${version},\n"kinds":{\n${lines(kinds)}\n},\n"types":{\n${lines(types)}\n}}\n`;
}
