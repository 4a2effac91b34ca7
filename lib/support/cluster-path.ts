import { isAbsolute, join } from 'node:path';
import { BrownfieldError } from './errors';

const CLUSTER = '{cluster}';

export function isPerCluster(path: unknown): boolean {
  return typeof path === 'string' && path.includes(CLUSTER);
}

/** A user's path, with the name of the fleet's cluster in the place of `{cluster}`. */
export function pathInCluster(path: string, cluster: string | undefined): string {
  if (cluster !== undefined || !isPerCluster(path)) return path.replaceAll(CLUSTER, cluster ?? '');
  throw new BrownfieldError(
    `${path} has ${CLUSTER} in it, and the config lists no clusters.`,
    'Name them under "clusters", or write the path out.',
  );
}

/** The same for a path that may be relative to a folder. */
export function resolveInCluster(given: string, directory: string, cluster: string | undefined): string {
  const path = pathInCluster(given, cluster);
  return isAbsolute(path) ? path : join(directory, path);
}
