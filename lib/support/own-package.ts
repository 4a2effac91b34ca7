import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

type Ranges = Readonly<Record<string, string>>;

interface PackageJson {
  readonly version: string;
  readonly dependencies?: Ranges;
  readonly devDependencies?: Ranges;
}

function packageIn(folder: string): PackageJson {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as PackageJson;
}

export function ownFolder(): string {
  return dirname(require.resolve('brownfield/package.json'));
}

export function ownPackage(): PackageJson {
  return packageIn(ownFolder());
}

/** What a new project should depend on, to get brownfield from where this copy came: a tarball, a git URL or a range. */
export function ownOrigin(): string {
  if (existsSync(join(ownFolder(), '.git'))) return `git+${pathToFileURL(ownFolder()).href}`;
  const installer = resolve(ownFolder(), '../..');
  const { dependencies, devDependencies }: Partial<PackageJson> = existsSync(join(installer, 'package.json'))
    ? packageIn(installer)
    : {};
  const origin = dependencies?.brownfield ?? devDependencies?.brownfield ?? `^${ownPackage().version}`;
  return origin.replace(/^file:(.*)/, (_, path: string) => `file:${resolve(installer, path)}`);
}
