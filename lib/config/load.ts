import { dirname, resolve } from 'node:path';
import { needInputsIn } from '../constructs/needed-inputs';
import {
  AddonPlatform,
  isPlatform,
  markAsMaybeCutOff,
  type PlatformProps,
  type PlatformRoot,
} from '../constructs/platform-root';
import { addSecretInputs } from '../constructs/platform-secrets';
import { at } from '../kubernetes/objects/object';
import type { Delivery } from '../outputs/gitops/delivery';
import { BrownfieldError } from '../support/errors';
import type { TerraformSettings } from '../terraform/emit/settings';
import { DEFAULT_CONFIG } from './default-path';
import { addEntries, placedEntries } from './entries';
import { type ConfigFile, isModule, openConfig } from './file';
import type { Fleet } from './fleet';
import { importModule } from './modules';
import { config, SEE_THE_MANUAL } from './schema';

export interface Project {
  readonly platform: PlatformRoot;
  readonly terraform?: TerraformSettings;
  readonly delivery?: Delivery;
}

export async function loadProjectOrFleet(path: string = DEFAULT_CONFIG): Promise<Project | Fleet> {
  if (isModule(path)) return { platform: await importPlatform(path) };
  const file = openConfig(path);
  if (at(file.value, 'clusters') !== undefined) return (await import('./fleet.js')).loadFleet(file);
  return loadProject(file, AddonPlatform);
}

export async function loadProject<Root extends PlatformRoot>(
  file: ConfigFile,
  RootClass: new (name: string, props: PlatformProps) => Root,
): Promise<Project & { readonly platform: Root }> {
  const { name, addons, terraform, delivery, ...props } = file.parse(config, SEE_THE_MANUAL);
  const platform = new RootClass(name, { ...props, directory: dirname(file.path) });
  if (!addons) markAsMaybeCutOff(platform);
  needInputsIn(platform, terraform, 'terraform');
  addSecretInputs(platform, file.inputsUnder(['terraform']));
  await addEntries(platform, placedEntries(addons, file, []));
  return { platform, terraform, delivery };
}

/** So that a platform made of constructs can be planned, applied and destroyed from the command line too. */
export async function importPlatform(path: string): Promise<PlatformRoot> {
  const exports = await importModule(resolve(path), dirname(path));
  if (!exports) throw new BrownfieldError(`${path} does not exist.`, 'Check the path.');
  const platform = [exports, ...Object.values(exports)].find((value) => isPlatform(value));
  if (!platform) throw new BrownfieldError(`${path} exports no Platform.`, 'Add: export default platform');
  return platform;
}
