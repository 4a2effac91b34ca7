import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { shellWord } from '../support/shell';
import { DEFAULT_CONFIG } from './default-path';

/** What `init` calls the platform of an app. */
const PLATFORM_MODULE = 'platform.ts';

/** The nearest brownfield.yaml in a parent folder, within the same Git repository. */
export function configAbove(): string | undefined {
  let nearest: string | undefined;
  for (let folder = resolve(); !existsSync(join(folder, '.git'));) {
    if (folder === dirname(folder)) return undefined;
    folder = dirname(folder);
    if (existsSync(join(folder, DEFAULT_CONFIG))) nearest ??= relative('.', join(folder, DEFAULT_CONFIG));
  }
  return nearest;
}

/** It does not suggest -f, because the output and Terraform's state are looked for in the current folder. */
export function goToConfig(path: string): string {
  return `To use ${path}, run the command in its folder: cd ${shellWord(dirname(path))}`;
}

/** For a folder without a brownfield.yaml: how to use the config that was probably meant. */
export function adviceOnNearbyConfig(): string | undefined {
  if (existsSync(PLATFORM_MODULE)) return `To use ${PLATFORM_MODULE}, pass: -f ${PLATFORM_MODULE}`;
  const above = configAbove();
  return above === undefined ? undefined : goToConfig(above);
}

/** For a command that also works without a config. */
export function warnOfNearbyConfig(progress: (message: string) => void): void {
  const advice = adviceOnNearbyConfig();
  if (advice !== undefined) progress(`warning: There is no ${DEFAULT_CONFIG} here, so no config is used. ${advice}`);
}
