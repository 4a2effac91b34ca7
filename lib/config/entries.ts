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
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  filterEntries,
  isFields,
  omit,
  pick,
  textAt,
} from '../kubernetes/objects/object';
import { missingInputsIn, refuseMissingInputs } from '../secrets/inputs/stand-ins';
import { BrownfieldError, throwTogether } from '../support/errors';
import { findAddon } from './addons';
import type { ConfigFile } from './file';
import type { AddonEntry, Override } from './schema';
import type { Environment } from './variables';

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
  environment: Environment,
): Promise<void> {
  const errors: unknown[] = [];
  for (const entry of entries)
    errors.push(...(await addEntry(platform, entry, overridesOf, environment).catch((error: unknown) => [error])));
  throwTogether(errors);
}

/** @returns The variables that it needs, and that are not set. */
async function addEntry(
  platform: PlatformRoot,
  entry: Placed<AddonEntry>,
  overridesOf: OverridesOf,
  environment: Environment,
): Promise<BrownfieldError[]> {
  const directory = dirname(entry.file.path);
  let layers: readonly Placed<Override>[] = [entry];
  let isChart: boolean;
  try {
    const definition = await findAddon(entry.value.use, directory);
    isChart = standsForRelease(definition);
    const id = entry.value.name ?? definition.name;
    if (platform.node.tryFindChild(id))
      throw new BrownfieldError(`there is already an addon named ${id}.`, 'Give this one a "name" of its own.');

    const filled = [entry, ...overridesOf(id)].map((layer) => ({
      ...layer,
      ...layer.file.filledFor(layer.path, environment),
    }));
    layers = filled.map((layer) => ({ ...layer, value: layer.value as Override }));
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
    const isEnabled = common.enabled !== false;
    const missing = missingInputsIn([options, common]);
    const unknown = filled.flatMap((one) => one.unknownVariables.filter((error) => missing.includes(error)));
    if (isEnabled && unknown.length > 0) return unknown;
    if (isEnabled) {
      const values = layers.map(({ value }) => value);
      for (const [index, { file, path, inputs }] of filled.entries())
        addSecretInputs(platform, [...file.inputsUnder(path, values.slice(index + 1)), ...inputs]);
    }
    const addon = addonOf(platform, id, definition, props, directory);
    if (isEnabled) needInputsIn(addon, props);
    origins.set(addon, { layers, environment });
    setPlaceOfAddon(addon, entry.file.placeOfItem(entry.path));
    if (!entry.file.allowsSecretInputs) withholdSopsKeys(addon, entry.file.path);
  } catch (cause) {
    if (!OptionsError.isOptionsError(cause)) throw entry.file.placed(entry.path, cause);
    const faulty = cause.faults[0]?.path ?? [];
    const isOption = layers.some(({ value }) => at(value.with, ...faulty.slice(0, 1)) !== undefined);
    const parent = isOption || !(String(faulty[0]) in commonProps.shape) ? ['with'] : [];
    const culprit = layers.findLast(({ value }) => at(value, ...parent, ...faulty) !== undefined) ?? entry;
    throw culprit.file.placed([...culprit.path, ...parent], cause);
  }
  if (isChart) for (const { file, path } of layers) file.refuseAmbiguous([...path, 'with', 'values']);
  return [];
}

/** A stand-in for a missing input may not fit its option. That is no fault of the entry. */
function addonOf(
  platform: PlatformRoot,
  id: string,
  definition: AddonDefinition,
  props: Fields,
  directory: string,
): Addon {
  try {
    return new Addon(platform, id, definition, props, directory);
  } catch (cause) {
    if (missingInputsIn(props).length === 0) throw cause;
    platform.node.tryRemoveChild(id);
    const known = filterEntries(
      pick(props, ['enabled', 'provides', 'requires']),
      (_, value) => missingInputsIn(value).length === 0,
    );
    return new Addon(platform, id, inNameOnly(definition, props), known);
  }
}

const origins = new WeakMap<Addon, { layers: readonly Placed<Override>[]; environment: Environment }>();

/**
 * Where a config sets one of an addon's options: in its entry, in an override, or in a variable of `config`. For an
 * option that is left out, where it would be in the entry. Undefined for an addon that a program declares.
 */
export function originOfOption(
  addon: Addon,
  option: string,
  config: ConfigFile,
): Omit<Placed<unknown>, 'value'> | undefined {
  const { layers = [], environment } = origins.get(addon) ?? {};
  const layer = layers.findLast(({ value }) => at(value.with, option) !== undefined) ?? layers[0];
  if (!layer) return undefined;
  const { file, path } = layer;
  const variableAt = (...below: string[]): FieldPath | undefined =>
    environment?.variables.get(textAt(file.value, ...path, ...below, '$var') ?? '')?.path;
  const [ofAll, own] = [variableAt('with'), variableAt('with', option)];
  if (own) return { file: config, path: own };
  return ofAll ? { file: config, path: [...ofAll, option] } : { file, path: [...path, 'with', option] };
}

/** For an entry whose options cannot be checked. It can be disabled or left out of a plan, but not rendered. */
function inNameOnly({ contract, name, description, provides }: AddonDefinition, props: Fields): AddonDefinition {
  const render = (): void => refuseMissingInputs(props);
  return { contract, name, description, options: z.unknown(), render, provides: provides && (() => []) };
}

/** Maps merge, and anything else replaces. */
function overlay(base: Fields, over: Fields): Fields {
  const merged = Object.entries(over).map(([key, value]): [string, unknown] => {
    const under = at(base, key);
    return [key, isFields(under) && isFields(value) ? overlay(under, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}
