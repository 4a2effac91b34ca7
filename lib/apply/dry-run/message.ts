import type { ApiError } from '../../cluster/client/api';
import { redactQuoted } from '../../secrets/text/mask';
import { unique } from '../../support/collections';

const LONGEST_REASON = 400;
const SCHEMA_FAULTS = /failed to create typed patch object \(.*?\): (?:errors:)?([^]+)/;
const WEBHOOK_DENIAL = /^admission webhook "[^"]+" denied the request: /;
/** The kinds of field error that quote the value next. */
const BEFORE_VALUE = /\b(?:Invalid value|Unsupported value|Duplicate value|Not found): /;
const TOKENS = /"(?:\\.|[^"\\])*"|[[\]{}()]|: /g;

/** Why the server refused, on one line, without the values that it quotes. */
export function describeRefusal({ message, causes }: ApiError): string {
  const short = (text: string): string => {
    const line = redactQuoted(withoutValue(text)).replace(/\s+/g, ' ').trim().replace(/\.$/, '');
    return line.length > LONGEST_REASON ? `${line.slice(0, LONGEST_REASON)} [...]` : line;
  };
  // The field is kept from the mask, which takes what follows "password:" for a credential.
  const faults = [...schemaFaultsIn(message), ...causes].flatMap(({ field, message: reason }) =>
    // Further lines are a diff of the object.
    field ? `${field}: ${short(reason.replace(/\n[^]*/, ''))}` : [],
  );
  if (faults.length === 0) return short(message);
  return `${WEBHOOK_DENIAL.exec(message)?.[0] ?? ''}${unique(faults).join('; ')}`;
}

/** What Terraform printed. It passes on the server's refusals, whose values may be whole pod templates. */
export function describeToolOutput(text: string): string {
  return redactQuoted(text.split('\n').map(withoutValue).join('\n'));
}

/** The server gives these no causes, only lines of text. */
function schemaFaultsIn(message: string): { field?: string; message: string }[] {
  const lines = SCHEMA_FAULTS.exec(message)?.[1] ?? '';
  return [...lines.matchAll(/^\s*\.(.*?): (.*?)(?:, got .*)?$/gm)].map(([, field, reason = '']) => ({
    field,
    message: reason,
  }));
}

/** `Invalid value: {...}: field is immutable` becomes `Invalid value: field is immutable`. */
function withoutValue(text: string): string {
  const found = BEFORE_VALUE.exec(text);
  if (!found) return text;
  const start = found.index + found[0].length;
  const [head, rest] = [text.slice(0, start), text.slice(start)];
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(TOKENS)) {
    if (token === ': ' && depth === 0) return head + withoutValue(rest.slice(index + token.length));
    if ('[{('.includes(token)) depth++;
    else if (']})'.includes(token)) depth--;
  }
  return head.replace(/: $/, '');
}
