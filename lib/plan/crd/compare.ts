import { type KubeObject, sameJson } from '../../kubernetes/objects/object';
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
import { hasConversionWebhook } from '../../kubernetes/views/extensions';
import { unique } from '../../support/collections';
import { adds, type CrdChange, type FieldStep, type Finding, unsafe } from './change';
import { DEFINITION_RULES } from './definition-rules';
import { FIELD_RULES } from './field-rules';

const compared = new WeakMap<KubeObject, { readonly to: KubeObject; readonly changes: readonly CrdChange[] }>();

/** Every way in which replacing one CRD by another matters to the objects stored under it. */
export function compareCrds(from: KubeObject, to: KubeObject): readonly CrdChange[] {
  // A plan asks several times about the same pair, which may be half a megabyte each.
  const last = compared.get(from);
  const changes = last?.to === to ? last.changes : changesBetween(from, to);
  compared.set(from, { to, changes });
  return changes;
}

function changesBetween(from: KubeObject, to: KubeObject): CrdChange[] {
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
  const isConverted = hasConversionWebhook(to);
  return stored && nextStored && stored.name !== nextStored.name && !isConverted
    ? [...pairs, [stored, nextStored]]
    : pairs;
}

function compareVersionSchemas(before: CrdVersion, after: CrdVersion): CrdChange[] {
  const version = before.name === after.name ? before.name : `${before.name} stored as ${after.name}`;
  const changes: CrdChange[] = [];
  const record = (rule: string, steps: readonly FieldStep[], finding: Finding, from: Schema, to: Schema): void => {
    const field = { version: before.name, nextVersion: after.name, steps, from, to };
    changes.push({ rule, path: `${version}: ${formatSteps(steps)}`, field, ...finding });
  };

  const visit = (from: Schema, to: Schema, path: readonly FieldStep[]): void => {
    if (sameJson(from, to)) return;
    for (const [rule, { compare }] of Object.entries(FIELD_RULES)) {
      for (const finding of compare(from, to)) if (finding) record(rule, path, finding, from, to);
    }
    const names = unique([...Object.keys(from.properties ?? {}), ...Object.keys(to.properties ?? {})]);
    for (const name of names) {
      const implied: Schema | undefined =
        path.length === 0 && RESOURCE_FIELDS.includes(name)
          ? { type: name === 'metadata' ? 'object' : 'string' }
          : undefined;
      const [old, next] = [from, to].map((parent) =>
        implied ? (parent.properties?.[name] ?? implied) : fieldSchema(parent, name),
      );
      const inner = [...path, name];
      if (old && next) visit(old, next, inner);
      else if (old) record('removed', inner, unsafe('removed'), old, {});
      else if (next?.default === undefined) record('added', inner, adds('added', 'field'), {}, next ?? {});
      else record('default', inner, unsafe('added with a default, which stored objects would gain', 'field'), {}, next);
    }
    const [oldItems, nextItems] = [from, to].map(
      (parent) => parent.items ?? (parent[PRESERVE_UNKNOWN] === true ? OPEN : undefined),
    );
    if (oldItems && nextItems && (from.items ?? to.items)) visit(oldItems, nextItems, [...path, { each: 'item' }]);
    const [oldOthers, nextOthers] = [otherKeysSchema(from), otherKeysSchema(to)];
    const except = path.length === 0 ? [...names, ...RESOURCE_FIELDS] : names;
    if (oldOthers && nextOthers) visit(oldOthers, nextOthers, [...path, { each: 'key', except }]);
  };
  visit(schemaOf(before), schemaOf(after), []);
  return changes;
}

function formatSteps(steps: readonly FieldStep[]): string {
  const parts = steps.map((step, index) => {
    if (typeof step === 'string') return index === 0 ? step : `.${step}`;
    return step.each === 'item' ? '[]' : '.*';
  });
  return parts.join('') || '(root)';
}
