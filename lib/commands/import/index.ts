import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { connectOptions, type RunContext } from '../../apply/context';
import { inspecting } from '../../cluster/snapshot/inspect';
import { DEFAULT_CONFIG } from '../../config/default-path';
import { isModule } from '../../config/file';
import { configAbove, goToConfig } from '../../config/nearby';
import { importRelease } from '../../import/helm/import-release';
import type { ChartChoice } from '../../import/helm/release-files';
import { importNamespace } from '../../import/namespace/import-namespace';
import { findInstalled, type Installed } from '../../import/project/installed';
import { ImportProject, type ImportReport, requireAddonName } from '../../import/project/project';
import type { HelmRelease } from '../../model/snapshot';
import { BrownfieldError } from '../../support/errors';
import { newId, newPlatform } from '../new-platform';

export type Importable = { readonly release: HelmRelease } | { readonly namespace: string };

export interface ImportRequest extends ChartChoice {
  /** The config to add to, or to create. @default "brownfield.yaml" */
  readonly file?: string;
  /** The addon's. @default the release's or the namespace's */
  readonly name?: string;
}

/** What is installed, and how to bring each in. */
export function listInstalled(context: RunContext): Promise<Installed> {
  return inspecting(connectOptions(context), findInstalled);
}

/** Adds a Helm release or a namespace to a config. It only reads the cluster. */
export async function importInto(what: Importable, request: ImportRequest, context: RunContext): Promise<ImportReport> {
  const { name, chart, plainHttp } = request;
  const project = await openProject(request, context);
  const options = { ...connectOptions(context), name, chart, plainHttp };
  return 'release' in what
    ? importRelease(what.release, project, options)
    : importNamespace(what.namespace, project, options);
}

async function openProject({ file: chosen, name }: ImportRequest, context: RunContext): Promise<ImportProject> {
  const file = chosen ?? DEFAULT_CONFIG;
  if (existsSync(file) || isModule(file)) return new ImportProject(file, '', newId());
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
