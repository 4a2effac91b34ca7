import { memoized } from '../../support/collections';
import { withoutKnownSecrets } from './known';
import { holdsCredential, namesSetting, SECTION, SWITCH } from './names';
import { randomSpans } from './random-text';
import { MASK, withoutCredentials, withoutPasswordsInCode } from './shapes';
import { unquoted } from './spans';
import { tokensIn } from './tokens';

/** Lines are compared as they are and shown masked, so that a changed password still shows as a changed line. */
export interface Line {
  readonly actual: string;
  readonly shown: string;
}

/** A line that starts with `name:` or `name =`: all before the value, the name, and the value. */
const ENTRY = /^([\s#-]*(?:export )?["']?(\w[\w./@-]*)["']?[ \t]*(?::(?!\/\/)|=(?!=))[ \t]*)(.*)$/s;
/** `quay.io/oauth2-proxy:v7` only looks like one. */
const IMAGE = /^[\s-]*[\w.-]+\/[\w./-]+(?:@sha256)?:\w\S*$/;
/** `requirepass value`, as in the files of Redis and nginx. */
const DIRECTIVE = /^(\s*(\w[\w.-]*)[ \t]+)("[^"]*";?|'[^']*';?|[^\s{]+)\s*$/;
/** `name: DB_PASSWORD`, whose credential is in the `value` beside it. */
const LABEL = /\b(?:name|key)\\?["']?[ \t]*[:=][ \t]*\\?["']?([\w.-]+)/gi;
const LABELLED_VALUE = /(\bvalue\\?["']?[ \t]*[:=][ \t]*)(?:\\".*?\\"|"(?:\\.|[^"\\])*"|'[^']*'|\S+)/gi;
const SENTENCE_IN_COMMENT = /^\s*# (?:[A-Za-z]+,? ){4}/;
/** What stands after a name when the value is on the lines below. */
const OPENER = /^(?:[|>][\d+-]*|[[{(])?\s*(?: #.*)?$/;

/** The lines of a text. All are masked, since only the lines above one tell whether it is inside a credential. */
export function textLines(text: string): Line[] {
  return linesOf(text).map(({ actual, shown }) => ({ actual, shown: withoutKnownSecrets(shown) }));
}

/** Masked by what the text itself gives away, whatever secrets are known. */
function linesOf(text: string): Line[] {
  const lines = text.split('\n');
  const partlyMasked = withoutPasswordsInCode(text, [...randomSpans(text), ...tokensIn(text)]).split('\n');
  /** The credential that began on an earlier line: it lasts until a closing mark, or as long as the indent. */
  let closer: RegExp | undefined;
  let block: { readonly indent: number; readonly name: string; readonly isText: boolean } | undefined;

  // A dashboard repeats most of its lines.
  const maskOnce = lines.length > 1 ? memoized(maskWithin) : maskWithin;

  const mask = (line: string, index: number): string => {
    if (line.trim() === '') return line;
    const indent = line.length - line.trimStart().length;
    const hidden = `${line.slice(0, indent)}${MASK}`;
    if (closer) {
      if (closer.test(line)) closer = undefined;
      return hidden;
    }
    const [, head = '', name = '', value = ''] = IMAGE.test(line) ? [] : (ENTRY.exec(line) ?? []);
    const rest = partlyMasked[index] ?? hidden;
    // Base64 ends in "=", and would pass for a name that has no value.
    const asEntry = (isValueShown: boolean): string =>
      !rest.startsWith(head) ? hidden : isValueShown ? rest : `${head}${MASK}`;
    const isItem = line.startsWith('- ', indent);
    if (block && !block.isText && SENTENCE_IN_COMMENT.test(line)) return maskWithin(rest);
    if (block && (indent > block.indent || (indent === block.indent && isItem && !block.isText))) {
      if (block.isText || !/:\s/.test(`${head}${value === '' ? ' ' : ''}`)) return hidden;
      if (!SECTION.test(block.name) && !namesSetting(name, value))
        return asEntry(OPENER.test(value) || SWITCH.test(value));
    } else block = undefined;

    if (/-----BEGIN [A-Z ]*PRIVATE KEY/.test(line) && !line.includes('-----END')) closer = /-----END/;
    const isLabelled = /\bvalue\b/i.test(line) && hasCredentialLabel(lines, index, name === 'value' ? value : '');
    if (holdsCredential(name, value) || (isLabelled && name === 'value')) {
      block = { indent: line.search(/[^\s-]/), name, isText: !/^[[{(]?\s*(?: #.*)?$/.test(value) };
      closer ??= closerOf(value);
      return asEntry(OPENER.test(value));
    }
    // A command that goes on in the next line, or a list of arguments.
    const flag = /(?:^|[\s"'])(--[\w.-]{1,80})["']?,?\s*\\?$/.exec((lines[index - 1] ?? '').slice(-200).trimEnd())?.[1];
    if (flag && holdsCredential(flag, line.replace(/^\s*(?:- )?|\s*\\$/g, '')) && !/^\s*(?:- )?["']?--/.test(line))
      return hidden;
    const tag = /^<([\w:.-]+)>$/.exec(line.trim())?.[1];
    if (tag && holdsCredential(tag) && !SECTION.test(tag)) closer = /<\//;
    return maskOnce(isLabelled ? rest.replace(LABELLED_VALUE, `$1${MASK}`) : rest);
  };
  return lines.map((line, index) => ({ actual: line, shown: mask(line, index) }));
}

/** What `textLines` hides: of each line, all from its first mask to its last, with its name if it is `name: value`. */
export function maskedParts(text: string): { readonly name: string; readonly value: string }[] {
  return linesOf(text).flatMap(({ actual, shown }) => {
    if (actual === shown) return [];
    const after = shown.length - shown.lastIndexOf(MASK) - MASK.length;
    const part = actual.slice(shown.indexOf(MASK), actual.length - after).trim();
    const [, , name = '', rest] = ENTRY.exec(shown) ?? [];
    return { name: rest === MASK ? name : '', value: unquoted(part.replace(/^("[^"]*"|'[^']*'|\S+)\s+#.*/, '$1')) };
  });
}

function hasCredentialLabel(lines: readonly string[], index: number, value: string): boolean {
  const labelsIn = (line: string = ''): string[] => [...line.matchAll(LABEL)].map(([, label = '']) => label);
  // The line below belongs to the next item if it starts one.
  const below = /^\s*- /.test(lines[index + 1] ?? '') ? undefined : lines[index + 1];
  return [lines[index - 1], lines[index], below]
    .flatMap((line) => labelsIn(line))
    .some((one) => holdsCredential(one, value));
}

/** What ends a value that its first line leaves open. */
function closerOf(value: string): RegExp | undefined {
  const word = /^<<[-~]?["']?(\w+)/.exec(value)?.[1];
  if (word) return new RegExp(`^\\s*${word}\\s*$`);
  const quote = /^(?:"""|'''|["'`])/.exec(value)?.[0];
  if (quote) return value.includes(quote, quote.length) ? undefined : new RegExp(quote);
  return value.trimEnd().endsWith('\\') ? /[^\\\s]\s*$/ : undefined;
}

function maskWithin(line: string): string {
  const [, head = '', name = '', value = ''] = DIRECTIVE.exec(line) ?? [];
  if (holdsCredential(name, value)) return `${head}${MASK}`;
  return withoutCredentials(line, holdsCredential);
}
