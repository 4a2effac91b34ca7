import { signedBy } from '../cluster/inventory/identity';
import type { OtherPlatforms } from '../cluster/inventory/platforms';
import type { Ownership } from '../cluster/owners/ownership';
import type { Cluster } from '../cluster/snapshot/cluster';
import { planDeleteHooks } from '../helm/hooks/plan-delete-hooks';
import { describeKey, formatKey, kindOf, NAMESPACE, type ObjectKey, parseKey } from '../kubernetes/objects/identity';
import type { Fields } from '../kubernetes/objects/object';
import type { AddonOutcome, Declaration, Dependency } from '../model/declaration';
import { baseGroup, type Inventory, type Parts } from '../model/inventory';
import type { Plan, PlanMode } from '../model/plan';
import type { Problem } from '../model/problem';
import type { LiveObject } from '../model/snapshot';
import { isManagedStep, type Step } from '../model/step';
import { groupBy, unique } from '../support/collections';
import type { KnownAddons } from './capabilities/knowledge';
import { meetRequirements } from './capabilities/requirements';
import { checkStep } from './checks';
import { postponeUnconverted } from './crd/conversion-outage';
import { crdDirections } from './crd/direction';
import { distinctDeclarations } from './decide/duplicates';
import { checkDeletions } from './deletion';
import { blockMassDeletion, type Removals } from './deletion/mass-delete';
import { checkIdentity } from './identity';
import { PlannedCluster } from './planned-cluster';
import { scheduleSteps } from './schedule';
import { linksOf } from './schedule/links';
import { Selection } from './selection';
import { declaredStep, inPlannedCluster, skippedStep, type StepContext, undeclaredStep } from './steps';
import { inventoryStep } from './write/inventory-step';
import { nextInventory } from './write/next-inventory';
import { outsideResources } from './write/outside-resources';
import { underPresentNames } from './write/renames';
import { reusesOf } from './write/reuses';

export interface PlanInput {
  readonly cluster: Cluster;
  readonly ownership: Ownership;
  /** The inventory as it is in the cluster. */
  readonly stored: Inventory;
  /** Where the config lives, as in `Inventory.home`. Needed only if the inventory has no id. */
  readonly home?: string;
  readonly declarations: readonly Declaration[];
  /** Providers before those that require them. */
  readonly addons: readonly AddonOutcome[];
  readonly dependencies: readonly Dependency[];
  /** By addon id, the included addons that are installed. */
  readonly parts?: ReadonlyMap<string, Parts>;
  /** What the addons found wrong. */
  readonly problems: readonly Problem[];
  /** The facts of the capabilities that addons provide. */
  readonly provided: ReadonlyMap<string, Fields>;
  readonly knownAddons: KnownAddons;
  /** On a live run: our own Secrets and those to adopt, with their values. */
  readonly secrets?: ReadonlyMap<ObjectKey, LiveObject>;
  readonly removals: Removals;
  /** Needed only if something is deleted. */
  readonly others: OtherPlatforms;
  /** By addon id, who had its objects before this platform. Needed only if something is deleted. */
  readonly takenOver?: ReadonlyMap<string, string>;
  readonly mode: PlanMode;
}

