import { type Document, isAlias, isMap, isScalar, isSeq, parseDocument, type Scalar } from 'yaml';
import type { FieldPath } from '../../kubernetes/objects/object';
import { endOf, startOf } from './config-text';

export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Where the text of the scalar at a path is, within its quotes. For an alias or a merged key, that is at the anchor. */
export function spanOfScalar(text: string, path: FieldPath): Span | undefined {
  const document = parseDocument(text);
  const node = path.reduce<unknown>((parent, step) => childOf(parent, step, document), document.contents);
  if (!isScalar(node)) return undefined;
  const quotes = (['QUOTE_DOUBLE', 'QUOTE_SINGLE'] as (Scalar.Type | undefined)[]).includes(node.type) ? 1 : 0;
  const span = { start: startOf(node) + quotes, end: endOf(node) - quotes };
  return text.slice(span.start, span.end) === node.value ? span : undefined;
}

function childOf(parent: unknown, step: string | number, document: Document): unknown {
  const resolved = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);
  if (isSeq(parent)) return resolved(parent.items[Number(step)]);
  if (!isMap(parent)) return undefined;
  const valueOf = (name: string): unknown =>
    resolved(parent.items.find(({ key }) => isScalar(key) && key.source === name)?.value);
  const merged = valueOf('<<');
  const bases = isSeq(merged) ? merged.items.map(resolved) : [merged];
  return valueOf(String(step)) ?? bases.map((base) => childOf(base, step, document)).find(Boolean);
}
