import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { at } from '../../kubernetes/objects/object';
import { parseYaml } from '../../kubernetes/yaml/read';
import { readTextFile } from '../../support/text-file';

const LARGEST_PACKAGE_FILE = 1024 * 1024;

/** What a folder has already, that the files of a template must fit. */
export interface NodeProject {
  /** Its package.json has `"type": "module"`. */
  readonly isModule: boolean;
  /** Jest refuses to run with two. */
  readonly hasJestConfig: boolean;
}

export function nodeProjectIn(folder: string): NodeProject {
  const file = join(folder, 'package.json');
  const manifest = existsSync(file) ? parseYaml(readTextFile(file, LARGEST_PACKAGE_FILE), file)[0]?.value : undefined;
  const configs = ['js', 'cjs', 'mjs', 'ts', 'cts', 'mts', 'json'].map((end) => join(folder, `jest.config.${end}`));
  return {
    isModule: at(manifest, 'type') === 'module',
    hasJestConfig: at(manifest, 'jest') !== undefined || configs.some((config) => existsSync(config)),
  };
}
