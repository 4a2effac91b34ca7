import { connectOptions, type RunContext } from '../apply/context';
import { DISTRIBUTIONS } from '../cluster/snapshot/distribution';
import { readSnapshot } from '../cluster/snapshot/file';
import type { ConfiguredCluster } from '../config/read';
import { parseVersion } from '../kubernetes/objects/version';
import { emptyCluster, type Snapshot } from '../model/snapshot';
import type { ClusterOptions } from '../render/on-cluster';
import { BrownfieldError } from '../support/errors';
import { suggest } from '../support/text';
import { pathFor, reaching } from './fleet';

/** What to look at in place of the live cluster. */
export interface SourceRequest {
  /** A file that `inspect` wrote. For a fleet, the folder of those. */
  readonly cluster?: string;
  readonly assumeEmpty?: boolean;
  /** That of the empty cluster. */
  readonly distribution?: string;
  /** That of the empty cluster. */
  readonly kubernetesVersion?: string;
}

/** The snapshot that stands for a cluster, or else the way to reach it. */
export function sourceOf(cluster: ConfiguredCluster, request: SourceRequest, context: RunContext): ClusterOptions {
  const given = request.cluster === undefined ? undefined : pathFor(cluster, request.cluster, '.json');
  if (cluster.snapshot !== undefined && request.cluster !== undefined)
    context.progress(`Using the fleet's snapshot ${cluster.snapshot}, and not one from ${request.cluster}`);
  const file = cluster.snapshot ?? given;
  const snapshot = assumedIfAsked(request) ?? (file === undefined ? undefined : readSnapshot(file));
  if (snapshot) return { cluster: snapshot };
  const offlineFlags = `--cluster ${cluster.entry ? 'FOLDER' : 'FILE'} or --assume-empty`;
  return { ...connectOptions(reaching(cluster, context)), offlineFlags };
}

function assumedIfAsked(request: SourceRequest): Snapshot | undefined {
  if (request.assumeEmpty) return assumedCluster(request);
  if ((request.distribution ?? request.kubernetesVersion) === undefined) return undefined;
  throw new BrownfieldError(
    '--distribution and --kubernetes-version describe a cluster that does not exist yet.',
    'Add --assume-empty, or leave them out.',
  );
}

export function assumedCluster({ distribution, kubernetesVersion: version }: SourceRequest): Snapshot {
  if (distribution !== undefined && !DISTRIBUTIONS.some((known) => known === distribution))
    throw new BrownfieldError(`--distribution cannot be "${distribution}".`, suggest(distribution, DISTRIBUTIONS));
  if (version !== undefined && !parseVersion(version))
    throw new BrownfieldError(`--kubernetes-version cannot be "${version}".`, 'Give a version such as 1.33.');
  return emptyCluster({ distribution, version });
}
