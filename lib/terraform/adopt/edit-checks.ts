import { createHash } from 'node:crypto';
import { kindOf } from '../../kubernetes/objects/identity';
import {
  at,
  type Fields,
  forEachChild,
  isEmpty,
  isFields,
  isList,
  mapStrings,
  mapValues,
  sameJson,
} from '../../kubernetes/objects/object';
import { redactText } from '../../secrets/text/mask';
import { unique } from '../../support/collections';
import { MANIFEST } from '../emit/address';
import { evaluated, literal } from '../emit/expression';
import { condition } from '../emit/stack';
import type { Decided } from './decided';
import type { Block, BlockSource } from './model';
import { firstBlock, writerOf } from './writers';

// Terraform says "No changes" whatever becomes of a resource that is switched off or frozen. These checks notice.

type Condition = ReturnType<typeof condition>;

/** Both are written for JavaScript and for Terraform. */
export const COMMENTS_AND_SPACE = '^[ \\t]*(?:#|//)[^\\n]*|[ \\t\\r\\n]';
export const NEXT_BLOCK =
  '\\n[ \\t]*(?:(?:resource|data|module|variable|output|provider|check) +"|(?:locals|terraform) *\\{)|$';

/** An expression that holds while nothing of the block has changed, and the templates that it reads from `inputs`. */
export function isUnedited(
  block: Block,
  members: readonly Decided[],
  source: BlockSource,
  inputs: string,
): { expression: string; templates: string[] } | undefined {
  // Not even a digest of a Secret's values is stored.
  if (members.some(isSecret)) return undefined;
  const each = members.map(({ instance: { values, unknown } }) =>
    writerOf(block.type) === 'release'
      ? inputsIn(...withBareVersion(source.body, values), unknown)
      : inputsIn(source.body, values, unknown),
  );
  const templates = [...(each[0]?.keys() ?? [])].filter((template) => each.every((one) => one.has(template)));
  const digests = templates.map((template) =>
    unique(each.map((one) => sha256(jsonencode(asText(one.get(template)))).slice(0, 6)))
      .sort()
      .join(' '),
  );
  const text = 'try(tostring(value), { for key, item in value : key => tostring(item) }, value)';
  const isSame = `strcontains(${literal(digests)}[index], substr(sha256(jsonencode(${text})), 0, 6))`;
  // For a null, the plan showed the provider's default or the state's value.
  const hasSameInputs = `alltrue([for index, value in ${inputs} : value == null || ${isSame}])`;
  const tests = [...hasSameText(block, source), ...(templates.length > 0 ? [hasSameInputs] : [])];
  return tests.length > 0 ? { expression: tests.join(' && '), templates } : undefined;
}

/** The helm provider plans the version as the chart spells it, with or without a "v". */
function withBareVersion(body: Fields, values: Fields): [Fields, Fields] {
  const [template, planned] = [body.version, values.version];
  if (typeof template !== 'string' || !template.includes('${') || typeof planned !== 'string') return [body, values];
  const version = planned.replace(/^v/, '');
  return [
    { ...body, version: evaluated(`trimprefix(coalesce("${template}", ${literal(version)}), "v")`) },
    { ...values, version },
  ];
}

/** But for its layout. */
function hasSameText({ type, name }: Block, { file }: BlockSource): string[] {
  const pattern = `resource\\s+"?${type}"?\\s+"?${name}"?\\s*\\{(.*?)(?:${NEXT_BLOCK})`;
  const text = new RegExp(pattern, 's').exec(file?.text.normalize() ?? '')?.[1];
  if (!file || text === undefined) return [];
  const digest = sha256(text.replace(new RegExp(COMMENTS_AND_SPACE, 'gm'), ''));
  const found = `regex(${literal(`(?s)${pattern}`)}, file(format("%s/%s", path.module, ${literal(file.name)})))[0]`;
  return [`try(sha256(replace(${found}, ${literal(`/(?m)${COMMENTS_AND_SPACE}/`)}, "")), "") == "${digest}"`];
}

