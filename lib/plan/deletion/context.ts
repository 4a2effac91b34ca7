import type { DeletionSurvey } from '../../cluster/dependants/survey';
import type { Cluster } from '../../cluster/snapshot/cluster';
import type { ObjectKey } from '../../kubernetes/objects/identity';
import type { Inventory, PlatformIdentity } from '../../model/inventory';
import type { OtherPlatforms } from '../../model/observed';
import type { DeleteStep, Step } from '../../model/step';
import type { KnownAddons } from '../capabilities/knowledge';

/** What the check before a deletion works from. */
export interface DeletionContext {
  readonly cluster: Cluster;
  readonly platform: PlatformIdentity;
  /** As it is stored, under the addons' present names. */
  readonly inventory: Inventory;
  readonly steps: readonly Step[];
  /** The steps that would delete, by key. */
  readonly deletions: ReadonlyMap<ObjectKey, DeleteStep>;
  readonly surveyed: DeletionSurvey;
  readonly others: OtherPlatforms;
  readonly knownAddons: KnownAddons;
}
