import { AsyncLocalStorage } from 'node:async_hooks';
import { resolve } from 'node:path';
import {
  at,
  fieldsAt,
  forEachChild,
  isEmpty,
  isFields,
  mapStrings,
  omit,
  textAt,
} from '../../kubernetes/objects/object';
import { type Dialect, parseYaml, type YamlDocument } from '../../kubernetes/yaml/read';
import { BrownfieldError } from '../../support/errors';
import { LIMITS } from '../../support/limits';
import { isOnPath, run } from '../../support/process';
import { readTextFile } from '../../support/text-file';
import { registerSecretInputs, registerSecrets } from '../text/known';
import { redactQuoted } from '../text/mask';
import { isPrivateFile, requireWholeIfPrivate } from './private-files';
import { fitAsInputs, registerPrivateDocument } from './private-values';

export const ALLOW_SECRET_INPUTS =
  'If the team may have them, set "allowSecretInputs: true" beside "addonsFrom" in the fleet.';

const CIPHERTEXT = /ENC\[AES256_GCM,data:/;
const ENCRYPTED_VALUE = /(?::|-) +["']?ENC\[AES256_GCM,data:/;
/** How sops signs a dotenv or an INI file. */
const FLAT_RECORD = /^(?:sops_mac=|mac +?= )ENC\[/m;
/** Unless it is told otherwise, sops also encrypts what any plan must show of an object. */
const PUBLIC_FIELD = /^(?:apiVersion|kind|type|metadata\.(?:name|namespace|labels))$/;
const TIMEOUT_SECONDS = 120;

// Global, because an outside addon reads its files through another copy of this package.
const TEAM_FILE: unique symbol = Symbol.for('brownfield.teamFile.v1');
type TeamFile = AsyncLocalStorage<string | undefined>;
const teamFile: TeamFile = ((globalThis as { [TEAM_FILE]?: TeamFile })[TEAM_FILE] ??= new AsyncLocalStorage());

interface Decrypted extends YamlDocument {
  /** The values that were encrypted. */
  readonly secrets: readonly string[];
}

// By content. A chart is rendered several times, and each decryption may cost a call to a key service.
const decryptions = new Map<string, Promise<Decrypted[]>>();

/** Runs work in which nothing is decrypted, if a team's file is named as the reason. */
export function withoutSopsKeysFor<Result>(file: string | undefined, work: () => Result): Result {
  return file === undefined ? work() : teamFile.run(file, work);
}

export function hasCiphertext(text: string): boolean {
  return CIPHERTEXT.test(text);
}

/** A SopsSecret is meant to reach the cluster encrypted, where its operator has the key. */
export function isEncrypted(document: unknown): boolean {
  return textAt(document, 'sops', 'mac') !== undefined && textAt(document, 'kind') !== 'SopsSecret';
}

/** The documents of a YAML or JSON file. If sops has encrypted it, sops decrypts it, into memory only. */
export function readDocuments(file: string): Promise<YamlDocument[]> {
  return readDocumentsAs(file, 'kubectl');
}

export async function readDocumentsAs(file: string, dialect: Dialect): Promise<YamlDocument[]> {
  const text = readTextFile(file, LIMITS.yamlBytes);
  const documents = await decrypted(file, text, dialect);
  requireWholeIfPrivate(file, text, documents);
  if (isPrivateFile(file)) for (const { value } of documents) registerPrivateDocument(value);
  return documents;
}

async function decrypted(file: string, text: string, dialect: Dialect): Promise<YamlDocument[]> {
  if (FLAT_RECORD.test(text))
    throw new BrownfieldError(
      `sops has encrypted ${file} as a dotenv or INI file, and only YAML or JSON can be used here.`,
      'Decrypt it, write it as YAML, and encrypt that under a name that ends in .yaml.',
    );
  const documents = parseYaml(text, file, dialect);
  if (!documents.some(({ value }) => isEncrypted(value))) {
    if (!ENCRYPTED_VALUE.test(text) || /\bmac\b/.test(text)) return documents;
    throw new BrownfieldError(
      `${file} has values that sops encrypted, but not the "sops" section without which they cannot be decrypted.`,
      'Restore the whole file.',
    );
  }
  const team = teamFile.getStore();
  if (team !== undefined)
    throw new BrownfieldError(
      `${file} is encrypted with sops, and the addons of ${team} may not use your keys.`,
      ALLOW_SECRET_INPUTS,
    );
  const key = `${file}\n${text}`;
  const decrypting = decryptions.get(key) ?? decrypt(file, /^\s*\{/.test(text) ? 'json' : 'yaml', documents);
  decryptions.set(key, decrypting);
  decrypting.catch(() => decryptions.delete(key));
  // Each time, since another platform may have been the first to read the file.
  return (await decrypting).map(({ value, place, secrets }) => {
    registerSecrets(secrets);
    registerSecretInputs(fitAsInputs(secrets, value));
    return { value, place };
  });
}

async function decrypt(file: string, format: string, documents: readonly YamlDocument[]): Promise<Decrypted[]> {
  if (!isOnPath('sops'))
    throw new BrownfieldError(`${file} is encrypted with sops, which is not on PATH.`, 'Install sops, and try again.');
  const encrypted = contentOf(documents);
  const args = ['--decrypt', `--input-type=${format}`, `--output-type=${format}`, resolve(file)];
  const { ok, stdout, stderr } = await run('sops', args, { timeoutSeconds: TIMEOUT_SECONDS });
  if (!ok) throw cannotDecrypt(file, stderr, encrypted);
  const plain = contentOf(parseYaml(stdout, `${file} as decrypted`));
  const wrapped = unwrapped(file, format, plain);
  return (wrapped ?? plain).map(({ value, place }, index) => {
    const original = wrapped ? undefined : encrypted[index];
    return { value, place: original?.place ?? place, secrets: secretsIn(original?.value, value) };
  });
}

/** sops goes by a file's ending. Under one that it does not know, it encrypts the whole text as the value of `data`. */
function unwrapped(file: string, format: string, documents: readonly YamlDocument[]): YamlDocument[] | undefined {
  const [{ value } = { value: undefined }, ...others] = documents;
  const text = textAt(value, 'data')?.replace(/^\uFEFF/, '');
  if (text === undefined || others.length > 0 || Object.keys(fieldsAt(value)).length > 1) return undefined;
  const parse = (): YamlDocument[] => contentOf(parseYaml(text, `${file} as decrypted`));
  if (format === 'json' && !/\.json$/.test(file)) return parse();

  // The file may have been renamed since, or "data" may be a chart's one value.
  let inner: YamlDocument[];
  try {
    inner = parse();
  } catch {
    return undefined;
  }
  if (!inner.some((document) => isFields(document.value))) return undefined;
  if (!/\.(?:json|ya?ml)$/.test(file) || inner.every((document) => at(document.value, 'kind') !== undefined))
    return inner;
  throw new BrownfieldError(
    `${file} holds only "data", with YAML in it. That may be one value, or a whole file that sops wrapped because it did not know its ending.`,
    'If it is a whole file, decrypt it with "--output-type binary", and encrypt it under a name that ends in .yaml. If it is one value, add any other key with "sops edit".',
  );
}

/** Without sops's own record, and without the empty documents, which it turns into empty maps. */
function contentOf(documents: readonly YamlDocument[]): YamlDocument[] {
  return documents.flatMap(({ value, place }) => {
    const content = isFields(value) ? omit(value, ['sops']) : value;
    return isFields(content) && isEmpty(content) ? [] : { value: content, place };
  });
}

/** The values that were encrypted. */
function secretsIn(encrypted: unknown, decrypted: unknown): string[] {
  const isObject = at(decrypted, 'apiVersion') !== undefined && at(decrypted, 'kind') !== undefined;
  // sops stores a comment in a list as one more item, so places do not match. What was readable before is no secret.
  const readable = new Set(leavesOf(encrypted, false));
  return leavesOf(decrypted, isObject).filter((text) => !readable.has(text));
}

function leavesOf(value: unknown, isObject: boolean, path: string = ''): string[] {
  if (isObject && PUBLIC_FIELD.test(path)) return [];
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  const leaves: string[] = [];
  forEachChild(value, (child, step) => leaves.push(...leavesOf(child, isObject, path ? `${path}.${step}` : `${step}`)));
  return leaves;
}

function cannotDecrypt(file: string, stderr: string, encrypted: readonly YamlDocument[]): BrownfieldError {
  // For a file that was edited by hand, sops prints a hash of the values, or the value that it did not expect.
  if (/MAC mismatch|Error decrypting tree/.test(stderr))
    return new BrownfieldError(
      `sops cannot decrypt ${file}: it was changed after it was encrypted.`,
      'Restore it, and make the change with "sops edit".',
    );
  const texts: string[] = [];
  for (const { value } of encrypted) mapStrings(value, (text) => texts.push(text));
  const complaint = redactQuoted(stderr.replace(/\n\s*\|/g, ''), texts)
    .replace(/\s+/g, ' ')
    .trim();
  return new BrownfieldError(
    `sops cannot decrypt ${file}: ${complaint}`,
    'Give sops a key of that file, for example in SOPS_AGE_KEY_FILE, until "sops decrypt" succeeds on it.',
  );
}
