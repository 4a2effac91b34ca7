import { readFileSync } from 'node:fs';

interface PackageJson {
  readonly version: string;
  readonly dependencies: Readonly<Record<string, string>>;
  readonly devDependencies: Readonly<Record<string, string>>;
}

export function ownPackage(): PackageJson {
  return JSON.parse(readFileSync(require.resolve('brownfield/package.json'), 'utf8')) as PackageJson;
}
