import { stripVTControlCharacters } from 'node:util';
import { containersOf } from '../kubernetes/kinds';
import { fieldsAt, listAt, textAt } from '../kubernetes/object';
import { isSensitive } from '../plan/diff/difference';
import { withoutValues } from '../sources/helm';

/** All but tab and line feed, and the marks that reorder text. */
const CONTROL = /[^\P{Cc}\t\n]|\p{Bidi_Control}/gu;
/** Each match is a credential. */
const CREDENTIALS = [
  /(?<=:\/\/)[^\s/]+(?=@)/g,
  /(?<=\b[Bb]earer )[\w.~+/=-]{8,}/g,
  /(?<=\bBasic )[A-Za-z\d+/]{12,}={0,2}/g,
  /\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*/g,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  // The end of a log may begin in the middle of a key.
  /^(?:[A-Za-z\d+/=]+\n)+-----END [A-Z ]*PRIVATE KEY-----/g,
];
/** `name=`, `name: `, `"name":` or `--name `. A name after a slash is part of a path or an image. */
const NAME = /(?<![\w./-])(?:([\w.-]+)\\?["']?[ \t]*(?:=>?|:)[ \t]*|(--[\w.-]+) +(?!-))/g;
const VALUE = /\\".*?\\"|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|(?:(?:Bearer|Basic) )?\S+/y;
/** Such a name says where a credential is, which is what a message must tell. */
const POINTS_ELSEWHERE = /(?:[_.-](?:name|file|path)|secretname)$/i;

/** Text from a cluster, made fit to print: without credentials, and without control characters. */
export function mask(text: string, secrets: readonly string[]): string {
  // Colour codes inside a secret must not hide it, so they go first, from both.
  const known = secrets.map(printable).flatMap((secret) => [secret, encodeURIComponent(secret)]);
  const masked = CREDENTIALS.reduce(
    (rest, pattern) => rest.replace(pattern, '***'),
    withoutValues(printable(text), known),
  );
  return withoutNamedValues(masked);
}

export function valuesOfSecret(secret: unknown): string[] {
  const textsIn = (field: string): string[] =>
    Object.values(fieldsAt(secret, field)).filter((value) => typeof value === 'string');
  return [...textsIn('stringData'), ...textsIn('data').map((value) => Buffer.from(value, 'base64').toString())];
}

/** The values of the variables that are named like credentials. */
export function credentialsInEnv(podSpec: unknown): string[] {
  return containersOf(podSpec)
    .flatMap((container) => listAt(container, 'env'))
    .filter((variable) => namesCredential(textAt(variable, 'name') ?? ''))
    .flatMap((variable) => textAt(variable, 'value') ?? [])
    .filter((value) => !/^(true|false)$/i.test(value));
}

function namesCredential(name: string): boolean {
  return isSensitive(name) && !POINTS_ELSEWHERE.test(name);
}

function withoutNamedValues(text: string): string {
  let [masked, position] = ['', 0];
  for (const { 0: prefix, 1: name, 2: flag, index } of text.matchAll(NAME)) {
    if (index < position || !namesCredential(name ?? flag ?? '')) continue;
    VALUE.lastIndex = index + prefix.length;
    if (!VALUE.test(text)) continue;
    masked += `${text.slice(position, index)}${prefix}***`;
    position = VALUE.lastIndex;
  }
  return masked + text.slice(position);
}

function printable(text: string): string {
  // The round trip replaces half a surrogate pair, which cannot be encoded.
  return stripVTControlCharacters(Buffer.from(text).toString()).replace(CONTROL, '');
}
