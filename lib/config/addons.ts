import { BUILT_IN_NAMES, loadBuiltIn } from '../addons/catalogue';
import { unique } from '../collections';
import { checkContract } from '../constructs/addon';
import type { AddonDefinition } from '../constructs/contract';
import { BrownfieldError } from '../errors';
import { type Fields, isFields } from '../kubernetes/object';
import { closestTo, suggest } from '../text';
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
  const builtIn = await loadBuiltIn(use);
  if (builtIn) return builtIn;

  const [specifier = '', exportName] = use.split('#');
  const exports = await importModule(specifier, directory);
  if (!exports && isLocalModule(specifier)) {
    throw new BrownfieldError(`the addon ${specifier} does not exist.`, 'Give its path from the file that names it.');
  }
  if (!exports) {
    const remedy = closestTo(use, BUILT_IN_NAMES)
      ? '"brownfield addons" lists the built-in ones.'
      : `If it is a package, install it: npm install ${specifier}`;
    throw new BrownfieldError(`there is no addon "${use}". ${suggest(use, BUILT_IN_NAMES)}`, remedy);
  }
  const definition = pickAddon(specifier, exports, exportName);
  checkContract(definition);
  return definition;
}

function definitionOf(value: unknown): AddonDefinition | undefined {
  const definition = typeof value === 'function' && 'definition' in value ? value.definition : value;
  return isFields(definition) && 'contract' in definition ? (definition as unknown as AddonDefinition) : undefined;
}

function pickAddon(specifier: string, exports: Fields, exportName: string | undefined): AddonDefinition {
  // A CommonJS module's exports may arrive as they are, or under "default".
  const candidates = { ...(isFields(exports.default) ? exports.default : {}), default: exports, ...exports };
  const addons = new Map(
    Object.entries(candidates).flatMap(([name, value]) =>
      definitionOf(value) ? [[name, definitionOf(value)] as const] : [],
    ),
  );
  const [only, ...others] = unique(addons.values());
  const chosen =
    addons.get(exportName ?? 'default') ?? (exportName === undefined && others.length === 0 ? only : undefined);
  if (chosen) return chosen;
  if (!only)
    throw new BrownfieldError(
      `${specifier} exports no addon.`,
      'Export what defineAddon() returns; see docs/writing-an-addon.md.',
    );
  const names = [...addons.keys()].map((name) => `${specifier}#${name}`).join(', ');
  throw new BrownfieldError(
    `${specifier} ${exportName ? `has no addon ${exportName}` : 'exports several addons'}.`,
    `Name one: ${names}`,
  );
}
