import { isAbsolute, join } from 'node:path';
import { BUILT_IN_NAMES, loadBuiltIn } from '../addons/catalogue';
import { asLocalSpecifier, setSource } from '../constructs/addon-source';
import { checkDefinition } from '../constructs/check-definition';
import type { AddonDefinition } from '../constructs/contract';
import { type Fields, isFields } from '../kubernetes/objects/object';
import { unique } from '../support/collections';
import { BrownfieldError } from '../support/errors';
import { closestTo, suggest } from '../support/text';
import { importModule, isLocalModule } from './modules';

const found = new Map<string, Promise<AddonDefinition>>();

/** The addon that a `use:` names: a built-in, a package or a local module, with `#Export` to pick one of several. */
export function findAddon(use: string, directory: string): Promise<AddonDefinition> {
  const key = JSON.stringify([use, directory]);
  const definition = found.get(key) ?? loadAddon(use, directory);
  found.set(key, definition);
  return definition;
}

async function loadAddon(use: string, directory: string): Promise<AddonDefinition> {
  const definition = (await loadBuiltIn(use)) ?? (await importAddon(use, directory));
  // A path is given from the working directory, where the user would run "brownfield addons".
  setSource(definition, isLocalModule(use) && !isAbsolute(use) ? asLocalSpecifier(join(directory, use)) : use);
  checkDefinition(definition);
  return definition;
}

async function importAddon(use: string, directory: string): Promise<AddonDefinition> {
  const [specifier = '', exportName] = use.split('#');
  const exports = await importModule(specifier, directory);
  if (!exports && isLocalModule(specifier)) {
    throw new BrownfieldError(`the addon ${specifier} does not exist.`, 'Give its path from the file that names it.');
  }
  if (!exports) {
    const remedy = closestTo(use, BUILT_IN_NAMES)
      ? '"brownfield addons" lists the built-in ones.'
      : `If it is in a file, give its path, starting with "./". If it is a package, install it: npm install ${specifier}`;
    throw new BrownfieldError(`there is no addon "${use}". ${suggest(use, BUILT_IN_NAMES)}`, remedy);
  }
  return pickAddon(specifier, exports, exportName);
}

function definitionsAmong(exports: Fields, marks: readonly string[]): Map<string, AddonDefinition> {
  return new Map(
    Object.entries(exports).flatMap(([name, value]) => {
      const definition = typeof value === 'function' && 'definition' in value ? value.definition : value;
      const isAddon = isFields(definition) && marks.every((mark) => mark in definition);
      return isAddon ? [[name, definition as unknown as AddonDefinition] as const] : [];
    }),
  );
}

function pickAddon(specifier: string, exports: Fields, exportName: string | undefined): AddonDefinition {
  // A CommonJS module's exports may arrive as they are, or under "default".
  const candidates = { ...(isFields(exports.default) ? exports.default : {}), default: exports, ...exports };
  const complete = definitionsAmong(candidates, ['contract']);
  // One that lacks its "contract" is picked too, so that the check can say so.
  const isFound = exportName === undefined ? complete.size > 0 : complete.has(exportName);
  const addons = isFound ? complete : new Map([...complete, ...definitionsAmong(candidates, ['name', 'render'])]);
  const [only, ...others] = unique(addons.values());
  const chosen =
    addons.get(exportName ?? 'default') ?? (exportName === undefined && others.length === 0 ? only : undefined);
  if (chosen) return chosen;
  if (!only)
    throw new BrownfieldError(
      `${specifier} exports no addon.`,
      'Export what defineAddon() or defineChartAddon() returns; see docs/writing-an-addon.md.',
    );
  const names = [...addons.keys()].map((name) => `${specifier}#${name}`).join(', ');
  throw new BrownfieldError(
    `${specifier} ${exportName ? `has no addon ${exportName}` : 'exports several addons'}.`,
    `Name one: ${names}`,
  );
}
