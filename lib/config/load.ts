import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { Addon, commonProps } from '../constructs/addon';
import { OptionsError } from '../constructs/options';
import { Platform } from '../constructs/platform';
import type { TerraformSettings } from '../emit/terraform';
import { BrownfieldError } from '../errors';
import type { FieldPath } from '../kubernetes/object';
import { findAddon } from './addons';
import { ConfigFile } from './file';
import { type AddonEntry, config } from './schema';

export const DEFAULT_CONFIG = 'brownfield.yaml';

export interface Project {
  readonly platform: Platform;
  readonly terraform?: TerraformSettings;
}

/** An entry of `addons`, and where it stands in its file. */
export interface PlacedEntry {
  readonly entry: AddonEntry;
  readonly path: FieldPath;
}

/** Builds the constructs that a brownfield.yaml describes. */
export async function loadConfig(path: string = DEFAULT_CONFIG): Promise<Project> {
  if (path === DEFAULT_CONFIG && !existsSync(path)) {
    throw new BrownfieldError(
      `There is no ${DEFAULT_CONFIG} here.`,
      'Name a config with -f, or start one with: brownfield init',
    );
  }
  const file = new ConfigFile(path);
  const { name, addons, terraform, ...props } = file.parse(config, 'docs/config.md describes the keys.');
  const platform = new Platform(name, { ...props, directory: dirname(path) });
  await addEntries(
    platform,
    file,
    (addons ?? []).map((entry, index) => ({ entry, path: ['addons', index] })),
  );
  return { platform, terraform };
}

/** Adds each entry as a construct, and reports the faults of all of them at once. */
export async function addEntries(platform: Platform, file: ConfigFile, entries: readonly PlacedEntry[]): Promise<void> {
  const errors: BrownfieldError[] = [];
  for (const { entry, path } of entries) {
    try {
      await addEntry(platform, entry);
    } catch (cause) {
      const error = file.placed(OptionsError.isOptionsError(cause) ? [...path, 'with'] : path, cause);
      if (!BrownfieldError.is(error)) throw error;
      errors.push(error);
    }
  }
  if (errors.length === 0) return;
  throw new BrownfieldError(
    errors.map(({ fault }) => fault).join('\n'),
    [...new Set(errors.map(({ remedy }) => remedy))].join('\n'),
  );
}

async function addEntry(platform: Platform, { use, name, with: options, ...common }: AddonEntry): Promise<void> {
  const definition = await findAddon(use);
  const id = name ?? definition.name;
  if (platform.node.tryFindChild(id)) {
    throw new BrownfieldError(`there is already an addon named ${id}.`, 'Give this one a "name" of its own.');
  }
  const misplaced = Object.keys(options ?? {}).filter((key) => key in commonProps.shape);
  if (misplaced.length > 0) {
    throw new OptionsError(
      id,
      misplaced.map((key) => ({ path: [key], message: 'this belongs beside "with", not under it.' })),
      'Move it one level out.',
    );
  }
  new Addon(platform, id, definition, { ...options, ...common });
}
