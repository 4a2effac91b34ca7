import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { connectOptions, type RunContext } from '../../apply/context';
import { mismatchOf } from '../../cluster/inventory/identity';
import { inspecting } from '../../cluster/snapshot/inspect';
import { DEFAULT_CONFIG } from '../../config/default-path';
import { isModule, openConfig } from '../../config/file';
import { configAbove, goToConfig } from '../../config/nearby';
import { readConfig } from '../../config/read';
import { importRelease } from '../../import/helm/import-release';
import type { ChartChoice } from '../../import/helm/release-files';
import { importNamespace } from '../../import/namespace/import-namespace';
import { findInstalled, type Installed } from '../../import/project/installed';
import { type FleetCluster, ImportProject, type ImportReport, requireAddonName } from '../../import/project/project';
import { at } from '../../kubernetes/objects/object';
import type { HelmRelease } from '../../model/snapshot';
import { readInstallation } from '../../render/observe/installation';
import { BrownfieldError } from '../../support/errors';
import { chooseDestination } from '../fleet';
import { newId, newPlatform } from '../new-platform';

export type Importable = { readonly release: HelmRelease } | { readonly namespace: string };

export interface ImportRequest extends ChartChoice {
  /** The config to add to, or to create. @default "brownfield.yaml" */
  readonly file?: string;
  /** The addon's. @default the release's or the namespace's */
  readonly name?: string;
  /** In a fleet: the cluster to read, and to add the entry to. */
  readonly only?: readonly string[];
}

/** What is installed, and how to bring each in. */
export async function listInstalled(request: ImportRequest, given: RunContext): Promise<Installed> {
  const { context } = await chooseCluster(request, given);
  return inspecting(connectOptions(context), findInstalled);
}

/** Adds a Helm release or a namespace to a config. It only reads the cluster. */
export async function importInto(what: Importable, request: ImportRequest, given: RunContext): Promise<ImportReport> {
  const { name, chart, plainHttp } = request;
  const { cluster, context } = await chooseCluster(request, given);
  const project = await openProject(request, context, cluster);
  const options = { ...connectOptions(context), name, chart, plainHttp };
  return 'release' in what
    ? importRelease(what.release, project, options)
    : importNamespace(what.namespace, project, options);
}

/** In a fleet, the entry that `--only` names, and the way to its cluster. */
async function chooseCluster(
  request: ImportRequest,
  context: RunContext,
): Promise<{ cluster?: FleetCluster; context: RunContext }> {
  const { file = DEFAULT_CONFIG, only } = request;
  const config = only !== undefined || (existsSync(file) && !isModule(file)) ? openConfig(file) : undefined;
  if (!config || (only === undefined && at(config.value, 'clusters') === undefined)) return { context };
  const { common, clusters: entries } = await readConfig(config);
  const clusters = entries.map(({ cluster, path, profiles }) => ({
    ...cluster,
    path,
    profiles,
  }));
  const chosen = chooseDestination(clusters, request, {}, context);
  const { name, id, inventoryNamespace } = common;
  const platform = { name, id, inventoryNamespace, fleetEntry: chosen.cluster.entry };
  await inspecting(chosen.context.connection, async (inspector) => {
    const { installation } = await readInstallation(platform, inspector, []);
    const mismatch = installation.inventory && mismatchOf(platform, installation.inventory);
    if (mismatch?.code === 'other-cluster') throw new BrownfieldError(mismatch.message, mismatch.remedy);
  });
  return { cluster: { ...chosen.cluster, name: chosen.cluster.entry?.name ?? '' }, context: chosen.context };
}

async function openProject(
  { file: chosen, name }: ImportRequest,
  context: RunContext,
  cluster?: FleetCluster,
): Promise<ImportProject> {
  const file = chosen ?? DEFAULT_CONFIG;
  if (existsSync(file) || isModule(file)) return new ImportProject(file, '', newId(), cluster);
  const above = chosen === undefined ? configAbove() : undefined;
  if (above !== undefined)
    throw new BrownfieldError(
      `There is no ${DEFAULT_CONFIG} here, but this folder is inside the project of ${above}. Nothing was written.`,
      `${goToConfig(above)}\nTo start a second project here, pass: -f ${DEFAULT_CONFIG}`,
    );
  if (name !== undefined) requireAddonName(name);
  // With no progress, since the import itself says which cluster it reads.
  const platform = await inspecting(context.connection, (inspector) => newPlatform(dirname(file), inspector));
  return new ImportProject(file, platform.name, platform.id);
}
