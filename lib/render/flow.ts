import { type Cluster, clusterOf } from '../cluster/snapshot/cluster';
import type { ClusterSource } from '../cluster/snapshot/source';
import type { PlatformRoot } from '../constructs/platform-root';
import { withSecretsOf } from '../constructs/platform-secrets';
import { withUninstallWarnings } from '../helm/uninstall';
import type { Desired } from '../model/desired';
import type { Plan, PlanMode } from '../model/plan';
import type { KnownAddons } from '../plan/capabilities/knowledge';
import { lossesIn } from '../plan/deletion/losses';
import type { PlanInput } from '../plan/input';
import { makePlan } from '../plan/planner';
import { during } from '../support/activity';
import { knowledgeIn } from './addons/stored-knowledge';
import { observe } from './observe';
import { catchUp } from './observe/catch-up';
import { withDependants } from './observe/dependants';
import { render, type RenderedTree, type RenderOptions } from './render';

/** A plan, with what it was made from. */
export interface Planned extends PlanInput {
  readonly plan: Plan;
  /** Answers questions about what was observed. */
  readonly cluster: Cluster;
  readonly source: ClusterSource;
}

export interface PlannedPlatform extends Planned, RenderedTree {}

/** The main path: render, observe, plan. */
export function planPlatform(
  platform: PlatformRoot,
  source: ClusterSource,
  mode: PlanMode,
  options: RenderOptions = {},
): Promise<PlannedPlatform> {
  const plan = async (): Promise<PlannedPlatform> => {
    const { desired, tree, knownAddons, installation } = await render(platform, source, mode, options);
    const observed = await observe(desired, source, mode.consumer, installation);
    return { ...tree, ...(await planObserved({ desired, observed, mode, knownAddons }, source)) };
  };
  return withSecretsOf(platform, () => during(`Planning ${platform.fleetEntry?.name ?? platform.name}`, plan));
}

/**
 * The same for what was rendered earlier.
 * @param knownAddons Where the config is still loaded. A `Desired` cannot hold the code of its addons' checks.
 */
export async function planDesired(
  stored: Desired,
  source: ClusterSource,
  mode: PlanMode,
  knownAddons: KnownAddons = knowledgeIn(stored),
): Promise<Planned> {
  const { desired, installation } = await catchUp(stored, source);
  const observed = await observe(desired, source, mode.consumer, installation);
  return planObserved({ desired, observed, mode, knownAddons }, source);
}

/** The same plan, after reading again what depends on the objects that it deletes. */
export async function checkDeletionsAgain(planned: Omit<Planned, 'cluster'>): Promise<Plan> {
  const losses = planned.observed.dependants?.of;
  return losses ? makePlan(await withDependants(planned, losses, planned.source)) : planned.plan;
}

/** Only if the plan may delete something, this reads what depends on that, and plans again. */
async function planObserved(input: PlanInput, source: ClusterSource): Promise<Planned> {
  const cluster = clusterOf(input.observed.snapshot);
  const plan = makePlan(input);
  const losses = lossesIn(plan, input);
  if (!losses) return { ...input, plan, cluster, source };
  const checked = await withDependants(input, losses, source);
  return { ...checked, plan: withUninstallWarnings({ ...checked, plan: makePlan(checked) }), cluster, source };
}
