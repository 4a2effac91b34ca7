import { Platform } from '../constructs/platform';
import { BrownfieldError } from '../errors';
import { DEFAULT_CONFIG, loadProjectOrFleet } from './load';

/** Builds the platform that a brownfield.yaml describes. More constructs can then be placed under it. */
export async function loadConfig(path: string = DEFAULT_CONFIG): Promise<{ readonly platform: Platform }> {
  const loaded = await loadProjectOrFleet(path, Platform);
  if ('members' in loaded)
    throw new BrownfieldError(`${path} describes a fleet, not one platform.`, 'Use it with the command line.');
  return { platform: loaded.platform as Platform };
}
