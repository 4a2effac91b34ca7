import { dirname } from 'node:path';
import { BUILT_IN_NAMES } from '../addons/catalogue';
import { needInputsIn } from '../constructs/needed-inputs';
import {
  AddonPlatform,
  markAsMaybeCutOff,
  markAsOnlyBuiltIn,
  type PlatformProps,
  type PlatformRoot,
} from '../constructs/platform-root';
import { addSecretInputs } from '../constructs/platform-secrets';
import type { FleetEntry } from '../model/inventory';
import { SEE_THE_CODES, whyMisspelt } from '../model/warning-codes';
import { BrownfieldError, throwTogether } from '../support/errors';
import { DEFAULT_CONFIG } from './default-path';
import { addEntries } from './entries';
import { type ConfigFile, isModule, openConfig } from './file';
import { checkOverrides, type Layer, layerOf } from './layers';
import { importPlatform } from './modules';
import { type Config, type ConfiguredCluster, readConfig } from './read';

/** One cluster, with the platform that the config gives it. */
export interface Member<Root extends PlatformRoot = PlatformRoot> extends ConfiguredCluster {
  readonly platform: Root;
}

/** Loads a config or a module. Without `clusters`, it is a fleet of one. */
export async function loadFleet(path: string = DEFAULT_CONFIG): Promise<Member[]> {
  if (isModule(path)) return [{ labels: {}, platform: await importPlatform(path) }];
  return membersOf(await readConfig(openConfig(path)), (...given) => new AddonPlatform(...given));
}

/** Builds each cluster's platform from its layers, and reports the faults of all of them at once. */
export async function membersOf<Root extends PlatformRoot>(
  { file, common, clusters }: Config,
  createRoot: (name: string, props: PlatformProps, entry?: FleetEntry) => Root,
): Promise<Member<Root>[]> {
  const { name, id, onExisting, inventoryNamespace, quiet, history } = common;
  const shared = layerOf({ addons: common.addons }, file, []);
  const profiles = common.profiles.map((profile, index) => ({
    selector: Object.entries(profile.selector),
    layer: layerOf(profile, file, ['profiles', index]),
  }));

  const built: { member: Member<Root>; layers: Layer[]; addons: string[] }[] = [];
  const errors: unknown[] = [];
  for (const { cluster, own, path } of clusters) {
    const matching = profiles.filter(({ selector }) => selector.every(([key, value]) => cluster.labels[key] === value));
    const layers = [shared, ...matching.map(({ layer }) => layer), layerOf(own, file, path)];
    const objects = { ...common.objects, ...own.objects };
    const props = { id, onExisting, inventoryNamespace, quiet, history, objects, directory: dirname(file.path) };
    const platform = createRoot(name, props, cluster.entry);
    needInputsIn(platform, common.terraform, 'terraform');
    addSecretInputs(platform, file.inputsUnder(['terraform']));

    const lists = layers.flatMap((layer) => layer.lists);
    const hasOnlyEmptySharedList = lists.length === shared.lists.length && shared.entries.length === 0;
    if (lists.length === 0 || lists.includes(null)) markAsMaybeCutOff(platform);
    else if (hasOnlyEmptySharedList && cluster.entry && profiles.length > 0)
      markAsMaybeCutOff(platform, `the labels of ${cluster.entry.name} match no profile that lists addons`);

    await addEntries(
      platform,
      layers.flatMap(({ entries }) => entries),
      (addon) => layers.flatMap(({ overrides }) => overrides.get(addon) ?? []),
    ).catch((error: unknown) => errors.push(error));
    built.push({ member: { ...cluster, platform }, layers, addons: platform.node.children.map(({ node }) => node.id) });
  }
  throwTogether(errors);
  checkOverrides(built);
  if (built.every(({ layers }) => layers.every(hasOnlyBuiltIns))) {
    // A program may add addons of its own to a platform that it has loaded.
    const closed = built.map(({ member }) => member.platform).filter((platform) => platform instanceof AddonPlatform);
    if (closed.length > 0) refuseUnlisted(quiet, file);
    closed.forEach(markAsOnlyBuiltIn);
  }
  return built.map(({ member }) => member);
}

function hasOnlyBuiltIns({ entries }: Layer): boolean {
  return entries.every(({ value }) => BUILT_IN_NAMES.includes(value.use));
}

function refuseUnlisted(quiet: readonly string[] | undefined, file: ConfigFile): void {
  throwTogether(
    (quiet ?? []).flatMap((code, index) => {
      const fault = whyMisspelt(code, false);
      return fault === undefined ? [] : [file.placed(['quiet', index], new BrownfieldError(fault, SEE_THE_CODES))];
    }),
  );
}
