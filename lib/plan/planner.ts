import { signedBy } from '../cluster/inventory/identity';
import { describeKey, formatKey, kindOf, NAMESPACE, type ObjectKey, parseKey } from '../kubernetes/objects/identity';
import type { AddonOutcome } from '../model/declaration';
import type { Inventory } from '../model/inventory';
import { type Plan, PLAN_VERSION } from '../model/plan';
import { distinctProblems, type Problem } from '../model/problem';
import { isManagedStep, type Step } from '../model/step';
import { groupBy, unique } from '../support/collections';
import { meetRequirements } from './capabilities/requirements';
import { checkStep } from './checks';
import { postponeUnconverted } from './crd/conversion-outage';
import { crdDirections } from './crd/direction';
import { distinctDeclarations } from './decide/duplicates';
import { checkDeletions } from './deletion';
import { blockMassDeletion } from './deletion/mass-delete';
import { partsInUse, partsOf } from './deletion/parts';
import { checkIdentity } from './identity';
import { type Facts, factsIn, type PlanInput } from './input';
import { nextInventory } from './inventory/next';
import { underPresentNames } from './inventory/renames';
import { reusesOf } from './inventory/reuses';
import { inventoryStep } from './inventory/step';
import { PlannedCluster } from './planned-cluster';
import { scheduleSteps } from './schedule';
import { linksOf } from './schedule/links';
import { Selection } from './selection';
import { problemsOfSteps } from './step-problems';
import { declaredStep, inPlannedCluster, skippedStep, type StepContext, undeclaredStep } from './steps';
import { outsideResources } from './write/outside-resources';

/** Makes every decision. Pure: the same input gives the same plan. */
export function makePlan(given: PlanInput): Plan {
  const input = factsIn(given);
  const { desired, platform, cluster, ownership, declarations, mode } = input;
  const { consumer } = mode;
  const wanted = declarations.filter(({ skip }) => skip === undefined);
  const previous = underPresentNames(ownership.inventory, platform.name, { addons: input.addons, wanted });
  const selection = new Selection(mode.addons, { addons: input.addons, wanted, inventory: previous, cluster });
  const addons = input.addons.filter(({ name }) => selection.hasAddon(name));
  const present = input.addons.filter((addon) => selection.willBeThere(addon));

  const undecided = undecidedKeys(previous, input.addons);
  const { decided: unchecked, context } = decideSteps(input, previous, selection, undecided);
  const { steps: readable, outage } = postponeUnconverted(unchecked, cluster, consumer);
  for (const key of outage?.postponed ?? []) undecided.add(key);
  const identity = checkIdentity(readable, input);
  const plausible = mode.allowMassDelete
    ? identity.steps
    : blockMassDeletion(identity.steps, { ...input, inventory: previous });
  const { steps: decided, problems: deletionProblems } = checkDeletions(plausible, { ...input, inventory: previous });
  const absent = new Set(input.addons.flatMap(({ provides }) => provides));
  for (const capability of present.flatMap(({ provides }) => provides)) absent.delete(capability);
  const provided = desired.addons.flatMap((addon) => Object.entries(addon.provided));
  const plannedCluster = new PlannedCluster(cluster, ownership, decided, {
    knownAddons: input.knownAddons,
    expected: present.flatMap(({ expected }) => expected),
    provided: new Map(provided.filter(([capability]) => !absent.has(capability))),
  });
  const steps = inPlannedCluster(decided, plannedCluster, consumer).map((step) =>
    checkStep(step, plannedCluster, mode),
  );
  const links = linksOf(input.addons);
  const outside = outsideResources(previous, addons, mode);
  const unsigned = nextInventory({
    steps,
    addons,
    links,
    partsOf: (addon) => partsOf(addon, desired.addons),
    created: outside.created,
    reuses: reusesOf({ steps, addons, plannedCluster }),
    coversAddon: (name) => selection.hasAddon(name),
    dependencies: input.dependencies,
    declarations: wanted,
    previous,
    isCovered: (key) => selection.hasObject(key) && !undecided.has(key),
  });
  const inventory = signedBy(platform, unsigned, input.stored);
  const scheduled = scheduleSteps([inventoryStep(inventory, previous, steps, context, input.home), ...steps], {
    ...input,
    consumer,
    plannedCluster,
    links,
    previous,
  });
  const requirements = meetRequirements(addons, present, plannedCluster, mode);
  const blockedAddons = new Map(steps.filter(({ action }) => action === 'blocked').map((step) => [step.addon, step]));
  return {
    version: PLAN_VERSION,
    platform,
    clusterId: cluster.snapshot.cluster.id,
    steps: scheduled.steps,
    schedule: scheduled.schedule,
    lateKinds: unique(steps.filter(isManagedStep).map(({ key }) => parseKey(key).kind)).filter((kind) =>
      plannedCluster.isLateKind(kind),
    ),
    outage,
    addons: requirements.addons.map((addon) => {
      const cause = addon.action === 'blocked' ? undefined : blockedAddons.get(addon.name);
      return cause ? { ...addon, action: 'blocked', reason: `${describeKey(cause.key)} is blocked` } : addon;
    }),
    inheritances: ownership.inheritances.filter(({ addonId }) => addons.some((addon) => addon.addonId === addonId)),
    supplies: requirements.supplies,
    problems: distinctProblems([
      ...identity.problems,
      ...inputProblems(input),
      ...requirements.problems,
      ...meetRequirements(selection.losingAProvider(present), present, plannedCluster, mode).problems,
      ...problemsOfSteps(scheduled.steps, declarations, addons),
      ...scheduled.problems,
      ...deletionProblems,
      ...outside.problems,
    ]),
    previousInventory: ownership.inventory,
    inventory,
  };
}

