import { FAILSAFE_SCHEMA, type Schema, Type } from 'js-yaml';

const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+|0|[1-9]\d*)$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

/** A number as kubectl's YAML 1.1 parser reads it: 0644 is octal, 1_000 is a thousand, 12:30 is text. */
function parseNumber(text: string): number | undefined {
  if (!/^[-+.\d]/.test(text)) return undefined;
  if (NOT_FINITE.test(text)) return NaN;
  const plain = text.replaceAll('_', '');
  const [, sign, digits] = INTEGER.exec(plain) ?? [];
  if (digits !== undefined) {
    const magnitude = Number(/^0\d/.test(digits) ? `0o${digits}` : digits);
    return sign === '-' ? 0 - magnitude : magnitude;
  }
  return FLOAT.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) : undefined;
}

function scalar(tag: string, parse: (text: string) => unknown): Type {
  return new Type(`tag:yaml.org,2002:${tag}`, {
    kind: 'scalar',
    resolve: (text: string | null) => parse(text ?? '') !== undefined,
    construct: (text: string | null) => parse(text ?? ''),
  });
}

function spellings(word: string): string[] {
  return [word, word.toUpperCase(), word.replace(/^./, (c) => c.toUpperCase())];
}

function booleansOf(truthy: readonly string[], falsy: readonly string[]): Map<string, boolean> {
  return new Map([
    ...truthy.flatMap(spellings).map((word) => [word, true] as const),
    ...falsy.flatMap(spellings).map((word) => [word, false] as const),
  ]);
}

const BOOLEANS = booleansOf(['true'], ['false']);
const OLDER_BOOLEANS = booleansOf(['yes', 'y', 'on'], ['no', 'n', 'off']);

/** What a word such as `no` means to Helm and kubectl unless it is quoted. In all else a config is read as they read. */
export function booleanToHelm(word: unknown): boolean | undefined {
  return typeof word === 'string' ? OLDER_BOOLEANS.get(word) : undefined;
}

function schemaWith(booleans: ReadonlyMap<string, boolean>): Schema {
  const nulls = new Set(['', '~', ...spellings('null')]);
  return FAILSAFE_SCHEMA.extend({
    implicit: [
      scalar('null', (text) => (nulls.has(text) ? null : undefined)),
      scalar('bool', (text) => booleans.get(text)),
      scalar('int', parseNumber),
      scalar('merge', (text) => (text === '<<' ? text : undefined)),
    ],
    explicit: [
      scalar('float', parseNumber),
      scalar('timestamp', (text) => text),
      scalar('binary', (text) => Buffer.from(text, 'base64').toString()),
    ],
  });
}

export const SCALARS = {
  /** Manifests mean what they mean to kubectl, where `on` and `no` are booleans. */
  kubectl: schemaWith(new Map([...BOOLEANS, ...OLDER_BOOLEANS])),
  /** In our own files those words stay text, so a name or key such as `no` is not misread. */
  config: schemaWith(BOOLEANS),
} as const;
