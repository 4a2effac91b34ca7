import { dirname, posix } from 'node:path';
import { needInputsIn } from '../constructs/needed-inputs';
import { AddonPlatform, markAsMaybeCutOff } from '../constructs/platform-root';
import { addSecretInputs } from '../constructs/platform-secrets';
import { type FieldPath, mapStrings } from '../kubernetes/objects/object';
import type { ArgoCdSettings } from '../outputs/gitops/delivery';
import { BrownfieldError, throwTogether } from '../support/errors';
import { suggest } from '../support/text';
import type { TerraformSettings } from '../terraform/emit/settings';
import { addEntries, type Placed, placedEntries } from './entries';
import { beside, ConfigFile } from './file';
import { addonList, type Contribution, fleet, type FleetConfig } from './fleet-schema';
import { type FleetCluster, fleetClusterOf } from './inventory-locations';
import type { Project } from './load';
import { type AddonEntry, type Override, SEE_THE_MANUAL } from './schema';

/** One cluster of a fleet, with the platform that its labels and overrides give it. */
export interface Member extends Project, FleetCluster {}

export interface Fleet {
  readonly name: string;
  readonly members: readonly Member[];
  readonly argocd?: ArgoCdSettings;
}

/** A profile's or a cluster's own part. */
interface Layer {
  /** Its lists of addons as they were written. One that is left blank is null. */
  readonly lists: readonly (readonly AddonEntry[] | null)[];
  readonly entries: readonly Placed<AddonEntry>[];
  readonly overrides: ReadonlyMap<string, Placed<Override>>;
}

export async function loadFleet(file: ConfigFile): Promise<Fleet> {
  const config = file.parse(fleet, SEE_THE_MANUAL);
  const { name, id, onExisting, inventoryNamespace, delivery } = config;
  const common = layerOf({ addons: config.addons }, file, []);
  const profiles = config.profiles.map((profile, index) => ({
    selector: profile.selector,
    ...layerOf(profile, file, ['profiles', index]),
  }));

  const members: Member[] = [];
  const errors: unknown[] = [];
  const unused = new Map<Placed<Override>, string[]>();
  const used = new Set<Placed<Override>>();
  for (const [index, cluster] of config.clusters.entries()) {
    const chosen = profiles.filter(({ selector }) =>
      Object.entries(selector).every(([key, value]) => cluster.labels[key] === value),
    );
    const layers = [common, ...chosen, layerOf(cluster, file, ['clusters', index])];
    const member = fleetClusterOf(cluster, config, file);
    const platform = new AddonPlatform(
      name,
      {
        id,
        onExisting,
        inventoryNamespace,
        objects: { ...config.objects, ...cluster.objects },
        directory: dirname(file.path),
      },
      member.entry,
    );
    needInputsIn(platform, config.terraform, 'terraform');
    addSecretInputs(platform, file.inputsUnder(['terraform']));
    const lists = layers.flatMap((layer) => layer.lists);
    if (lists.length === 0 || lists.includes(null)) markAsMaybeCutOff(platform);
    else if (hasOnlyCommonList(layers) && common.entries.length === 0 && profiles.length > 0)
      markAsMaybeCutOff(platform, `the labels of ${cluster.name} match no profile that lists addons`);
    const overridesOf = (addon: string): Placed<Override>[] =>
      layers.flatMap(({ overrides }) => overrides.get(addon) ?? []);
    await addEntries(
      platform,
      layers.flatMap(({ entries }) => entries),
      overridesOf,
    ).catch((error: unknown) => errors.push(error));

    const names = platform.node.children.map(({ node }) => node.id);
    for (const [addon, override] of layers.flatMap(({ overrides }) => [...overrides])) {
      if (names.includes(addon)) used.add(override);
      else unused.set(override, names);
    }
    members.push({
      ...member,
      platform,
      terraform: terraformFor(cluster, config),
      delivery: delivery && {
        ...delivery,
        flux: delivery.flux && { ...delivery.flux, path: posix.join(delivery.flux.path, cluster.name) },
      },
    });
  }
  throwTogether(errors);
  // A profile's override need only fit one of its clusters.
  const mistyped = [...unused].filter(([override]) => !used.has(override));
  throwTogether(
    mistyped.map(([{ path }, names]) =>
      file.placed(
        path,
        new BrownfieldError(`no addon has this name. ${suggest(String(path.at(-1)), names)}`, SEE_THE_MANUAL),
      ),
    ),
  );
  return { name, members, argocd: delivery?.argocd };
}

function hasOnlyCommonList([, ...others]: readonly Layer[]): boolean {
  return others.every(({ lists }) => lists.length === 0);
}

function layerOf(
  {
    addons,
    addonsFrom,
    allowSecretInputs = false,
    catalogue,
    overrides = {},
  }: Omit<Contribution, 'addons'> & { addons?: AddonEntry[] | null },
  file: ConfigFile,
  path: FieldPath,
): Layer {
  const listFile = addonsFrom === undefined ? undefined : new ConfigFile(beside(file, addonsFrom), allowSecretInputs);
  const listed = listFile?.parse(addonList, SEE_THE_MANUAL).addons;
  const entries = [...placedEntries(addons, file, path), ...(listFile ? placedEntries(listed, listFile, []) : [])];
  // Checked before any module is loaded, since loading one runs it.
  const refused = entries.filter(({ value }) => catalogue && !catalogue.includes(value.use));
  const remedy = `Choose from: ${catalogue?.join(', ') ?? ''}.`;
  throwTogether(
    refused.map((entry) =>
      entry.file.placed(
        [...entry.path, 'use'],
        new BrownfieldError(`${entry.value.use} is not in the catalogue.`, remedy),
      ),
    ),
  );
  return {
    lists: [addons, listed].filter((list) => list !== undefined),
    entries,
    overrides: new Map(
      Object.entries(overrides).map(([addon, value]) => [addon, { value, file, path: [...path, 'overrides', addon] }]),
    ),
  };
}

function terraformFor(
  { name, context }: FleetConfig['clusters'][number],
  { terraform = {} }: FleetConfig,
): TerraformSettings {
  const { providers, backend } = mapStrings(terraform, (text) =>
    text.replaceAll('{cluster}', name),
  ) as TerraformSettings;
  return { backend, providers: { ...providers, kubernetes: { config_context: context, ...providers?.kubernetes } } };
}
