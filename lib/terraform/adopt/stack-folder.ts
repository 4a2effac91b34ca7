import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { IConstruct } from 'constructs';
import { type Fields, fieldsAt } from '../../kubernetes/objects/object';
import { redactQuoted } from '../../secrets/text/mask';
import { BrownfieldError } from '../../support/errors';
import { run } from '../../support/process';
import type { DirectoryOptions } from './directory';
import { LINKED_MODULES, ModuleTree, OUR_FILES } from './module-files';
import { ROOT_FOLDER } from './model';
import type { AdoptionReport } from './types';
import { writerOf } from './writers';

// Only Terraform can evaluate a module. So a stack that calls one is written to its folder ahead of the synth, and
// adopted there like any root module.

/** In HCL or in JSON, where it matches other keys too. */
const RESOURCE_TYPE = /\bresource\s+"?(\w+)|"(\w+)"\s*:\s*[{[]/g;

/** What cdktf and cdktn call on each construct as they write its stack's folder, the stack itself last. */
const SYNTHESIS = Symbol.for('cdktf/customSynthesis');

interface Synthesis {
  onSynthesize(session: object): void;
}

interface AdoptedFolder {
  readonly report: AdoptionReport;
  /** Writes the added files again, since cdktf copies local modules afresh at each synth. */
  readonly restore: () => void;
}

/**
 * Undefined if no module has a resource that writes to a cluster.
 * @param stopped What the folder holds until the synth: the stack, with a check that fails every plan.
 * @throws BrownfieldError
 */
export async function adoptStackFolder(
  stack: IConstruct,
  { directory, json, stopped }: { readonly directory: string; readonly json: Fields; readonly stopped: Fields },
  options: DirectoryOptions,
): Promise<AdoptedFolder | undefined> {
  // Indented, because Terraform's errors quote whole lines.
  const write = (content: Fields): void =>
    writeFileSync(join(directory, 'cdk.tf.json'), JSON.stringify(content, null, 2));
  mkdirSync(directory, { recursive: true });
  write(stopped);
  // They would remember choices that the program no longer makes.
  removeAddedFiles(directory);
  copyAssets(stack);
  await terraform(directory, 'get');
  if (!hasWritersInModules(directory)) return undefined;
  await terraform(directory, 'init', '-input=false');
  // Loaded late, as few stacks need it.
  const { adoptDirectory } = await import('./directory.js');
  try {
    write(json);
    const { version, blocked, resources, problems, written } = await adoptDirectory(directory, options);
    const files = written.map((path) => [join(directory, path), readFileSync(join(directory, path))] as const);
    const restore = (): void => files.forEach(([path, content]) => writeFileSync(path, content));
    return { report: { version, blocked, resources, problems }, restore };
  } finally {
    write(stopped);
  }
}

export function removeAddedFiles(directory: string): void {
  for (const name of [...OUR_FILES, LINKED_MODULES]) rmSync(join(directory, name), { recursive: true, force: true });
}

export function afterAssets(stack: IConstruct, onSynthesize: () => void): void {
  Object.defineProperty(stack, SYNTHESIS, { value: { onSynthesize } satisfies Synthesis });
}

/** cdktf makes local modules an asset. */
function copyAssets(stack: IConstruct): void {
  // The app's own manifest would keep the stack's dependencies as they are now.
  const manifest: unknown = Object.create(fieldsAt(stack.node.root, 'manifest'), { stacks: { value: {} } });
  for (const asset of stack.node.findAll().filter((one) => 'assetHash' in one))
    (Reflect.get(asset, SYNTHESIS) as Synthesis | undefined)?.onSynthesize({ manifest });
}

function hasWritersInModules(directory: string): boolean {
  const tree = new ModuleTree(directory, resolve(directory, process.env.TF_DATA_DIR ?? '.terraform'));
  return [...tree.folders.values()]
    .filter((folder) => folder !== ROOT_FOLDER)
    .flatMap((folder) => [...tree.textOf(folder).matchAll(RESOURCE_TYPE)])
    .some(([, inHcl, inJson]) => writerOf(inHcl ?? inJson ?? '') !== undefined);
}

async function terraform(cwd: string, command: string, ...flags: readonly string[]): Promise<void> {
  // As cdktf, which runs Terraform in this folder next.
  const program = process.env.TERRAFORM_BINARY_NAME ?? 'terraform';
  const { ok, stderr } = await run(program, [command, '-no-color', ...flags], { cwd });
  if (!ok)
    throw new BrownfieldError(
      `"${program} ${command}" failed in ${cwd}:\n${redactQuoted(stderr.trim())}`,
      'Make it work there first.',
    );
}
