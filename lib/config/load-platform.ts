import { Platform } from '../outputs/cdk8s/platform';
import { DEFAULT_CONFIG } from './default-path';
import { ConfigFile } from './file';
import { loadProject } from './load';

/** Builds the platform that a brownfield.yaml describes. More constructs can then be placed under it. */
export async function loadConfig(path: string = DEFAULT_CONFIG): Promise<{ readonly platform: Platform }> {
  const { platform } = await loadProject(new ConfigFile(path), Platform);
  return { platform };
}
