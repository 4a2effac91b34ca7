import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, parse, relative } from 'node:path';
import { redactQuoted } from '../../secrets/text/mask';
import { codeOf } from '../../support/errors';
import { run } from '../../support/process';
import type { TerraformPlan } from '../run/json';
import { LINKED_MODULES, makeStandIns, ModuleTree, OUR_FILES, type StandIns } from './module-files';
import { moduleCalledBy } from './read-plan';

export interface Terraform {
  readonly program: string;
  readonly dataFolder: string;
  /** A private folder for the trials. What they download stays there, to be copied. */
  readonly workFolder: string;
  /** `name=value` */
  readonly variables: readonly string[];
  /** Absolute paths. */
  readonly variableFiles: readonly string[];
  /** Where it is started, with -chdir. By default it starts in the root module. */
  readonly startFolder?: string;
  /** Stops a plan. */
  readonly signal?: AbortSignal;
}

export type Trial = { readonly plan: TerraformPlan; readonly tree: ModuleTree } | { readonly failure: string };

/**
 * Plans the user's configuration with `files` in place of those that adopt wrote before. It runs in a tree of links,
 * so the user's folders are never seen half-changed, and it neither locks nor writes the state.
 */
export async function trialPlan(
  tree: ModuleTree,
  files: ReadonlyMap<string, string>,
  { program, dataFolder, workFolder, variables, variableFiles, startFolder, signal }: Terraform,
  standIns?: StandIns,
): Promise<Trial> {
  const scratch = mkdtempSync(join(workFolder, 'trial-'));
  const cwd = linkTree(tree, join(scratch, 'tree'));
  if (standIns) makeStandIns(cwd, standIns);
  for (const [path, content] of files) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content, { flag: 'wx' });
  }
  // Terraform remembers where each module is, which linked folders change.
  const movesModules = (standIns && !isNone(standIns)) || hasLinkedModules(tree);
  const data = movesModules ? copyOfData(dataFolder, join(scratch, 'data')) : dataFolder;
  const options = { cwd, env: { TF_DATA_DIR: data, TF_IN_AUTOMATION: '1' }, signal };
  const saved = join(scratch, 'plan');
  const inputs = [...variableFiles.map((path) => `-var-file=${path}`), ...variables.map((one) => `-var=${one}`)];
  const flags = ['-no-color', '-input=false', '-lock=false', `-out=${saved}`];
  const found = movesModules ? await run(program, ['get', '-no-color'], options) : undefined;
  const command = [...(startFolder ? [`-chdir=${cwd}`] : []), 'plan', ...flags, ...inputs];
  const planned = found?.ok === false ? found : await run(program, command, { ...options, cwd: startFolder ?? cwd });
  const shown = planned.ok ? await run(program, ['show', '-json', saved], options) : planned;
  signal?.throwIfAborted();
  if (shown.ok) {
    const plan = JSON.parse(shown.stdout) as TerraformPlan;
    const isDeclared = (key: string): boolean => moduleCalledBy(key.split('.'), plan) !== undefined;
    return { plan, tree: standIns ? tree : new ModuleTree(tree.root, data, isDeclared) };
  }
  const values = variables.map((one) => one.slice(one.indexOf('=') + 1));
  return { failure: redactQuoted(shown.stderr.trim(), values) };
}

export function isNone({ links, copies }: StandIns): boolean {
  return links.size + copies.size === 0;
}

/** Whether the root module has linked folders, or Terraform still thinks so. */
export function hasLinkedModules({ root, calls }: ModuleTree): boolean {
  return existsSync(join(root, LINKED_MODULES)) || calls.some(({ folder }) => folder.startsWith(LINKED_MODULES));
}

/** Links to what `init` installed, with a list of modules that may be rewritten. */
function copyOfData(dataFolder: string, copy: string): string {
  mkdirSync(join(copy, 'modules'), { recursive: true });
  for (const name of readdirSync(dataFolder))
    if (name !== 'modules') symlinkSync(join(dataFolder, name), join(copy, name));
  const list = join('modules', 'modules.json');
  if (existsSync(join(dataFolder, list))) cpSync(join(dataFolder, list), join(copy, list));
  return copy;
}

/** Each module's folder and its ancestors become real folders of links, so that any relative path still resolves. */
function linkTree({ root, local }: ModuleTree, target: string): string {
  const placeOf = (path: string): string => join(target, relative(parse(path).root, path));
  const modules = local.filter((folder) => !folder.startsWith(LINKED_MODULES)).map((folder) => join(root, folder));
  const folders = new Set<string>();
  for (const module of modules) for (let path = module; !folders.has(path); path = dirname(path)) folders.add(path);
  for (const folder of folders) mkdirSync(placeOf(folder), { recursive: true });
  for (const folder of folders) {
    const names = namesIn(folder).filter(
      (name) => !(modules.includes(folder) && [...OUR_FILES, LINKED_MODULES].includes(name)),
    );
    for (const path of names.map((name) => join(folder, name)))
      if (!folders.has(path)) symlinkSync(path, placeOf(path));
  }
  return placeOf(root);
}

/** An ancestor, such as /home, may be closed to listing. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (codeOf(error) === 'EACCES') return [];
    throw error;
  }
}
