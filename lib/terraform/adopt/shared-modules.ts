import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { literal } from '../emit/expression';
import { condition } from '../emit/stack';
import type { Additions } from './additions';
import { ROOT_FOLDER } from './model';
import { configurationIn, isWithin, LINKED_MODULES, type ModuleTree, OUR_FILES } from './module-files';

// An override file works only in its module's own folder, where it would reach every root module that calls it. So this
// root calls a folder of its own instead, which has the overrides and a link to each file of the shared module.

/** How far below the root's parent other callers are looked for, where there is no repository to bound that. */
const DEPTH_OUTSIDE_GIT = 3;
const LOCAL_SOURCE = /\bsource"?\s*[=:]\s*"(\.\.?\/[^"]*)"/g;
/** A nested module, or a file beside the module. */
const PATH_ABOVE = /(?<=["}]\/?)(?:\.\.\/)+[\w.-]+(?:\/[\w.-]+)*/g;
/** A new file of these kinds would change the module without any error. */
const READ_BY_MODULES = '[a-zA-Z0-9_]*.{tf,tofu,json,yaml,yml,tpl,tftpl}';

/** Moves what was meant for shared modules into linked folders, and has this root call those. Returns the links. */
export function linkSharedModules(additions: Additions, tree: ModuleTree): Map<string, string> {
  const shared = sharedAmong([...additions.modules.keys()], tree);
  const linked = new Set<string>();
  const include = (folder: string): void => {
    if (!shared.has(folder) || linked.has(folder)) return;
    linked.add(folder);
    for (const call of tree.calls) if (call.folder === folder) include(call.caller);
  };
  for (const folder of additions.modules.keys()) include(folder);
  if (linked.size === 0) return new Map();

  const originals = [...linked].map((folder) => resolve(tree.root, folder));
  const wanted = [...originals, ...[...linked].flatMap((folder) => pathsAbove(folder, tree))];
  let top = tree.root;
  while (!wanted.every((path) => isWithin(path, top))) top = dirname(top);
  const placeOf = (path: string): string => join(LINKED_MODULES, relative(top, resolve(tree.root, path)));

  for (const call of tree.calls) {
    const { caller, folder, source } = call;
    if (!linked.has(folder) || linked.has(caller)) continue;
    additions.redirect({ ...call, folder: placeOf(folder) });
    if (tree.textOf(caller).includes(JSON.stringify(source))) additions.check(folder, isStillCalled(caller, source));
  }
  for (const folder of linked) {
    additions.check(folder, hasNoNewFile(folder));
    additions.move(folder, placeOf(folder));
  }
  const links = linksFor(wanted, originals, top).map((path): [string, string] => [
    placeOf(path),
    relative(dirname(resolve(tree.root, placeOf(path))), path),
  ]);
  return new Map(links);
}

/** What a module names outside its own folder. */
export function pathsAbove(folder: string, tree: ModuleTree): string[] {
  const paths = [...tree.textOf(folder).matchAll(PATH_ABOVE)].map(([path]) => resolve(tree.pathOf(folder), path));
  return paths.filter((path) => existsSync(path));
}

/** The modules that another root module may call, directly or not. */
function sharedAmong(changed: readonly string[], tree: ModuleTree): Set<string> {
  const shared = new Set(tree.local.filter((folder) => !isWithin(resolve(tree.root, folder), tree.root)));
  if (changed.some((folder) => folder !== ROOT_FOLDER && !shared.has(folder))) {
    const called = calledByOthers(tree);
    for (const folder of tree.local) if (called.has(resolve(tree.root, folder))) shared.add(folder);
  }
  shared.delete(ROOT_FOLDER);
  for (const folder of shared) for (const call of tree.calls) if (call.caller === folder) shared.add(call.folder);
  return shared;
}

function calledByOthers({ root, local }: ModuleTree): Set<string> {
  let top = root;
  while (!existsSync(join(top, '.git')) && top !== dirname(top)) top = dirname(top);
  const own = new Set(local.map((folder) => resolve(root, folder)));
  const called = new Set<string>();
  const visit = (folder: string, depth: number): void => {
    try {
      for (const name of own.has(folder) ? [] : configurationIn(folder))
        for (const [, source = ''] of readFileSync(join(folder, name), 'utf8').matchAll(LOCAL_SOURCE))
          called.add(resolve(folder, source));
      for (const entry of depth > 0 ? readdirSync(folder, { withFileTypes: true }) : [])
        if (
          entry.isDirectory() &&
          !entry.name.startsWith('.') &&
          !['node_modules', LINKED_MODULES].includes(entry.name)
        )
          visit(join(folder, entry.name), depth - 1);
    } catch {
      // A folder that the user may not read is not theirs.
    }
  };
  if (existsSync(join(top, '.git'))) visit(top, Infinity);
  else visit(dirname(root), DEPTH_OUTSIDE_GIT);
  return called;
}

/** The modules' folders, and those above them, are real. All else that is wanted is reached through a link. */
function linksFor(wanted: readonly string[], modules: readonly string[], top: string): string[] {
  const isReal = (path: string): boolean => modules.some((module) => isWithin(module, path));
  const linksTo = (path: string): string[] => {
    if (!isReal(path)) return isReal(dirname(path)) ? [path] : linksTo(dirname(path));
    if (path === top) return [];
    const names = readdirSync(path).filter((name) => !OUR_FILES.includes(name) && !/^[.#]|~$|\.tfstate/.test(name));
    return names.flatMap((name) => linksTo(join(path, name)));
  };
  return wanted.flatMap(linksTo).sort();
}

function hasNoNewFile(folder: string): ReturnType<typeof condition> {
  const filesIn = (path: string): string => `fileset(${path}, ${literal(READ_BY_MODULES)})`;
  return condition(
    `length(setsubtract(${filesIn(fromRoot(folder))}, ${filesIn('path.module')})) == 0`,
    `${folder} has a new file, which this root module does not see yet. Run "brownfield adopt" again.`,
  );
}

/** The override of `source` would hide a change to it. */
function isStillCalled(caller: string, source: string): ReturnType<typeof condition> {
  return condition(
    `strcontains(${configurationText(caller)}, ${literal(JSON.stringify(source))})`,
    `The source of a module is no longer ${source}. Run "brownfield adopt" again.`,
  );
}

/** An expression for all of the user's configuration in a folder. */
export function configurationText(folder: string): string {
  const files = `fileset(${fromRoot(folder)}, "[a-zA-Z0-9_]*.{tf,tofu,tf.json,tofu.json}")`;
  const text = `file(format("%s/%s", ${fromRoot(folder)}, name))`;
  return `join("\\n", [for name in setsubtract(${files}, ${literal(OUR_FILES)}) : ${text}])`;
}

function fromRoot(folder: string): string {
  return `format("%s/%s", path.root, ${literal(folder.replaceAll(sep, '/'))})`;
}
