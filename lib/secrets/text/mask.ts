import { stripVTControlCharacters } from 'node:util';
import { memoized } from '../../support/collections';
import { withoutKnownHashes } from './hashes';
import { withoutDistinctSecrets, withoutKnownSecrets, withoutValues } from './known';
import { randomSpans } from './random-text';
import { MASK, withoutCredentials, withoutPasswordsInCode, withoutShapes } from './shapes';
import { tokensIn } from './tokens';

export { registerSecrets } from './known';

/** All but tab and line feed, and the marks that reorder text. */
const CONTROL = /[^\P{Cc}\t\n]|\p{Bidi_Control}/gu;
/** Where the YAML parser of Helm, kubectl and kustomize quotes its input. */
const QUOTED_BY_PARSER = /(?<=unknown anchor ')[^'\n]*|(?<=cannot (?:unmarshal|decode) !!\w+ `)[^`\n]*/g;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"(:?)/g;

/** Our own text, without the known secrets and what has the shape of one. All that we print or throw passes here. */
export function redactText(text: string): string {
  return withoutShapes(withoutKnownHashes(withoutDistinctSecrets(text)));
}

/** The same for a whole output. In JSON only the values change, so it stays valid and keeps its fields. */
export function redactOutput(text: string): string {
  const document = documentIn(text);
  if (document === undefined) return redactText(text);
  const redacted = memoized(redactText);
  const needsMask = (value: unknown): boolean =>
    typeof value === 'string'
      ? redacted(value) !== value
      : typeof value === 'object' && value !== null && Object.values(value).some(needsMask);
  // A report is masked already, and rewriting one of 10,000 objects takes long.
  if (!needsMask(document)) return text;
  return text.replace(JSON_STRING, (literal: string, colon: string) =>
    colon ? literal : JSON.stringify(redacted(JSON.parse(literal) as string)),
  );
}

function documentIn(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' ? value : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Text that a server or another program wrote. It also loses keys, what follows a credential's name, and control characters.
 * @param values To mask in this text alone.
 */
export function redactQuoted(text: string, values: readonly string[] = []): string {
  // Colour codes inside a secret must not hide it, so they go first, from both.
  const rest = withoutKnownSecrets(withoutValues(printable(text), values.map(printable)));
  const parsed = rest.replace(QUOTED_BY_PARSER, MASK);
  // UIDs and the names of pods are random too, but in shorter parts.
  const keys = randomSpans(parsed).filter(({ start, end }) => /[A-Za-z\d]{16}/.test(parsed.slice(start, end)));
  return withoutCredentials(withoutPasswordsInCode(parsed, [...keys, ...tokensIn(parsed)]));
}

/** A copy with only the message, the stack and the code: a library's error may carry its whole input. */
export function redactError(error: unknown): Error {
  const { name, message, stack, code, cause } = Object(error) as Partial<NodeJS.ErrnoException>;
  const copy = new Error(
    redactQuoted(message ?? String(error)),
    cause === undefined ? undefined : { cause: redactError(cause) },
  );
  copy.name = name ?? copy.name;
  // A syntax error's stack opens with the line of source.
  const frames = stack?.split('\n').filter((line) => /^ {4}at /.test(line)) ?? [];
  copy.stack = [`${copy.name}: ${copy.message}`, ...frames.map(redactText)].join('\n');
  return code === undefined ? copy : Object.assign(copy, { code });
}

function printable(text: string): string {
  return stripVTControlCharacters(Buffer.from(text).toString()).replace(CONTROL, '');
}
