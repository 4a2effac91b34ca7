import { type Ownership, ownershipIn } from '../cluster/owners/ownership';
import { type Cluster, clusterOf } from '../cluster/snapshot/cluster';
import type { AddonOutcome, Declaration } from '../model/declaration';
import { declarationsOf, type Desired, outcomesOf } from '../model/desired';
import { EMPTY_INVENTORY, type Inventory } from '../model/inventory';
import type { Observed, OtherPlatforms } from '../model/observed';
import type { PlanMode } from '../model/plan';
import type { Table } from '../support/collections';
import type { KnownAddons } from './capabilities/knowledge';
import { withSharedCrds } from './crd/shared';

export interface PlanInput {
  readonly desired: Desired;
  readonly observed: Observed;
  readonly mode: PlanMode;
  readonly knownAddons: KnownAddons;
}

/** The input in the form that decisions ask it. */
export interface Facts extends PlanInput, Pick<Desired, 'platform' | 'home' | 'dependencies' | 'removals'> {
  readonly cluster: Cluster;
  readonly ownership: Ownership;
  /** The inventory as it is in the cluster, without the objects that this plan takes over. */
  readonly stored: Inventory;
  readonly declarations: readonly Declaration[];
  readonly addons: readonly AddonOutcome[];
  readonly others: OtherPlatforms;
  readonly chartRoles: Observed['chartRoles'];
  /** By addon id, who had its objects before this platform. */
  readonly takenOver?: Table<string>;
}

export function factsIn(input: PlanInput): Facts {
  const { desired, observed } = input;
  const { platform, home, dependencies, removals } = desired;
  const { snapshot, installation, dependants } = observed;
  const cluster = clusterOf(dependants ? { ...snapshot, survey: dependants.survey } : snapshot);
  return {
    ...input,
    platform,
    home,
    dependencies,
    removals,
    cluster,
    ownership: ownershipIn(cluster, desired, installation),
    stored: installation.inventory ?? EMPTY_INVENTORY,
    declarations: withSharedCrds(declarationsOf(desired)),
    addons: outcomesOf(desired),
    others: (dependants ?? installation).others,
    chartRoles: observed.chartRoles,
    takenOver: dependants?.takenOver,
  };
}
