import { createHash } from 'node:crypto';
import { kindOf } from '../../kubernetes/objects/identity';
import { type Fields, isFields, isList } from '../../kubernetes/objects/object';
import { unique } from '../../support/collections';
import { MANIFEST } from '../emit/address';
import { literal } from '../emit/expression';
import { condition } from '../emit/stack';
import type { BlockSource } from './block-source';
import type { Decided } from './decided';
import type { Block } from './model';
import { firstBlock, writerOf } from './writers';

// Terraform says "No changes" whatever becomes of a resource that is switched off or frozen. These checks notice.

type Condition = ReturnType<typeof condition>;

/** Both are written for JavaScript and for Terraform. */
const COMMENTS_AND_SPACE = '^[ \\t]*(?:#|//)[^\\n]*|[ \\t\\r\\n]';
const NEXT_BLOCK =
  '\\n[ \\t]*(?:(?:resource|data|module|variable|output|provider|check) +"|(?:locals|terraform) *\\{)|$';

/** Holds while the block's text is the same, but for its layout. A Secret's text may hold its values, so it has none. */
export function isUnedited({ type, name }: Block, members: readonly Decided[], { file }: BlockSource): Condition[] {
  const pattern = `resource\\s+"?${type}"?\\s+"?${name}"?\\s*\\{(.*?)(?:${NEXT_BLOCK})`;
  const text = new RegExp(pattern, 's').exec(file?.text.normalize() ?? '')?.[1];
  if (!file || text === undefined || members.some(({ object }) => object && kindOf(object) === 'Secret')) return [];
  const digest = createHash('sha256')
    .update(text.replace(new RegExp(COMMENTS_AND_SPACE, 'gm'), ''))
    .digest('hex');
  const found = `regex(${literal(`(?s)${pattern}`)}, file(format("%s/%s", path.module, ${literal(file.name)})))[0]`;
  return [
    condition(
      `try(sha256(replace(${found}, ${literal(`/(?m)${COMMENTS_AND_SPACE}/`)}, "")), "") == "${digest}"`,
      `${type}.${name} was edited, but its object is used as it is, so the edit is not applied. Run "brownfield adopt" again, with --adopt OBJECT to apply it.`,
    ),
  ];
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
    return condition(
      toggle ? `var.${toggle} || ${holds}` : holds,
      `${type}.${name} was adopted with the ${field} ${known.join(' or ')}, and now has another, so that object would not be made. Run "brownfield adopt" again.`,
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
  if (typeof yaml !== 'string' || members.some(({ object }) => object && kindOf(object) === 'Secret')) return undefined;
  return `yamldecode(<<BROWNFIELD\n${yaml}\nBROWNFIELD\n).metadata.${field}`;
}

function expressionAt(value: unknown, path: readonly string[]): string | undefined {
  if (typeof value === 'string') return [`("${value}")`, ...path].join('.');
  const [step, ...rest] = path;
  return step !== undefined && (isFields(value) || isList(value))
    ? expressionAt(firstBlock(value)[step], rest)
    : undefined;
}
