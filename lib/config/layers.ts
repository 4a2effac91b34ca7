import { dirname, isAbsolute, relative, resolve } from 'node:path';
import { asLocalSpecifier } from '../constructs/addon-source';
import { at, type FieldPath, fieldsAt } from '../kubernetes/objects/object';
import { BrownfieldError, throwTogether } from '../support/errors';
import { closestTo, suggest } from '../support/text';
import { type Placed, placedEntries } from './entries';
import { beside, ConfigFile } from './file';
import type { Contribution } from './fleet-schema';
import { refuseMistypedValues } from './mistyped';
import { isLocalModule } from './modules';
import { type AddonEntry, addonList, type Override, SEE_THE_MANUAL } from './schema';

/** What one part of a config gives a cluster: its common list, a profile, or the cluster's own entry. */
export interface Layer {
  /** Where it is in the config. */
  readonly path: FieldPath;
  /** Its lists of addons as they were written. One that is left blank is null. */
  readonly lists: readonly (readonly AddonEntry[] | null)[];
  readonly entries: readonly Placed<AddonEntry>[];
  readonly overrides: ReadonlyMap<string, Placed<Override>>;
}

export function layerOf(
  {
    addons,
    addonsFrom,
    allowSecretInputs = false,
    catalogue,
    overrides = {},
  }: Omit<Contribution, 'addons'> & { addons?: AddonEntry[] | null },
  file: ConfigFile,
  path: FieldPath,
  cluster?: string,
): Layer {
  const listFile =
    addonsFrom === undefined ? undefined : new ConfigFile(beside(file, addonsFrom, cluster), allowSecretInputs);
  const listed = listFile?.parse(addonList, SEE_THE_MANUAL).addons;
  const entries = [...placedEntries(addons, file, path), ...(listFile ? placedEntries(listed, listFile, []) : [])];
  // Checked before any module is loaded, since loading one runs it.
  const allowed = catalogue?.map((use) => moduleNamed(use, file));
  const refused = entries.filter((entry) => allowed?.includes(moduleNamed(entry.value.use, entry.file)) === false);
  const remedyIn = ({ path: listing }: ConfigFile): string => {
    const fromThere = (use: string): string =>
      isAbsolute(use) ? asLocalSpecifier(relative(dirname(listing), use)) : use;
    return `Choose from: ${allowed?.map(fromThere).join(', ') ?? ''}.`;
  };
  throwTogether(
    refused.map((entry) =>
      entry.file.placed(
        [...entry.path, 'use'],
        new BrownfieldError(`${entry.value.use} is not in the catalogue.`, remedyIn(entry.file)),
      ),
    ),
  );
  return {
    path,
    lists: [addons, listed].filter((list) => list !== undefined),
    entries,
    overrides: new Map(
      Object.entries(overrides).map(([addon, value]) => [addon, { value, file, path: [...path, 'overrides', addon] }]),
    ),
  };
}

/** A path means one file, from whichever folder it is written. */
function moduleNamed(use: string, file: ConfigFile): string {
  return isLocalModule(use) ? resolve(dirname(file.path), use) : use;
}

/** Refuses overrides that name no addon. A profile's need only fit one of its clusters. */
export function checkOverrides(
  clusters: readonly { readonly layers: readonly Layer[]; readonly addons: readonly string[] }[],
): void {
  const unused = new Map<Placed<Override>, readonly string[]>();
  const used = new Set<Placed<Override>>();
  for (const { layers, addons } of clusters) {
    for (const [addon, override] of layers.flatMap(({ overrides }) => [...overrides])) {
      if (addons.includes(addon)) used.add(override);
      else unused.set(override, addons);
    }
  }
  const mistyped = [...unused].filter(([override]) => !used.has(override));
  throwTogether(
    mistyped.map(([{ file, path }, addons]) =>
      file.placed(
        path,
        new BrownfieldError(`no addon has this name. ${suggest(String(path.at(-1)), addons)}`, SEE_THE_MANUAL),
      ),
    ),
  );
}

/** A slip in a cluster's variable would leave it with the value that is meant for the others. */
export function checkVariables(file: ConfigFile, layers: readonly Layer[]): void {
  const files = [file, ...layers.flatMap(({ entries }) => entries.map((entry) => entry.file))];
  const used = [...new Set([...new Set(files)].flatMap(({ usedVariables }) => [...usedVariables]))];
  const slips = layers.flatMap(({ path }) => {
    if (at(file.value, ...path, 'vars') === undefined) return [];
    file.refuseAmbiguous([...path, 'vars']);
    refuseMistypedValues(file, [...path, 'vars']);
    const names = Object.keys(fieldsAt(file.value, ...path, 'vars'));
    // Where a name is set nowhere, the slip is in its use.
    const unset = used.filter(
      (name) => !names.includes(name) && layers.some((one) => at(file.value, ...one.path, 'vars', name) !== undefined),
    );
    return names.flatMap((name) => {
      const isSlip = path.length > 0 && !used.includes(name) && closestTo(name, unset) !== undefined;
      const fault = new BrownfieldError(`nothing uses this variable. ${suggest(name, unset)}`, 'Correct or remove it.');
      return isSlip ? [file.placed([...path, 'vars', name], fault)] : [];
    });
  });
  throwTogether(slips);
}