/** Makes every decision. Pure: the same input gives the same plan. */
export function plan(input: PlanInput): Plan {
  const { cluster, ownership, declarations, mode } = input;
  const { platform } = ownership;
  const wanted = declarations.filter(({ skip }) => skip === undefined);
  const previous = underPresentNames(ownership.inventory, wanted, input.addons);
  const selection = new Selection(mode.addons, { addons: input.addons, wanted, inventory: previous, cluster });
  const addons = input.addons.filter(({ name }) => selection.hasAddon(name));
  const present = input.addons.filter((addon) => selection.willBeThere(addon));

  const undecided = undecidedKeys(previous, input.addons);
  const { decided: unchecked, context } = decideSteps(input, previous, selection, undecided);
  const { steps: readable, outage } = postponeUnconverted(unchecked, cluster, mode);
  for (const key of outage?.postponed ?? []) undecided.add(key);
  const identity = checkIdentity(readable, { ...input, platform });
  const plausible = mode.allowMassDelete
    ? identity.steps
    : blockMassDeletion(identity.steps, { ...input, platform: platform.name, inventory: previous });
  const { steps: decided, problems: deletionProblems } = checkDeletions(plausible, { ...input, inventory: previous });
  const absent = new Set(input.addons.flatMap(({ provides }) => provides));
  for (const capability of present.flatMap(({ provides }) => provides)) absent.delete(capability);
  const plannedCluster = new PlannedCluster(cluster, ownership, decided, {
    knownAddons: input.knownAddons,
    expected: present.flatMap(({ expected }) => expected),
    provided: new Map([...input.provided].filter(([capability]) => !absent.has(capability))),
  });
  const steps = inPlannedCluster(decided, plannedCluster, mode).map((step) => checkStep(step, plannedCluster, mode));
  const links = linksOf(input.addons);
  const outside = outsideResources(previous, addons, mode);
  const unsigned = nextInventory(
    {
      steps,
      addons,
      links: new Map([...links].filter(([name]) => selection.hasAddon(name))),
      parts: input.parts ?? new Map(),
      created: outside.created,
      reuses: reusesOf({ steps, addons, plannedCluster }),
      coversAddon: (name) => selection.hasAddon(name),
      dependencies: input.dependencies,
      declarations: wanted,
      previous,
      isCovered: (key) => selection.hasObject(key) && !undecided.has(key),
    },
    ownership,
  );
  const inventory = signedBy(platform, unsigned, input.stored);
  const scheduled = scheduleSteps([inventoryStep(inventory, previous, steps, context, input.home), ...steps], {
    ...input,
    plannedCluster,
    links,
    previous,
  });
  const deleteHooks = planDeleteHooks(steps, { cluster, mode, choices: input.removals.deleteHooks });
  const requirements = meetRequirements(addons, present, plannedCluster, mode);
  const blockedAddons = new Map(steps.filter(({ action }) => action === 'blocked').map((step) => [step.addon, step]));
  return {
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
    deleteHooks: deleteHooks.due,
    supplies: requirements.supplies,
    problems: distinctProblems([
      ...identity.problems,
      ...input.problems,
      ...requirements.problems,
      ...meetRequirements(selection.losingAProvider(present), present, plannedCluster, mode).problems,
      ...scheduled.steps.flatMap((step) => step.problems ?? []),
      ...scheduled.problems,
      ...deletionProblems,
      ...deleteHooks.problems,
      ...outside.problems,
    ]),
    previousInventory: ownership.inventory,
    inventory,
  };
}

function decideSteps(
  { cluster, ownership, declarations, addons, secrets = new Map(), mode }: PlanInput,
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
    target: mode.target,
    secrets,
  };
  const declared = wanted
    .filter(([key]) => selection.hasObject(key))
    .map(([key, one]) => declaredStep(key, selection.narrowed(key, one), context));

  const wantedKeys = new Set(wanted.map(([key]) => key));
  const installed = new Set(addons.map(({ addonId }) => addonId));
  const undeclared = listedKeys(previous)
    .filter((key) => !wantedKeys.has(key) && !undecided.has(key) && selection.hasObject(key))
    .flatMap((key) => undeclaredStep(key, previous.objects[key], installed, context) ?? []);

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
  const blocked = new Set(addons.filter(({ action }) => action === 'blocked').map(({ addonId }) => baseGroup(addonId)));
  const decided = new Set(addons.filter(({ action }) => action !== 'blocked').map(({ name }) => name));
  return new Set(
    Object.entries(objects)
      .filter(([, { addonId, addon = '' }]) => blocked.has(baseGroup(addonId)) && !decided.has(addon))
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

function distinctProblems(problems: readonly Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [problem.message, problem])).values()];
}
