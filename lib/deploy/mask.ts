import { stripVTControlCharacters } from 'node:util';
import { containersOf } from '../kubernetes/kinds';
import { fieldsAt, listAt, textAt } from '../kubernetes/object';
import { namesCredential, withoutCredentials } from '../plan/diff/credentials';
import { withoutValues } from '../sources/helm';

/** All but tab and line feed, and the marks that reorder text. */
const CONTROL = /[^\P{Cc}\t\n]|\p{Bidi_Control}/gu;

/** Text from a cluster, made fit to print: without credentials, and without control characters. */
export function mask(text: string, secrets: readonly string[]): string {
  // Colour codes inside a secret must not hide it, so they go first, from both.
  const known = secrets.map(printable).flatMap((secret) => [secret, encodeURIComponent(secret)]);
  return withoutCredentials(withoutValues(printable(text), known));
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

function printable(text: string): string {
  // The round trip replaces half a surrogate pair, which cannot be encoded.
  return stripVTControlCharacters(Buffer.from(text).toString()).replace(CONTROL, '');
}
