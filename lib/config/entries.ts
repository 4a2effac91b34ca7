import { dirname } from 'node:path';
import { z } from 'zod';
import { Addon, commonProps } from '../constructs/addon';
import { setPlaceOfAddon } from '../constructs/addon-source';
import type { AddonDefinition } from '../constructs/contract';
import { needInputsIn, withholdSopsKeys } from '../constructs/needed-inputs';
import { OptionsError } from '../constructs/options';
import type { PlatformRoot } from '../constructs/platform-root';
import { addSecretInputs } from '../constructs/platform-secrets';
import { standsForRelease } from '../helm/chart/declared-release';
import { at, type FieldPath, type Fields, fieldsAt, isFields, omit } from '../kubernetes/objects/object';
import { missingInputsIn } from '../secrets/inputs/stand-ins';
import { BrownfieldError, throwTogether } from '../support/errors';
import { findAddon } from './addons';
import type { ConfigFile } from './file';
import type { AddonEntry, Override } from './schema';

/** Something in a config, and where it stands. */
export interface Placed<Value> {
  readonly value: Value;
  readonly file: ConfigFile;
  readonly path: FieldPath;
}

/** The overrides of the addon with this name, the strongest last. */
export type OverridesOf = (name: string) => readonly Placed<Override>[];

export function placedEntries(
  entries: readonly AddonEntry[] | null | undefined,
  file: ConfigFile,
  parent: FieldPath,
): Placed<AddonEntry>[] {
  return (entries ?? []).map((value, index) => ({ value, file, path: [...parent, 'addons', index] }));
}

/** Adds each entry as a construct, and reports the faults of all of them at once. */
export async function addEntries(
  platform: PlatformRoot,
  entries: readonly Placed<AddonEntry>[],
  overridesOf: OverridesOf,
): Promise<void> {
  const errors: unknown[] = [];
  for (const entry of entries)
    await addEntry(platform, entry, overridesOf).catch((error: unknown) => errors.push(error));
  throwTogether(errors);
}

async function addEntry(platform: PlatformRoot, entry: Placed<AddonEntry>, overridesOf: OverridesOf): Promise<void> {
  const directory = dirname(entry.file.path);
  let layers: readonly Placed<Override>[] = [entry];
  let isChart: boolean;
  try {
    const definition = await findAddon(entry.value.use, directory);
    isChart = standsForRelease(definition);
    const id = entry.value.name ?? definition.name;
    if (platform.node.tryFindChild(id))
      throw new BrownfieldError(`there is already an addon named ${id}.`, 'Give this one a "name" of its own.');

    layers = [entry, ...overridesOf(id)];
    const { with: options, ...common } = layers.reduce<Fields>(
      (merged, { value }) => overlay(merged, omit(value, ['use', 'name'])),
      {},
    );
    const misplaced = Object.keys(fieldsAt(options)).filter((key) => key in commonProps.shape);
    if (misplaced.length > 0) {
      throw new OptionsError(
        id,
        misplaced.map((key) => ({ path: [key], message: 'this belongs beside "with", not under it.' })),
        'Move it one level out.',
      );
    }
    const props = { ...fieldsAt(options), ...common };
    if (common.enabled !== false) {
      needInputsIn(platform, props);
      const values = layers.map(({ value }) => value);
      for (const [index, { file, path }] of layers.entries())
        addSecretInputs(platform, file.inputsUnder(path, values.slice(index + 1)));
    }
    const addon =
      missingInputsIn(props).length > 0
        ? new Addon(platform, id, inNameOnly(definition), { enabled: common.enabled })
        : new Addon(platform, id, definition, props, directory);
    setPlaceOfAddon(addon, entry.file.placeOfItem(entry.path));
    if (!entry.file.allowsSecretInputs) withholdSopsKeys(addon, entry.file.path);
  } catch (cause) {
    if (!OptionsError.isOptionsError(cause)) throw entry.file.placed(entry.path, cause);
    const culprit =
      layers.findLast(({ value }) => at(value.with, ...(cause.faults[0]?.path ?? [])) !== undefined) ?? entry;
    throw culprit.file.placed([...culprit.path, 'with'], cause);
  }
  if (isChart) for (const { file, path } of layers) file.refuseAmbiguous([...path, 'with', 'values']);
}

/** For an entry whose options cannot be checked. It is disabled, or the platform refuses to be planned. */
function inNameOnly({ contract, name, description }: AddonDefinition): AddonDefinition {
  return { contract, name, description, options: z.unknown(), render: () => undefined };
}

/** Maps merge, and anything else replaces. */
function overlay(base: Fields, over: Fields): Fields {
  const merged = Object.entries(over).map(([key, value]): [string, unknown] => {
    const under = at(base, key);
    return [key, isFields(under) && isFields(value) ? overlay(under, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}
