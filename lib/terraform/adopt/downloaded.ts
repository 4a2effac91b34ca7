import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { BrownfieldError } from '../../support/errors';
import { literal } from '../emit/expression';
import { condition } from '../emit/stack';
import type { ModuleCall, TerraformPlan } from '../run/json';
import type { Additions } from './additions';
import { COMMENTS_AND_SPACE, NEXT_BLOCK } from './edit-checks';
import { type Call, isWithin, type ModuleTree, OUR_FILES } from './module-files';
import { moduleCalledBy } from './read-plan';
import { configurationText, pathsAbove } from './shared-modules';

// `init` would drop a file that is added to a downloaded module, and a fresh clone would lack it. So the root module
// calls a copy instead, which has the overrides. Every address stays the same.

/** In a module's folder, and of no use to a plan unless the module names it. */
const FOR_ITS_AUTHORS = /^(\.|(examples?|tests?)$)/;

/** Has the root module call a copy of each downloaded module that gains a file. Returns each copied file's original. */
export function copyDownloadedModules(
  additions: Additions,
  tree: ModuleTree,
  plan: TerraformPlan,
): Map<string, string> {
  const copied = new Set<Call>();
  const include = (folder: string): void => {
    const call = tree.downloadOf(folder)?.call;
    if (!call) return;
    copied.add(call);
    include(call.caller);
  };
  for (const folder of additions.modules.keys()) include(folder);

  for (const call of copied) {
    const declared = declaredCall(call, plan);
    additions.redirect(call, declared.version_constraint !== undefined);
    if (tree.local.includes(call.caller)) additions.check(call.folder, isStillDeclared(call, declared, tree));
  }
  return new Map([...copied].flatMap((call) => filesOf(call, tree)));
}

function declaredCall({ key, name }: Call, plan: TerraformPlan): ModuleCall {
  return moduleCalledBy(key.split('.').slice(0, -1), plan)?.module_calls?.[name] ?? {};
}

/** The folders of the modules that are called, and what they name beside them, but not the rest of a repository. */
function filesOf(call: Call, tree: ModuleTree): [string, string][] {
  const download = tree.downloadOf(call.folder);
  if (!download) return [];
  const { place, path: top } = download;
  const filesIn = (path: string, above: readonly string[] = []): string[] => {
    // A link must not bring a file from elsewhere on this machine into the user's repository.
    const real = existsSync(path) ? realpathSync(path) : undefined;
    if (real === undefined || above.includes(real) || !isWithin(real, realpathSync(top))) return [];
    if (!statSync(path).isDirectory()) return [path];
    const names = readdirSync(path).filter((name) => !name.startsWith('.git'));
    return names.flatMap((name) => filesIn(join(path, name), [...above, real]));
  };
  return [...tree.folders.values()]
    .filter((folder) => isWithin(folder, place))
    .flatMap((folder) => [...entriesOf(folder, tree), ...pathsAbove(folder, tree)])
    .filter((path) => isWithin(path, top))
    .flatMap((path) => filesIn(path))
    .map((path) => [join(place, relative(top, path)), path]);
}

function entriesOf(folder: string, tree: ModuleTree): string[] {
  const names = readdirSync(tree.pathOf(folder));
  const generated = names.find((name) => OUR_FILES.includes(name));
  if (generated !== undefined)
    throw new BrownfieldError(
      `The module that adopt must copy to ${folder} comes with a ${generated}, which was written for another root module.`,
      'Use a version of the module that lacks it. Nothing was written.',
    );
  const text = tree.textOf(folder);
  const isUsed = (name: string): boolean =>
    !FOR_ITS_AUTHORS.test(name) || (name !== '.git' && text.includes(`/${name}`));
  return names.filter(isUsed).map((name) => join(tree.pathOf(folder), name));
}

/** The override hides a change to the call's `source` or `version`, which the copy would not follow. */
function isStillDeclared(
  { caller, name }: Call,
  { source = '', version_constraint: version }: ModuleCall,
  tree: ModuleTree,
): ReturnType<typeof condition> {
  const compact = (text: string): string => text.replace(new RegExp(COMMENTS_AND_SPACE, 'gm'), '');
  const inHcl = `(?:^|\\n)[ \\t]*module\\s+"?${name}"?\\s*\\{(.*?)(?:${NEXT_BLOCK})`;
  const isHcl = new RegExp(inHcl, 's').test(tree.textOf(caller));
  const pattern = isHcl ? inHcl : '(.*)';
  const block = compact(new RegExp(pattern, 's').exec(tree.textOf(caller))?.[1] ?? '');
  const pins = Object.entries({ source, ...(version !== undefined && { version }) }).map(([argument, value]) =>
    compact(`${argument}${isHcl ? '=' : '":'}${JSON.stringify(value)}`),
  );
  if (!pins.every((pin) => block.includes(pin)))
    throw new BrownfieldError(
      `adopt must copy module.${name}, and could not tell later that its source or version has changed.`,
      `Give both as plain text in the module block, in ${join(tree.root, caller)}, and adopt again. Nothing was written.`,
    );
  const found = `try(regex(${literal(`(?s)${pattern}`)}, ${configurationText(caller)})[0], "")`;
  const text = `replace(${found}, ${literal(`/(?m)${COMMENTS_AND_SPACE}/`)}, "")`;
  return condition(
    `alltrue([for pin in ${literal(pins)} : strcontains(${text}, pin)])`,
    `The source or version of module.${name} has changed, and Terraform still reads a copy of the earlier one. Run "brownfield adopt" again.`,
  );
}
