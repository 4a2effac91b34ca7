import { isAbsolute, join } from 'node:path';
import { type FieldPath, type Fields, isFields } from '../kubernetes/objects/object';
import { ALLOW_SECRET_INPUTS, hasCiphertext } from '../secrets/inputs/sops';
import { BrownfieldError } from '../support/errors';
import { LIMITS } from '../support/limits';
import { readTextFile } from '../support/text-file';

/** The keys of an addon's entry, or of an override, under which an input may stand. */
export const KEYS_WITH_INPUTS: readonly string[] = ['with', 'patches', 'registry'];

/** `{ $env: NAME }` or `{ $file: PATH }`. */
export function isInput(value: unknown): value is Fields {
  return isFields(value) && ('$env' in value || '$file' in value);
}

/** What is wrong with an input as it is written, whatever its value. */
export function faultOfInput(input: Fields, path: FieldPath, isAllowed: boolean): BrownfieldError | undefined {
  if (!isAllowed)
    return new BrownfieldError("a team's file may not read environment variables or files.", ALLOW_SECRET_INPUTS);
  const [source, ...others] = Object.values(input);
  if (typeof source !== 'string' || source === '' || others.length > 0)
    return new BrownfieldError(
      'a secret input has one key, with a name or a path.',
      'Write { $env: NAME } or { $file: PATH }.',
    );
  const [list, , key] = path[0] === 'profiles' || path[0] === 'clusters' ? path.slice(2) : path;
  const isOfAddon = (list === 'addons' || list === 'overrides') && KEYS_WITH_INPUTS.includes(String(key));
  if (isOfAddon || list === 'terraform') return undefined;
  if (list === 'vars')
    return new BrownfieldError(
      'a variable is no secret, and is shown in plans.',
      'Put $env or $file where the value is used. A path may have {cluster} in it.',
    );
  return new BrownfieldError(
    'this cannot be a secret input.',
    '$env and $file work under an addon\'s "with", "patches" and "registry", and under "terraform".',
  );
}

/** @param directory That of the file that holds the input. */
export function readInput({ $env, $file }: Fields, directory: string): string {
  if (typeof $env === 'string') return readVariable($env);
  const path = String($file);
  return readSecretFile(isAbsolute(path) ? path : join(directory, path));
}

function readVariable(name: string): string {
  const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
  if (value) return value;
  // CI systems give an empty variable for a secret that they do not have.
  throw new BrownfieldError(
    `the environment variable ${name} is ${value === undefined ? 'not set' : 'empty'}.`,
    `Set ${name} where brownfield runs.`,
  );
}

function readSecretFile(file: string): string {
  const text = readTextFile(file, LIMITS.yamlBytes).replaceAll('\r\n', '\n');
  if (text.trim() === '') throw new BrownfieldError(`${file} is empty.`, 'Put the value in it.');
  if (hasCiphertext(text))
    throw new BrownfieldError(
      `${file} is encrypted with sops, and $file does not decrypt.`,
      'List it under "valueFiles" or "paths", or use $env under "sops exec-env".',
    );
  // An editor ends a password's line, but a key or a certificate needs its last newline.
  return text.indexOf('\n') === text.length - 1 ? text.slice(0, -1) : text;
}
