import { dirname } from 'node:path';
import { BUILT_IN_NAMES } from '../addons/catalogue';
import { needInputsIn } from '../constructs/needed-inputs';
import { parseOptions } from '../constructs/options';
import {
  AddonPlatform,
  markAsMaybeCutOff,
  markAsOnlyBuiltIn,
  type PlatformProps,
  platformProps,
  type PlatformRoot,
} from '../constructs/platform-root';
import { addSecretInputs } from '../constructs/platform-secrets';
import { at } from '../kubernetes/objects/object';
import type { FleetEntry } from '../model/inventory';
import { SEE_THE_CODES, whyMisspelt } from '../model/warning-codes';
import { isPerCluster } from '../support/cluster-path';
import { unique } from '../support/collections';
import { BrownfieldError, throwTogether } from '../support/errors';
import { DEFAULT_CONFIG } from './default-path';
import { addEntries } from './entries';
import { type ConfigFile, isModule, openConfig } from './file';
import { checkOverrides, checkVariables, type Layer, layerOf } from './layers';
import { importPlatform } from './modules';
import { type Config, type ConfiguredCluster, readConfig } from './read';
import type { Environment } from './variables';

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
  // A profile is read once, unless the file of its addons differs by cluster.
  const profiles = common.profiles.map((profile, index) => {
    const read = (cluster?: string): Layer => layerOf(profile, file, ['profiles', index], cluster);
    const layer = isPerCluster(profile.addonsFrom) ? undefined : read();
    return (cluster?: string): Layer => layer ?? read(cluster);
  });

  const built: { member: Member<Root>; layers: Layer[]; addons: string[] }[] = [];
  const errors: unknown[] = [];
  for (const { cluster, own, path, profiles: matching, environment, inputs } of clusters) {
    const ofProfiles = matching.flatMap((index) => profiles[index]?.(environment.cluster) ?? []);
    const layers = [shared, ...ofProfiles, layerOf(own, file, path, environment.cluster)];
    const objects = { ...common.objects, ...own.objects };
    const registry = registryIn(file, layers, environment);
    const props = { id, onExisting, inventoryNamespace, quiet, history, objects, registry };
    const platform = createRoot(name, { ...props, directory: dirname(file.path) }, cluster.entry);
    needInputsIn(platform, cluster.terraform, 'terraform');
    addSecretInputs(platform, [...file.inputsUnder(['terraform']), ...inputs]);

    const lists = layers.flatMap((layer) => layer.lists);
    const hasOnlyEmptySharedList = lists.length === shared.lists.length && shared.entries.length === 0;
    if (lists.length === 0 || lists.includes(null)) markAsMaybeCutOff(platform);
    else if (hasOnlyEmptySharedList && cluster.entry && profiles.length > 0)
      markAsMaybeCutOff(platform, `the labels of ${cluster.entry.name} match no profile that lists addons`);

    await addEntries(
      platform,
      layers.flatMap(({ entries }) => entries),
      (addon) => layers.flatMap(({ overrides }) => overrides.get(addon) ?? []),
      environment,
    ).catch((error: unknown) => errors.push(error));
    built.push({ member: { ...cluster, platform }, layers, addons: platform.node.children.map(({ node }) => node.id) });
  }
  checkVariables(file, unique(built.flatMap(({ layers }) => layers)));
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

/** That of the strongest layer that names one. */
function registryIn(file: ConfigFile, layers: readonly Layer[], environment: Environment): string | undefined {
  const paths = layers.map(({ path }) => [...path, 'registry']);
  const path = paths.findLast((one) => at(file.value, ...one) !== undefined);
  if (!path) return undefined;
  const { value, unknownVariables } = file.filledFor(path, environment);
  throwTogether(unknownVariables);
  try {
    return parseOptions(platformProps.shape.registry, value, file.path, "Correct the variable's value.");
  } catch (error) {
    throw file.placed(path, error);
  }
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
