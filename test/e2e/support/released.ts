import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, scratch } from '../../support/scratch';
import { exec, succeed } from './exec';
import type { Project } from './project';

/** Runs a command of an earlier release in a project's folder. */
export type Released = (project: Project, ...args: string[]) => Promise<string>;

async function build(commit: string) {
  const folder = scratch();
  const archive = join(folder, 'source.tar');
  await succeed(exec('git', ['archive', '-o', archive, commit], { cwd: ROOT }));
  await succeed(exec('tar', ['-xf', archive], { cwd: folder }));
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const tsc = ['node_modules/typescript/bin/tsc', '--noCheck', '--declaration', 'false'];
  await succeed(exec('node', tsc, { cwd: folder }));
  return join(folder, 'build/lib/cli/bin.js');
}

/** For tests of what a released commit made. In a shallow clone, the runner announces that they are skipped. */
export function describeReleased(commit: string, declareTests: (released: Released) => void) {
  const isInClone = process.env.BROWNFIELD_RELEASED?.split(',').includes(commit);
  (isInClone ? describe : describe.skip)(`what ${commit} made`, () => {
    let bin: string;
    beforeAll(async () => void (bin = await build(commit)));
    declareTests((project, ...args) => succeed(project.exec('node', [bin, ...args])));
  });
}
