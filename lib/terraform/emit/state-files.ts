import { chmodSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parseKey } from '../../kubernetes/objects/identity';
import { type KubeObject, mapStrings, textAt } from '../../kubernetes/objects/object';
import { hasReference } from '../../kubernetes/objects/reference';
import type { Plan } from '../../model/plan';
import { isWritingStep } from '../../model/step';
import { asGlob, type IgnoreRule } from '../../outputs/files/git';
import { secretsAmong } from '../../outputs/files/secret-content';
import { holdsSecretInput } from '../../secrets/inputs/stand-ins';
import { PRIVATE } from '../../support/write-files';
import { manifestOf } from './manifest-resource';

const STATE = '*.tfstate*';
/** What Terraform leaves in a stack's folder, and the usual names of a saved plan. Each repeats the stack's values. */
const WORKING_FILES = [
  STATE,
  '.terraform/',
  'crash*.log',
  '*.draft',
  'plan',
  '*plan.json',
  '*.plan',
  '*tfplan*',
  '*.out',
  '*.bin',
];

/** Whether a plan's stacks hold a secret, and whether their state may. That also has what is imported or generated. */
export interface Secrecy {
  readonly isInStacks: boolean;
  readonly isInState: boolean;
}

export function secrecyOf({ steps }: Plan, isInSettings: boolean = false): Secrecy {
  const bodies = steps.flatMap((step): KubeObject | [] =>
    isWritingStep(step) ? manifestOf(step.write) : 'standby' in step && step.standby ? step.standby.body : [],
  );
  // A text with a reference in it is no value yet, and is passed over there.
  let isBesideReference = false;
  if (holdsSecretInput(bodies))
    mapStrings(bodies, (text) => (isBesideReference ||= hasReference(text) && holdsSecretInput(text)));
  const isInStacks = [isInSettings, isBesideReference].includes(true) || secretsAmong(bodies).size > 0;
  return { isInStacks, isInState: isInStacks || steps.some(({ key }) => parseKey(key).kind === 'Secret') };
}

/** The user's own .tf files and the lock file stay in Git's sight. */
export function ruleForStack(folder: string, { isInStacks }: Secrecy): IgnoreRule {
  if (!isInStacks) return { folder, patterns: WORKING_FILES };
  return { folder, patterns: ['*cdk.tf.json*', ...WORKING_FILES], untracked: ['cdk.tf.json', STATE] };
}

/** The path that a stack's JSON gives its local backend, from the stack's folder. */
export function localStateOf(json: unknown): string | undefined {
  return textAt(json, 'terraform', 'backend', 'local', 'path');
}

/** For a local backend that keeps its state outside the stack's folder. */
export function ruleForState(file: string, { isInStacks }: Secrecy): IgnoreRule {
  const name = asGlob(basename(file));
  return {
    folder: dirname(file),
    patterns: [`*${name}*`],
    addsOn: true,
    untracked: isInStacks ? [name, `${name}.backup`] : [],
  };
}

/** Terraform lets everyone read the files that it creates, so the folder is closed as well. */
export function closeStackFolder(folder: string): void {
  chmodSync(folder, 0o700);
  closeStateIn(folder);
}

export function closeStateIn(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isFile() && entry.name.includes('.tfstate')) chmodSync(join(folder, entry.name), PRIVATE);
}

/** That folder is the user's, and stays open. Terraform takes an empty file for no state, and keeps its mode. */
export function closeState(file: string): void {
  for (const path of [file, `${file}.backup`]) {
    if (existsSync(path)) chmodSync(path, PRIVATE);
    else writeFileSync(path, '', { mode: PRIVATE, flag: 'a' });
  }
}
