import { type Fields, fieldsAt, isFields, isList, omit } from '../../kubernetes/objects/object';
import { LABELS, MANIFEST } from './address';

/** What only the stack knows of its own manifests. */
export interface Contents {
  /** Their names: the live ones in the order in which they are applied, and then the others. */
  readonly manifests: readonly string[];
  /** Why each is switched off, by name. */
  readonly switchedOff: ReadonlyMap<string, string>;
}

const SECTIONS = ['//', 'terraform', 'provider', 'import', 'removed', 'resource', 'data', 'locals', 'variable'];
const LIVE = 'LIVE OBJECTS, in the order in which they are applied.';
const CHECKS = 'CHECKS AND ORDERING. The resources from here on change nothing in the cluster.';
const PACKED_WIDTH = 120;

/** JSON that has been printed already. */
class Printed {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/**
 * A stack's file, in the order in which a reviewer needs it: what is live, what is switched off, and the checks.
 * It stays one file with one key for each section, since cdktf and users' scripts read it as plain JSON.
 */
export function printStack(json: Fields, { manifests: names, switchedOff }: Contents): string {
  const resources = fieldsAt(json, 'resource');
  const manifests = inOrder(fieldsAt(resources, MANIFEST), names);
  const checks = inOrder(fieldsAt(resources, 'terraform_data'), ['cluster']);
  // Terraform takes a comment only within a block, so a heading stands in the first one.
  const [first] = names;
  if (first !== undefined && !switchedOff.has(first)) manifests[first] = withComment(manifests[first], LIVE);
  for (const [name, why] of switchedOff)
    manifests[name] = new Printed(pack(withComment(manifests[name], `SWITCHED OFF: ${why}`), 6));
  checks.cluster = withComment(checks.cluster, CHECKS);

  const ours = {
    [LABELS]: resources[LABELS],
    [MANIFEST]: resources[MANIFEST] && manifests,
    terraform_data: checks,
  };
  const file = inOrder({ ...json, resource: { ...omit(resources, Object.keys(ours)), ...ours } }, SECTIONS);
  return `${switchedOff.size === 0 ? JSON.stringify(file, null, 2) : print(file, ['resource', MANIFEST], '')}\n`;
}

function inOrder(fields: Fields, first: readonly string[]): Record<string, unknown> {
  const ordered: Record<string, unknown> = {};
  for (const key of first) if (key in fields) ordered[key] = fields[key];
  return Object.assign(ordered, fields);
}

/** cdktf keeps its metadata in the comment of a block that the user has changed. */
function withComment(block: unknown, comment: string): Fields {
  const { '//': theirs, ...body } = fieldsAt(block);
  return { '//': isFields(theirs) ? { comment, ...theirs } : (theirs ?? comment), ...body };
}

/** As JSON.stringify would, but for what is `Printed` at the end of the path. */
function print(fields: Fields, path: readonly string[], indent: string): string {
  const inner = `${indent}  `;
  const lines = membersOf(fields).map(([key, value]) => {
    if (key === path[0]) return `${inner}${JSON.stringify(key)}: ${print(value as Fields, path.slice(1), inner)}`;
    const text = value instanceof Printed ? value.text : JSON.stringify(value, null, 2).replaceAll('\n', `\n${inner}`);
    return `${inner}${JSON.stringify(key)}: ${text}`;
  });
  return `{\n${lines.join(',\n')}\n${indent}}`;
}

/** JSON with each list or object on one line where that fits. */
function pack(value: unknown, indent: number, column: number = PACKED_WIDTH): string {
  const flat = JSON.stringify(value);
  if (column + flat.length < PACKED_WIDTH || !(isList(value) || isFields(value))) return flat;
  const margin = ' '.repeat(indent + 2);
  const starts: [string, unknown][] = isList(value)
    ? value.map((item) => [margin, item ?? null])
    : membersOf(value).map(([key, item]) => [`${margin}${JSON.stringify(key)}: `, item]);
  if (starts.length === 0) return flat;
  const lines = starts.map(([start, item]) => start + pack(item, indent + 2, start.length));
  return `${flat.at(0) ?? ''}\n${lines.join(',\n')}\n${' '.repeat(indent)}${flat.at(-1) ?? ''}`;
}

function membersOf(fields: Fields): [string, unknown][] {
  return Object.entries(fields).filter(([, value]) => value !== undefined);
}
