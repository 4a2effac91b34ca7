import { formatPath } from '../../kubernetes/objects/field-path';
import { isBuiltIn } from '../../kubernetes/objects/kinds';
import { isFields, isList } from '../../kubernetes/objects/object';
import { builtInSchema, schemasVersion } from '../../kubernetes/schemas/built-in';
import { INT_OR_STRING } from '../../kubernetes/schemas/schema';
import { BUILT_IN, describeFault, faultsIn, type FieldFault } from '../../kubernetes/schemas/validate';
import { error, type Problem, warning } from '../../model/problem';
import { closestTo, suggest } from '../../support/text';
import { type Check, type Checked, unlessApplied } from './check';

const TYPE_NAMES: Readonly<Record<string, string>> = {
  object: 'a map',
  array: 'a list',
  string: 'text',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
};

/** A built-in object must fit its published schema. No message quotes a value that could be a secret. */
export const fieldsAreValid: Check = unlessApplied((checked) => {
  const schema = builtInSchema(checked.object);
  if (!schema) return unpublishedKind(checked);
  return faultsIn(checked.object, schema, BUILT_IN).map((fault) => problemOf(fault, checked));
});

/** A cluster that was read says itself what it serves. */
function unpublishedKind({ object, kind, place, plannedCluster }: Checked): Problem[] {
  if (!isBuiltIn(kind) || !plannedCluster.cluster.snapshot.assumed || plannedCluster.cluster.snapshot.served[kind])
    return [];
  const fault = `Kubernetes ${schemasVersion()} does not serve ${object.kind} in ${object.apiVersion} by default`;
  return [warning('unknown-kind', fault, `Check apiVersion and kind at ${place}, unless your cluster serves it.`)];
}

function problemOf(fault: FieldFault, checked: Checked): Problem {
  const { kind, path, value, schema } = fault;
  const field = `${formatPath(path)} (${checked.place})`;
  const described = `${field} ${describeFault(fault)}`;
  switch (kind) {
    case 'unknown':
      return unknownName(`${field} is not a field`, String(path.at(-1)), Object.keys(schema.properties ?? {}), checked);
    case 'enum':
      return unknownName(`${field} is not an allowed value`, String(value), schema.enum?.map(String) ?? [], checked);
    case 'type': {
      const expected = schema[INT_OR_STRING] === true ? 'a whole number or text' : TYPE_NAMES[schema.type ?? ''];
      return error('invalid-field', `${field} must be ${expected ?? ''}`, typeRemedy(fault));
    }
    case 'quantity':
      return error('invalid-field', described, 'Write it like 500m, 2 or 128Mi.');
    case 'base64': {
      const remedy = checked.kind === 'Secret' ? 'Encode it, or move it to stringData.' : 'Encode it.';
      return error('invalid-field', described, remedy);
    }
    case 'repeated':
      return error(
        'invalid-field',
        `${described}, which server-side apply refuses`,
        'Remove one of the two. In a chart, a JSON Patch under "patches" can do that.',
      );
    default:
      return error('invalid-field', described, 'Correct the value.');
  }
}

function typeRemedy({ value, schema: { type } }: FieldFault): string {
  if (type === 'array') return 'Start each item with "- ".';
  if (type === 'object') return 'Write it as "key: value" lines, without "- ".';
  if (isList(value) || isFields(value)) return 'Give a single value.';
  if (type === 'string') return 'Put it in quotes.';
  return typeof value === 'string' ? 'Write it without quotes.' : 'Correct the value.';
}

/**
 * Only a cluster of the schemas' own version is sure to refuse a name that they lack. A newer one may have gained it,
 * and is never blocked. An older or unknown one may have it too, so there only a likely misspelling is an error.
 */
function unknownName(fault: string, name: string, known: readonly string[], { plannedCluster }: Checked): Problem {
  const ahead = minorOf(plannedCluster.cluster.snapshot.cluster.version) - minorOf(schemasVersion());
  const closest = closestTo(name, known);
  // New fields often extend an old name, as restartPolicyRules does.
  const isMisspelt = closest !== undefined && Math.abs(closest.length - name.length) <= 2;
  const message = `${fault} in Kubernetes ${schemasVersion()}`;
  if (ahead === 0 || (isMisspelt && !(ahead > 0))) return error('invalid-field', message, suggest(name, known));
  const hint = closest === undefined ? 'Check its spelling and indentation.' : suggest(name, known);
  return warning('unknown-field', message, `${hint} If your cluster's version has it, no change is needed.`);
}

/** NaN if the version is not known. */
function minorOf(version: string | undefined): number {
  return Number(/^v?1\.(\d+)/.exec(version ?? '')?.[1]);
}
