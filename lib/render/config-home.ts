import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { digestOf } from '../kubernetes/objects/digest';

/** A digest of where a config lives. It is the same in each clone of a repository. */
export function homeOf(directory: string): string {
  const git = (...args: string[]): string | undefined => {
    const { status, stdout } = spawnSync('git', args, { cwd: directory, encoding: 'utf8' });
    return status === 0 ? stdout.trim() : undefined;
  };
  // This reads the repository's config, and asks no server.
  const remote = git('ls-remote', '--get-url');
  const place = remote ? posix.join(repositoryAt(remote), git('rev-parse', '--show-prefix') ?? '', '.') : directory;
  return digestOf(remote ? place : realPath(place), 10);
}

/** Without what differs between two ways to reach it: protocol, credentials, port, letter case and ".git". */
function repositoryAt(remote: string): string {
  const address = remote.replace(/^file:\/\//, '').replace(/\/?(\.git)?\/?$/, '');
  if (address.startsWith('/')) return realPath(address);
  return address
    .replace(/^[\w+]+:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?/, '$1')
    .replace(/^(?:[^/]*@)?([^/:]*):/, '$1/')
    .toLowerCase();
}

function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}