/** What reading and rendering found wrong, in the addons that the plan covers. */
function inputProblems({ desired, observed, stored, cluster, mode }: Facts): Problem[] {
  const isChosen = (name: string): boolean => mode.addons?.includes(name) ?? true;
  const chosen = desired.addons.filter(({ outcome }) => isChosen(outcome.name));
  return [
    ...observed.installation.problems,
    ...chosen.flatMap(({ problems }) => problems),
    ...chosen.flatMap(({ outcome }) => partsInUse(outcome, desired.addons, stored, cluster)),
    ...(isChosen(desired.platform.name) ? desired.own.problems : []),
    ...desired.problems,
  ];
}

function decideSteps(
  { cluster, ownership, declarations, addons, observed, mode }: Facts,
  previous: Inventory,
  selection: Selection,
  undecided: ReadonlySet<ObjectKey>,
): { decided: Step[]; context: StepContext } {
  const distinct = [...distinctDeclarations(declarations)];
  const wanted = distinct.filter(([, { declaration }]) => declaration.skip === undefined);
  const byKind = groupBy(
    wanted.map(([, { declaration }]) => declaration.object),
    kindOf,
  );
  const context: StepContext = {
    cluster,
    ownership,
    declaredOfKind: (kind) => byKind.get(kind) ?? [],
    isPlanned: (key) => selection.hasObject(key) && !undecided.has(key),
    crdDirection: crdDirections(declarations, cluster, ownership),
    platform: ownership.platform.name,
    consumer: mode.consumer,
    secrets: new Map(Object.entries(observed.secrets)),
  };
  const declared = wanted
    .filter(([key]) => selection.hasObject(key))
    .map(([key, one]) => declaredStep(key, selection.narrowed(key, one), context));

  const wantedKeys = new Set(wanted.map(([key]) => key));
  const undeclared = listedKeys(previous)
    .filter((key) => !wantedKeys.has(key) && !undecided.has(key) && selection.hasObject(key))
    .flatMap((key) => undeclaredStep(key, previous.objects[key], addons, context) ?? []);

  const pruned = new Set(undeclared.map(({ key }) => key));
  const skipped = distinct
    .filter(
      ([key, { declaration }]) => !wantedKeys.has(key) && !pruned.has(key) && selection.hasAddon(declaration.addon),
    )
    .map(([key, { declaration }]) => skippedStep(key, declaration, context));
  return { decided: [...declared, ...skipped, ...undeclared], context };
}

/** A blocked addon may have rendered nothing, which does not mean that its objects are unwanted. */
function undecidedKeys({ objects }: Inventory, addons: readonly AddonOutcome[]): Set<ObjectKey> {
  const blocked = new Set(addons.filter(({ action }) => action === 'blocked').map(({ addonId }) => addonId));
  const decided = new Set(addons.filter(({ action }) => action !== 'blocked').map(({ name }) => name));
  return new Set(
    Object.entries(objects)
      .filter(
        ([, { addonId, addon, unnamed }]) => blocked.has(addonId) && (unnamed !== undefined || !decided.has(addon)),
      )
      .map(([key]) => key),
  );
}

/** What the inventory says that we manage or have labelled. */
function listedKeys({ objects, labels }: Inventory): ObjectKey[] {
  return unique([
    ...Object.entries(objects)
      .filter(([, { flags }]) => !flags.includes('released'))
      .map(([key]) => key),
    ...Object.keys(labels).map((name) => formatKey({ kind: NAMESPACE, name })),
  ]);
}
