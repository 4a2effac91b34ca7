import { createHash } from 'node:crypto';
import type { Form } from './parts';

export const AS_IS: Form = { write: (value) => value, read: (text) => text };

const hex = (character: string): string => character.charCodeAt(0).toString(16);

/** Helm's `urlquery`. */
const URL_QUERY: Form = {
  write: (value) =>
    encodeURIComponent(value)
      .replace(/[!'()*]/g, (character) => `%${hex(character).toUpperCase()}`)
      .replaceAll('%20', '+'),
  read: (text) => new URLSearchParams(`value=${text}`).get('value') ?? text,
};

function quoted(alsoEscaped: RegExp | undefined): Form {
  return {
    write(value) {
      const text = JSON.stringify(value).slice(1, -1);
      return alsoEscaped ? text.replace(alsoEscaped, (character) => `\\u00${hex(character)}`) : text;
    },
    read: (text) => text.replace(/\\(?:u[\da-f]{4}|["\\nrt])/g, (escape) => JSON.parse(`"${escape}"`) as string),
  };
}

function hashed(algorithm: string): Form {
  return { write: (value) => createHash(algorithm).update(value).digest('hex') };
}

/** What Helm's functions make of a value: `quote`, `toJson`, `sha256sum` and so on. */
export const FORMS: readonly Form[] = [
  AS_IS,
  URL_QUERY,
  quoted(undefined),
  quoted(/[<>&]/g),
  ...['sha1', 'sha256', 'sha512'].map(hashed),
  { write: (value) => value.toLowerCase() },
  { write: (value) => value.toUpperCase() },
];

/** A certificate or a key may be indented, or stand on one line with "\n" in it. */
export function pemFormOf(sample: string): Required<Form> {
  const lineBreak = /^-----BEGIN [A-Z ]+-----((?:\s|\\n)+)/.exec(sample)?.[1] ?? '\n';
  return {
    write: (value) => value.replaceAll('\n', lineBreak),
    read: (text) => text.replace(/\r?(?:\n|\\n)[ \t]*/g, '\n'),
  };
}
