import type { Ownership } from '../cluster/owners/ownership';
import type { Cluster } from '../cluster/snapshot/cluster';
import type { ClusterSource } from '../cluster/snapshot/source';
import type { ClusterFacts } from '../constructs/contract';
import type { Inheritance } from '../model/inheritance';
import type { Need } from '../model/snapshot';

/** What work on a release needs of the cluster that is being read. `cover` and `inherit` renew the other members. */
export interface ReleaseInspection {
  readonly source: Pick<ClusterSource, 'list'>;
  readonly cluster: Cluster;
  readonly ownership: Ownership;
  readonly facts: Pick<ClusterFacts, 'assumed' | 'hasHelmRelease' | 'ours' | 'ownerOf'>;
  cover(needs: readonly Need[]): Promise<void>;
  /** Counts a release's objects as an addon's from now on, and reads them. */
  inherit(inheritance: Inheritance): Promise<void>;
}
