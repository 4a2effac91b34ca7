import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../support/scratch';
import { BIN } from './project';

/** Stands for a reader's `npm install`. package.test.ts installs the package for real. */
export function linkPackages(folder: string, ...names: string[]) {
  const modules = join(folder, 'node_modules');
  mkdirSync(join(modules, '.bin'), { recursive: true });
  symlinkSync(ROOT, join(modules, 'brownfield'));
  symlinkSync(BIN, join(modules, '.bin/brownfield'));
  for (const name of names) symlinkSync(join(ROOT, 'node_modules', name), join(modules, name));
}
