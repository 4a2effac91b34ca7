import { Platform } from '../outputs/cdk8s/platform';
import { DEFAULT_CONFIG } from './default-path';
import { ConfigFile } from './file';
import { type Member, membersOf } from './load';
import { readSingleConfig } from './read';

/** Builds the platform that a brownfield.yaml describes. More constructs can then be placed under it. */
export async function loadConfig(path: string = DEFAULT_CONFIG): Promise<{ readonly platform: Platform }> {
  const members = await membersOf(readSingleConfig(new ConfigFile(path)), (name, props) => new Platform(name, props));
  const [{ platform }] = members as [Member<Platform>];
  return { platform };
}
