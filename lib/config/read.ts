import { posix } from 'node:path';
import type { z } from 'zod';
import { identityOf } from '../constructs/platform-root';
import { at, type FieldPath, mapStrings, type StringMap } from '../kubernetes/objects/object';
import type { FleetEntry, PlatformIdentity } from '../model/inventory';
import type { TerraformSettings } from '../model/terraform-settings';
import type { Delivery } from '../outputs/gitops/delivery';
import { throwTogether } from '../support/errors';
import { DEFAULT_CONFIG } from './default-path';
import { beside, type ConfigFile, isModule, openConfig } from './file';
import type { Contribution, FleetConfig } from './fleet-schema';
import { refuseMistypedLabels } from './mistyped';
import { importPlatform } from './modules';
import { config, SEE_THE_MANUAL } from './schema';
import { type Environment, variablesOf } from './variables';

/** One of the clusters that a config is for, and how it is reached. */
export interface ConfiguredCluster {
  /** A config without `clusters` is a fleet of one, which has no entry: whoever runs it says which cluster it is. */
  readonly entry?: FleetEntry;
  readonly labels: StringMap;
  readonly context?: string;
  readonly kubeconfig?: string;
  readonly snapshot?: string;
  readonly terraform?: TerraformSettings;
  readonly delivery?: Delivery;
}

/** A config file that fits its schema. None of its addons is loaded yet. */
export interface Config {
  readonly file: ConfigFile;
  /** What its clusters have in common. */
  readonly common: Omit<FleetConfig, 'clusters'>;
  readonly clusters: readonly {
    readonly cluster: ConfiguredCluster;
    /** What it adds, and where that is written. */
    readonly own: Contribution & Partial<Pick<z.output<typeof config>, 'objects'>>;
    readonly path: FieldPath;
    /** The indexes of the profiles that match it. */
    readonly profiles: readonly number[];
    readonly environment: Environment;
    /** The values of the secret inputs under `terraform` that only it has. */
    readonly inputs: readonly string[];
  }[];
}

export async function readConfig(file: ConfigFile): Promise<Config> {
  if (at(file.value, 'clusters') === undefined) return readSingleConfig(file);
  // Its schemas take time to build, and most configs do not need them.
  const { fleet } = await import('./fleet-schema.js');
  const parsed = file.parse(fleet, SEE_THE_MANUAL);
  refuseMistypedLabels(
    file,
    parsed.clusters,
    parsed.profiles.map(({ selector }) => selector),
  );
  const clusters = parsed.clusters.map((own, index) => {
    const path = ['clusters', index];
    const profiles = parsed.profiles.flatMap(({ selector }, position) =>
      Object.entries(selector).every(([key, value]) => own.labels[key] === value) ? position : [],
    );
    const variables = variablesOf([
      { vars: parsed.vars, path: [] },
      ...profiles.map((position) => ({ vars: parsed.profiles[position]?.vars, path: ['profiles', position] })),
      { vars: own.vars, path },
    ]);
    const environment = { cluster: own.name, variables };
    const { terraform, inputs } = terraformFor(file, environment);
    return { cluster: fleetCluster(own, { ...parsed, terraform }, file), own, path, profiles, environment, inputs };
  });
  return { file, common: parsed, clusters };
}

/** Refuses the keys of a fleet. */
export function readSingleConfig(file: ConfigFile): Config {
  const parsed = file.parse(config, SEE_THE_MANUAL);
  const environment = { variables: variablesOf([{ vars: parsed.vars, path: [] }]) };
  const { terraform, inputs } = terraformFor(file, environment);
  const cluster = { labels: {}, terraform, delivery: parsed.delivery };
  const clusters = [{ cluster, own: {}, path: [], profiles: [], environment, inputs }];
  return { file, common: { ...parsed, profiles: [] }, clusters };
}

function terraformFor(
  file: ConfigFile,
  environment: Environment,
): { terraform: FleetConfig['terraform']; inputs: readonly string[] } {
  const { value, inputs, unknownVariables } = file.filledFor(['terraform'], environment);
  throwTogether(unknownVariables);
  return { terraform: value as FleetConfig['terraform'], inputs };
}

/** Where a platform's inventories are. It loads no addon, so it needs none of their packages or files. A module is run. */
export async function readClusters(
  path: string = DEFAULT_CONFIG,
): Promise<{ platform: PlatformIdentity & { readonly keep?: number }; clusters: readonly ConfiguredCluster[] }> {
  if (isModule(path)) {
    const root = await importPlatform(path);
    return { platform: { ...identityOf(root), keep: root.settings.history?.keep }, clusters: [{ labels: {} }] };
  }
  const { common, clusters } = await readConfig(openConfig(path));
  const { name, id, inventoryNamespace, history } = common;
  const platform = { name, id, inventoryNamespace, keep: history?.keep };
  return { platform, clusters: clusters.map(({ cluster }) => cluster) };
}

function fleetCluster(
  own: FleetConfig['clusters'][number],
  { clusters, terraform = {}, delivery }: FleetConfig,
  file: ConfigFile,
): ConfiguredCluster {
  const { name, renamedFrom, labels, context, kubeconfig, snapshot } = own;
  const twins = clusters.filter(
    (other) => other !== own && snapshot === undefined && other.context === context && other.kubeconfig === kubeconfig,
  );
  const { providers, backend } = mapStrings(terraform, (text) =>
    text.replaceAll('{cluster}', name),
  ) as TerraformSettings;
  return {
    entry: { name, renamedFrom, twins: twins.map((twin) => twin.name) },
    labels,
    context,
    kubeconfig: kubeconfig && beside(file, kubeconfig, name),
    snapshot: snapshot && beside(file, snapshot, name),
    terraform: {
      backend,
      providers: { ...providers, kubernetes: { config_context: context, ...providers?.kubernetes } },
    },
    delivery: delivery && {
      ...delivery,
      flux: delivery.flux && { ...delivery.flux, path: posix.join(delivery.flux.path, name) },
    },
  };
}
