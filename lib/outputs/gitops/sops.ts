import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import pMap from 'p-map';
import { digestOf } from '../../kubernetes/objects/digest';
import { describeObject, kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { at, type FieldPath, fieldsAt, type KubeObject, listAt, omit, sameJson } from '../../kubernetes/objects/object';
import { parseYaml } from '../../kubernetes/yaml/read';
import { toYaml } from '../../kubernetes/yaml/write';
import type { Plan } from '../../model/plan';
import { isWritingStep, type WritingStep } from '../../model/step';
import { redactQuoted } from '../../secrets/text/mask';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { isOnPath, run, type RunResult } from '../../support/process';
import { type OutputFile, signatureOf } from '../files/output';
import { fileNamePart } from '../files/side-files';
import type { ScannedManifest } from '../yaml/stages';

const CONFIG = '.sops.yaml';
const TIMEOUT_SECONDS = 120;
const AT_ONCE = 4;
/** kustomize reads these before Flux decrypts. */
const READABLE: readonly FieldPath[] = [
  ['apiVersion'],
  ['kind'],
  ...['name', 'namespace', 'labels'].map((field) => ['metadata', field]),
];

/** Where the files go. */
interface Places {
  readonly outdir: string;
  readonly folderFor: (step: WritingStep) => string;
}

/** One object to encrypt. */
interface Job {
  readonly object: KubeObject;
  readonly secrets: readonly FieldPath[];
  /** Absolute. sops chooses its rule by it. */
  readonly file: string;
  /** Where sops starts to look for its config. */
  readonly cwd: string;
}

/**
 * A file for each object that holds a secret, as the real sops encrypts it. The plain text goes through a pipe.
 * @param directory The platform's, where .sops.yaml may be if it is not above the output.
 */
export async function encryptedFiles(
  platform: string,
  manifests: readonly ScannedManifest[],
  { outdir, folderFor }: Places,
  directory: string,
): Promise<Map<ObjectKey, OutputFile>> {
  const holders = manifests.filter(({ secrets }) => secrets.length > 0);
  if (holders.length > 0 && !isOnPath('sops'))
    throw new BrownfieldError('delivery.secrets is "sops", which is not on PATH.', 'Install sops 3.10 or later.');
  const files = await pMap(
    holders,
    async ({ step, object, secrets }): Promise<[ObjectKey, OutputFile]> => {
      const path = pathOf(folderFor(step), step, object);
      const file = resolve(outdir, path);
      const cwd = folderOfConfig(dirname(file)) ?? folderOfConfig(resolve(directory)) ?? resolve();
      const job = { object, secrets, file, cwd };
      const fresh = await encrypt(job);
      const last = existsSync(file) ? readFileSync(file, 'utf8') : undefined;
      const text = last !== undefined && (await isStillRight(last, fresh, job)) ? last : fresh;
      const header = `# ${signatureOf(platform)}\n`;
      return [step.key, { path, content: text.includes(signatureOf(platform)) ? text : header + text }];
    },
    { concurrency: AT_ONCE },
  );
  return new Map(files);
}

/** The last output's files for Secrets whose generated values a snapshot does not show. Git may have the only other copy. */
export function keptFiles({ steps, platform }: Plan, { outdir, folderFor }: Places): [ObjectKey, OutputFile][] {
  return steps.filter(isWritingStep).flatMap((step): [ObjectKey, OutputFile][] => {
    if (step.write.method !== 'none' || kindOf(step.write.body) !== 'Secret') return [];
    const path = pathOf(folderFor(step), step, step.write.body);
    const content = existsSync(join(outdir, path)) ? readFileSync(join(outdir, path), 'utf8') : '';
    return content.includes(signatureOf(platform.name)) ? [[step.key, { path, content }]] : [];
  });
}

function pathOf(folder: string, step: WritingStep, object: KubeObject): string {
  return `${folder}/${fileNameOf(object)}`;
}

/** The Secret in which Flux's manual keeps the private key. A key service needs none. */
export function usualKeySecret(files: Iterable<OutputFile>): string | undefined {
  const kinds = [...files].flatMap(({ content }) => keysOf(objectIn(content)).map(([kind]) => kind));
  if (kinds.includes('age')) return 'sops-age';
  return kinds.includes('pgp') ? 'sops-gpg' : undefined;
}

/** By the object alone, so that no other change moves it. */
function fileNameOf(object: KubeObject): string {
  const { namespace = '', name } = object.metadata;
  const parts = [object.kind.toLowerCase(), namespace, name].filter(Boolean).join('.');
  const isExact = fileNamePart(parts) === parts && !kindOf(object).includes('.');
  return `${fileNamePart(parts)}${isExact ? '' : `-${digestOf([kindOf(object), parts], 8)}`}.sops.yaml`;
}

function folderOfConfig(folder: string): string | undefined {
  if (existsSync(join(folder, CONFIG))) return folder;
  return folder === dirname(folder) ? undefined : folderOfConfig(dirname(folder));
}

/** By the user's rule as it is. If that hides the object's name or shows a secret, only its keys are used. */
async function encrypt(job: Job): Promise<string> {
  const input = toYaml(job.object);
  const byRule = await sops(job, ['encrypt'], input);
  if (!byRule.ok) {
    throw new BrownfieldError(
      `sops cannot encrypt ${describeObject(job.object)}: ${redactQuoted(byRule.stderr).replace(/\s+/g, ' ').trim()}`,
      `Give ${CONFIG} a creation rule whose path_regex matches ${job.file}, and use sops 3.10 or later. Nothing was written.`,
    );
  }
  if (isFit(objectIn(byRule.stdout), job)) return byRule.stdout;
  const regex = `^(${unique(job.secrets.map(keyToEncrypt)).join('|')})$`;
  const byField = await sops(job, ['encrypt', `--encrypted-regex=${regex}`], input);
  if (byField.ok && isFit(objectIn(byField.stdout), job)) return byField.stdout;
  throw new BrownfieldError(
    `The rule in ${join(job.cwd, CONFIG)} would leave a secret of ${describeObject(job.object)} readable, or hide its kind, name or labels.`,
    'Leave only path_regex, the keys and encrypted_regex in that rule. Nothing was written.',
  );
}

/** sops encrypts all that is below a key that matches, at any depth. */
function keyToEncrypt(path: FieldPath): string {
  const keys = path.filter((step) => typeof step === 'string');
  const key = keys.find((one) => /^(?:data|stringData|binaryData)$/.test(one)) ?? keys.at(-1) ?? '';
  return key.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
}

function isFit(encrypted: unknown, { object, secrets }: Job): boolean {
  const isHidden = (path: FieldPath): boolean => /^ENC\[AES256_GCM,/.test(String(at(encrypted, ...path)));
  return secrets.every(isHidden) && READABLE.every((path) => sameJson(at(encrypted, ...path), at(object, ...path)));
}

/** Each encryption gives other bytes. No hash of a secret is stored, so only decrypting tells that nothing changed. */
async function isStillRight(last: string, fresh: string, job: Job): Promise<boolean> {
  const before = objectIn(last);
  if (!isFit(before, job) || !sameJson(keysOf(before), keysOf(objectIn(fresh)))) return false;
  const { ok, stdout } = await sops(job, ['decrypt'], last);
  return ok && sameJson(objectIn(stdout), objectIn(toYaml(job.object)));
}

/** Who can decrypt a file: each key's kind, and what names it. */
function keysOf(encrypted: unknown): [string, unknown][] {
  return [at(encrypted, 'sops'), ...listAt(encrypted, 'sops', 'key_groups')].flatMap((group) =>
    Object.keys(omit(fieldsAt(group), ['key_groups'])).flatMap((kind) =>
      listAt(group, kind).map((key): [string, unknown] => [kind, omit(fieldsAt(key), ['enc', 'created_at'])]),
    ),
  );
}

/** Undefined if a merge, say, has left it unreadable. */
function objectIn(text: string): unknown {
  try {
    return parseYaml(text, 'what sops wrote')[0]?.value;
  } catch {
    return undefined;
  }
}

function sops({ file, cwd }: Job, args: readonly string[], input: string): Promise<RunResult> {
  const formats = ['--input-type=yaml', '--output-type=yaml', `--filename-override=${file}`];
  return run('sops', [...args, ...formats], { cwd, input, timeoutSeconds: TIMEOUT_SECONDS });
}