/** By template: the value of each argument that is computed, known and no secret, and the same for all instances. */
function inputsIn(
  body: unknown,
  value: unknown,
  unknown: unknown,
  found: Map<string, unknown> = new Map(),
): Map<string, unknown> {
  if (typeof body === 'string') {
    // A plan shows an empty map as null until the resource is in the state.
    const isBlank = (value ?? '') === '' || (isFields(value) && isEmpty(value));
    const isKnown = !isBlank && !JSON.stringify(unknown ?? false).includes('true');
    const isPublic = isKnown && sameJson(mapStrings(value, redactText), value);
    if (isPublic && body.includes('${') && !/\b(each|count)\./.test(body) && !isList(value)) found.set(body, value);
  } else if (unknown !== true) {
    forEachChild(body, (child, step) => {
      // A dynamic block shifts the places of those beside it.
      if (at(body, 'dynamic', step) === undefined) inputsIn(child, at(value, step), at(unknown, step), found);
    });
  }
  return found;
}

/** A provider may have converted a number or a bool, so both sides are compared as text. */
function asText(value: unknown): unknown {
  const isScalar = (one: unknown): boolean => one === null || typeof one !== 'object';
  const text = (one: unknown): unknown => (typeof one === 'number' || typeof one === 'boolean' ? String(one) : one);
  return isFields(value) && Object.values(value).every(isScalar) ? mapValues(value, text) : text(value);
}

/** As Terraform's function of that name. */
function jsonencode(value: unknown): string {
  if (isList(value)) return `[${value.map(jsonencode).join()}]`;
  if (isFields(value)) {
    const entries = Object.keys(value)
      .sort()
      .map((key) => `${jsonencode(key)}:${jsonencode(value[key])}`);
    return `{${entries.join()}}`;
  }
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, escaped);
}

function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

function isSecret({ object }: Decided): boolean {
  return object !== undefined && kindOf(object) === 'Secret';
}

/**
 * Holds while the block's expressions name the objects that were decided about.
 * @param instances An expression for its own `count` or `for_each`.
 */
export function namesTheSame(
  { type, name, repetition }: Block,
  members: readonly Decided[],
  { body }: BlockSource,
  { instances, toggle }: { readonly instances: string; readonly toggle: string | undefined },
): Condition[] {
  return (['name', 'namespace'] as const).flatMap((field) => {
    const expression = expressionFor(type, body, field, members);
    const known = unique(members.flatMap(({ object }) => object?.metadata[field] ?? [])).sort();
    if (expression === undefined || known.length === 0 || members.some(({ object }) => !object)) return [];
    // What has no namespace gets the one that it had.
    const isKnown = `contains(${literal(known)}, try(coalesce(${expression}), ${literal(known[0] ?? '')}))`;
    const scope =
      repetition === 'count'
        ? `count in [for index in range(${instances}) : { index = index }]`
        : `each in [for key, value in ${instances} : { key = key, value = value }]`;
    const holds = repetition ? `alltrue([for ${scope} : ${isKnown}])` : isKnown;
    // Terraform refuses a condition that refers to nothing, as one about a literal name would.
    const unless = toggle ? `var.${toggle}` : 'path.module == ""';
    return condition(
      `${unless} || ${holds}`,
      `${type}.${name} was adopted with the ${field} ${known.join(' or ')}, and now has another, so that object would not be made. Undo that, or run "brownfield adopt" again, which says how to let an import go without deleting it.`,
    );
  });
}

/** Undefined if the block does not give the field. */
function expressionFor(type: string, body: Fields, field: string, members: readonly Decided[]): string | undefined {
  const writer = writerOf(type);
  if (writer === 'release') return expressionAt(body, [field]);
  if (writer !== 'kubectl') return expressionAt(body, [...(type === MANIFEST ? ['manifest'] : []), 'metadata', field]);
  if (field === 'namespace' && body.override_namespace) return expressionAt(body, ['override_namespace']);
  const { yaml_body: yaml } = body;
  if (typeof yaml !== 'string' || members.some(isSecret)) return undefined;
  return `yamldecode(<<BROWNFIELD\n${yaml}\nBROWNFIELD\n).metadata.${field}`;
}

function expressionAt(value: unknown, path: readonly string[]): string | undefined {
  if (typeof value === 'string') return [`("${value}")`, ...path].join('.');
  const [step, ...rest] = path;
  return step !== undefined && (isFields(value) || isList(value))
    ? expressionAt(firstBlock(value)[step], rest)
    : undefined;
}
