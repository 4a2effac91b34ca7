import { symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { scratch } from '../../support/scratch';
import type { ControlPlane } from './control-plane';
import { succeed } from './exec';
import { Project } from './project';

/** A project that has this major version of Helm on its PATH, and none of the user's Helm settings. */
export async function helmProject(
  cluster: ControlPlane,
  major: number,
  config: object,
  files: Record<string, unknown>,
) {
  const project = new Project(cluster, config, files);
  const home = scratch();
  if (major === 4) symlinkSync(join(process.env.BROWNFIELD_OLDEST_BIN ?? '', 'helm'), join(home, 'helm'));
  project.env = { PATH: home + delimiter + process.env.PATH, HELM_CONFIG_HOME: home, HELM_CACHE_HOME: home };
  expect(await succeed(project.exec('helm', ['version', '--short']))).toMatch(new RegExp(`^v${major}\\.`));
  return project;
}

export function helm(project: Project, ...args: string[]) {
  const waits = ['install', 'upgrade', 'rollback', 'uninstall'].includes(args[0]);
  return succeed(project.exec('helm', [...args, ...(waits ? ['--timeout=45s'] : [])]));
}
