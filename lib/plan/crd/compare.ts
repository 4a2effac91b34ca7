import { unique } from '../../collections';
import { at, type KubeObject, sameJson } from '../../kubernetes/object';
import {
  type CrdVersion,
  fieldSchema,
  OPEN,
  otherKeysSchema,
  PRESERVE_UNKNOWN,
  RESOURCE_FIELDS,
  type Schema,
  schemaOf,
  versionsOf,
} from '../../kubernetes/schemas/schema';
import { adds, type CrdChange, type Finding, unsafe } from './change';
import { DEFINITION_RULES } from './definition-rules';
import { FIELD_RULES } from './field-rules';

/** Every way in which replacing one CRD by another matters to the objects stored under it. */
export function compareCrds(from: KubeObject, to: KubeObject): CrdChange[] {
  const ofDefinition = Object.entries(DEFINITION_RULES).flatMap(([rule, compare]) =>
    compare(from, to).flatMap((found) => (found ? { rule, ...found } : [])),
  );
  return [
    ...ofDefinition,
    ...versionPairs(from, to).flatMap(([before, after]) => compareVersionSchemas(before, after)),
  ];
}

/** Each version with its successor. Without a conversion webhook, objects are also rewritten under a new storage version. */
function versionPairs(from: KubeObject, to: KubeObject): [CrdVersion, CrdVersion][] {
  const [before, after] = [versionsOf(from), versionsOf(to)];
  const pairs = before.flatMap((old) =>
    after.filter(({ name }) => name === old.name).map((next): [CrdVersion, CrdVersion] => [old, next]),
  );
  const [stored, nextStored] = [before, after].map((versions) => versions.find(({ storage }) => storage));
  const isConverted = at(to, 'spec', 'conversion', 'strategy') === 'Webhook';
  return stored && nextStored && stored.name !== nextStored.name && !isConverted
    ? [...pairs, [stored, nextStored]]
    : pairs;
}

function compareVersionSchemas(before: CrdVersion, after: CrdVersion): CrdChange[] {
  const version = before.name === after.name ? before.name : `${before.name} stored as ${after.name}`;
  const changes: CrdChange[] = [];
  const record = (rule: string, path: string, finding: Finding): void => {
    changes.push({ rule, path: `${version}: ${path || '(root)'}`, ...finding });
  };

  const visit = (from: Schema, to: Schema, path: string): void => {
    if (sameJson(from, to)) return;
    for (const [rule, { compare }] of Object.entries(FIELD_RULES)) {
      for (const finding of compare(from, to)) if (finding) record(rule, path, finding);
    }
    for (const name of unique([...Object.keys(from.properties ?? {}), ...Object.keys(to.properties ?? {})])) {
      const implied: Schema | undefined =
        path === '' && RESOURCE_FIELDS.includes(name) ? { type: name === 'metadata' ? 'object' : 'string' } : undefined;
      const [old, next] = [from, to].map((parent) =>
        implied ? (parent.properties?.[name] ?? implied) : fieldSchema(parent, name),
      );
      const inner = path ? `${path}.${name}` : name;
      if (old && next) visit(old, next, inner);
      else if (old) record('removed', inner, unsafe('removed'));
      else if (next?.default === undefined) record('added', inner, adds('added'));
      else record('default', inner, unsafe('added with a default, which stored objects would gain'));
    }
    const [oldItems, nextItems] = [from, to].map(
      (parent) => parent.items ?? (parent[PRESERVE_UNKNOWN] === true ? OPEN : undefined),
    );
    if (oldItems && nextItems && (from.items ?? to.items)) visit(oldItems, nextItems, `${path}[]`);
    const [oldOthers, nextOthers] = [otherKeysSchema(from), otherKeysSchema(to)];
    if (oldOthers && nextOthers) visit(oldOthers, nextOthers, `${path}.*`);
  };
  visit(schemaOf(before), schemaOf(after), '');
  return changes;
}
