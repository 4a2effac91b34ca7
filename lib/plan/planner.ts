import { signedBy } from '../cluster/inventory/identity';
import { describeKey, parseKey } from '../kubernetes/objects/identity';
import type { AddonOutcome } from '../model/declaration';
import { type Plan, PLAN_VERSION } from '../model/plan';
import { distinctProblems } from '../model/problem';
import { isManagedStep, type Step } from '../model/step';
import { unique } from '../support/collections';
import { meetRequirements } from './capabilities/requirements';
import { checkStep } from './checks';
import { postponeUnconverted } from './crd/conversion-outage';
import { checkDeletions } from './deletion';
import { blockMassDeletion } from './deletion/mass-delete';
import { partsOf } from './deletion/parts';
import { checkIdentity } from './identity';
import { type Facts, factsIn, type PlanInput } from './input';
import { chartVersionsAfter } from './inventory/chart-versions';
import { nextInventory } from './inventory/next';
import { reusesOf } from './inventory/reuses';
import { rollbackAfter, rollbackInForce } from './inventory/rollback';
import { inventoryStep } from './inventory/step';
import { PlannedCluster } from './planned-cluster';
import { problemsOfInput, problemsOfSteps } from './problems';
import { scheduleSteps } from './schedule';
import { linksOf } from './schedule/links';
import { type Scope, scopeOf } from './scope';
import { decideSteps } from './steps';
import { inPlannedCluster } from './steps/step';
import { outsideResources } from './write/outside-resources';

/** Makes every decision. Pure: the same input gives the same plan. */
export function makePlan(input: PlanInput): Plan {
  const facts = factsIn(input);
  const { desired, platform, cluster, ownership, mode } = facts;
  const { consumer } = mode;
  const scope = scopeOf(facts);
  const { previous, selection, chosen, present } = scope;

  // Decide on each object by itself, and hold back the deletions that are not safe.
  const { decided, context } = decideSteps(facts, scope);
  const { steps: readable, outage } = postponeUnconverted(decided, cluster, consumer);
  const identity = checkIdentity(readable, facts);
  const listed = { ...facts, inventory: previous };
  const plausible = mode.allowMassDelete ? identity.steps : blockMassDeletion(identity.steps, listed);
  const safe = checkDeletions(plausible, listed);

  // Check each write, and each addon's requirements, against the cluster as it will be.
  const plannedCluster = clusterAfter(safe.steps, facts, scope);
  const steps = inPlannedCluster(safe.steps, plannedCluster, consumer).map((step) =>
    checkStep(step, plannedCluster, mode),
  );
  const requirements = meetRequirements(chosen, present, plannedCluster, mode);
  const ofOthers = meetRequirements(selection.losingAProvider(present), present, plannedCluster, mode);

  // Record the outcome, and put the steps in order.
  const links = linksOf(facts.addons);
  const outside = outsideResources(previous, chosen, mode, facts);
  const postponed = new Set(outage?.postponed);
  const unsigned = nextInventory({
    steps,
    addons: chosen,
    links,
    partsOf: (addon) => partsOf(addon, desired.addons),
    outside: outside.records,
    reuses: reusesOf({ steps, addons: chosen, plannedCluster }),
    coversAddon: (name) => selection.hasAddon(name),
    dependencies: desired.dependencies,
    declarations: scope.wanted,
    previous,
    bypassesState: facts.stored.inTerraform === true && !consumer.usesTerraform,
    isCovered: (key) => scope.covers(key) && !postponed.has(key),
  });
  const inventory = signedBy(platform, unsigned, facts.stored);
  const beside = {
    home: desired.home,
    rollback: rollbackAfter(steps, facts),
    chartVersions: chartVersionsAfter(steps, facts),
    // A destroy starts by emptying the state.
    inTerraform: consumer.keepsState ? !desired.removals.isDestroy || undefined : facts.stored.inTerraform,
  };
  const all = [inventoryStep(inventory, previous, steps, context, beside), ...steps];
  const scheduled = scheduleSteps(all, { ...facts, consumer, plannedCluster, links, previous });

  const managedKinds = unique(steps.filter(isManagedStep).map(({ key }) => parseKey(key).kind));
  return {
    version: PLAN_VERSION,
    platform,
    clusterId: cluster.snapshot.cluster.id,
    steps: scheduled.steps,
    schedule: scheduled.schedule,
    outside: outside.steps,
    lateKinds: managedKinds.filter((kind) => plannedCluster.isLateKind(kind)),
    outage,
    addons: blockedBy(steps, requirements.addons),
    sources: Object.fromEntries(desired.addons.map(({ outcome, sources }) => [outcome.name, sources])),
    inheritances: desired.inheritances.filter(({ addonId }) => chosen.some((addon) => addon.addonId === addonId)),
    supplies: requirements.supplies,
    problems: distinctProblems([
      ...identity.problems,
      ...problemsOfInput(facts),
      ...rollbackInForce(steps, facts),
      ...requirements.problems,
      ...ofOthers.problems,
      ...problemsOfSteps(scheduled.steps, facts.declarations, chosen),
      ...scheduled.problems,
      ...safe.problems,
      ...outside.problems,
    ]),
    previousInventory: ownership.inventory,
    inventory,
  };
}

function clusterAfter(steps: readonly Step[], facts: Facts, { present }: Scope): PlannedCluster {
  const { desired, cluster, ownership, addons, knownAddons } = facts;
  const absent = new Set(addons.flatMap(({ provides }) => provides));
  for (const capability of present.flatMap(({ provides }) => provides)) absent.delete(capability);
  const provided = desired.addons.flatMap((addon) => Object.entries(addon.provided));
  return new PlannedCluster(cluster, ownership, steps, {
    knownAddons,
    isRollback: desired.removals.isRollback,
    expected: present.flatMap(({ expected }) => expected),
    provided: new Map(provided.filter(([capability]) => !absent.has(capability))),
  });
}

/** An addon is blocked if one of its steps is. */
function blockedBy(steps: readonly Step[], addons: readonly AddonOutcome[]): AddonOutcome[] {
  const causes = new Map(steps.filter(({ action }) => action === 'blocked').map((step) => [step.addon, step]));
  return addons.map((addon) => {
    const cause = addon.action === 'blocked' ? undefined : causes.get(addon.name);
    return cause ? { ...addon, action: 'blocked', reason: `${describeKey(cause.key)} is blocked` } : addon;
  });
}
