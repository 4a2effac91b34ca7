import { DISTRIBUTIONS } from '../cluster/snapshot/distribution';
import { readSnapshot } from '../cluster/snapshot/file';
import { parseVersion } from '../kubernetes/objects/version';
import { emptyCluster, type Snapshot } from '../model/snapshot';
import type { PlanOptions } from '../render/plan-platform';
import { BrownfieldError } from '../support/errors';
import { suggest } from '../support/text';
import { liveOptions } from './connection';
import type { SourceFlags } from './flags';
import type { Terminal } from './terminal';

/** Which cluster the flags say to plan against. */
export function planOptions(flags: SourceFlags & { readonly serverDryRun?: boolean }, terminal: Terminal): PlanOptions {
  const {
    cluster,
    assumeEmpty,
    distribution,
    kubernetesVersion: version,
    target,
    evenIfInUse,
    allowMassDelete,
  } = flags;
  if (!assumeEmpty && (distribution ?? version) !== undefined) {
    throw new BrownfieldError(
      '--distribution and --kubernetes-version describe a cluster that does not exist yet.',
      'Add --assume-empty, or leave them out.',
    );
  }
  if (distribution !== undefined && !DISTRIBUTIONS.some((known) => known === distribution)) {
    throw new BrownfieldError(`--distribution cannot be "${distribution}".`, suggest(distribution, DISTRIBUTIONS));
  }
  if (version !== undefined && !parseVersion(version)) {
    throw new BrownfieldError(`--kubernetes-version cannot be "${version}".`, 'Give a version such as 1.33.');
  }
  let snapshot: Snapshot | undefined;
  if (assumeEmpty) snapshot = emptyCluster({ distribution, version });
  else if (cluster !== undefined) snapshot = readSnapshot(cluster);
  return {
    ...liveOptions(flags, terminal),
    offlineFlags: flags.serverDryRun ? undefined : '--cluster FILE or --assume-empty',
    cluster: snapshot,
    target,
    addons: flags.addon,
    evenIfInUse,
    allowMassDelete,
  };
}
