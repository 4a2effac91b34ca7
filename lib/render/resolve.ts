import { readInventory } from '../cluster/inventory/format';
import { findOtherPlatforms } from '../cluster/inventory/platforms';
import { Ownership } from '../cluster/owners/ownership';
import { type Cluster, clusterOf, Unknown } from '../cluster/snapshot/cluster';
import type { ClusterSource, Need } from '../cluster/snapshot/source';
import { checkNeededInputs } from '../constructs/needed-inputs';
import { identityOf, type PlatformRoot } from '../constructs/platform-root';
import { withSecretsOf } from '../constructs/platform-secrets';
import { addonsUnder, objectsIn, objectsUnder } from '../constructs/tree';
import { keyOf, kindOf, parseKey, splitApiVersion } from '../kubernetes/objects/identity';
import { AUTOSCALER } from '../kubernetes/objects/kinds';
import { at } from '../kubernetes/objects/object';
import type { Declaration } from '../model/declaration';
import {
  DEFAULT_INVENTORY_NAMESPACE,
  EMPTY_INVENTORY,
  type Inventory,
  PLATFORM_ADDON_ID,
  type PlatformIdentity,
} from '../model/inventory';
import type { Plan, PlanMode } from '../model/plan';
import { error, type Problem } from '../model/problem';
import type { Snapshot } from '../model/snapshot';
import type { LastOutput } from '../outputs/yaml/last-output';
import { claimsOf } from '../plan/checks/workload-needs';
import { MUTATING_ADMISSION } from '../plan/diff/answers';
import type { PlanInput } from '../plan/planner';
import { registerSecretsOf } from '../secrets/classifier';
import { type FetchPinned, fetchPinned } from '../sources/pinned';
import { unique } from '../support/collections';
import { BrownfieldError } from '../support/errors';
import { LIMITS } from '../support/limits';
import { Inspection } from './addons/inspection';
import { knownAddonsIn, needsOfKnowledge } from './addons/known-addons';
import { describeAddon } from './addons/order';
import { partsById, partsInUse } from './addons/parts';
import { PlanOutputs } from './addons/plan-outputs';
import type { AddonInputs, RenderedAddon } from './addons/render-addon';
import { renderInOrder } from './addons/render-all';
import { capabilityIn } from './addons/rendering';
import { needsOfUse } from './addons/use';
import { homeOf } from './config-home';
import { reusedIfCreatedElsewhere } from './objects/created-elsewhere';
import { customize } from './objects/customize';
import { type Batch, declare, ruleFor, unusedRules } from './objects/declarations';
import { dependenciesIn, type Source } from './objects/dependencies';
import { keepFinishedJobs } from './objects/finished-jobs';
import { mergeRepeatedItems } from './objects/repeated-items';
import { crdsByKind, scoper } from './objects/scope';
import { withCrdVerdicts } from './observe/crd-verdicts';
import { planWithSurvey, removalsIn } from './observe/deletions';

const SCALABLE = ['Deployment.apps', 'StatefulSet.apps'];

export interface Resolved {
  readonly plan: Plan;
  /** What the plan was made from. */
  readonly cluster: Cluster;
  /** The same plan, after reading again what depends on the objects that it deletes. */
  readonly checkDeletionsAgain: () => Promise<Plan>;
}

/** A plan, with what it was declared by. */
export interface ResolvedTree extends Resolved {
  readonly declarations: readonly Declaration[];
  readonly sources: readonly Source[];
  readonly rendered: readonly RenderedAddon[];
}

/** The one step that does I/O: inspect the basics, render each addon, inspect the remaining kinds, plan. */
export function resolve(
  platform: PlatformRoot,
  source: ClusterSource,
  mode: PlanMode,
  fetch: FetchPinned = fetchPinned,
  lastOutput?: LastOutput,
): Promise<ResolvedTree> {
  return withSecretsOf(platform, () => resolveTree(platform, source, mode, fetch, lastOutput));
}

async function resolveTree(
  platform: PlatformRoot,
  source: ClusterSource,
  mode: PlanMode,
  fetch: FetchPinned,
  lastOutput: LastOutput | undefined,
): Promise<ResolvedTree> {
  checkNeededInputs(platform, mode.target);
  const identity = identityOf(platform);
  const addons = addonsUnder(platform);
  const outputs = new PlanOutputs(platform);
  const knownAddons = knownAddonsIn(platform);
  const reads = addons.flatMap((addon) => (addon.unfilledOptions ? [] : needsOfUse(describeAddon(addon))));
  const { inventory, problems } = inventoryIn(
    await source.cover([
      { kind: 'ConfigMap', namespace: identity.inventoryNamespace },
      ...reads,
      ...needsOfKnowledge(knownAddons),
    ]),
    identity,
  );
  const basics = clusterOf(await source.cover([...listedIn(inventory), ...expectedFrom(inventory)]));
  const others =
    inventory === EMPTY_INVENTORY
      ? await findOtherPlatforms(identity, basics, source.list, [DEFAULT_INVENTORY_NAMESPACE])
      : { found: [] };
  const inspection = new Inspection(source, basics, new Ownership(basics, identity, inventory, others), knownAddons);

  const isChosen = (addon: string): boolean => mode.addons?.includes(addon) ?? true;
  const setting: AddonInputs = {
    isChosen,
    inspection,
    isEmitted: mode.isEmitted,
    definers: [],
    target: mode.target,
    portable: mode.portable,
    directory: platform.directory,
    provided: new Map(),
    fetch,
    lastOutput,
    inventory,
    outputs,
    onExisting: platform.settings.onExisting,
    isTakenOver: (key) => ruleFor(platform, key)?.onExisting === 'adopt',
  };
  const rendered = await renderInOrder(addons, setting);
  const { ownership } = inspection;
  const inherited = inspection.inherited();
  const batches = rendered.map(({ addon: { common }, outcome, added }): Batch => ({
    addon: outcome.name,
    addonId: outcome.addonId,
    onExisting: common.onExisting,
    customize: (declared, crds) => customize(declared, outputs.fill(common, `Addon ${outcome.name}`), outcome, crds),
    added,
  }));
  const own = [...objectsUnder(platform), ...objectsIn(platform.managed ?? [])].map((placed) => ({
    ...placed,
    options: {},
  }));
  batches.push({ addon: platform.name, addonId: PLATFORM_ADDON_ID, added: own });

  const objects = batches.flatMap(({ added }) => added.map(({ object }) => object));
  if (objects.length > LIMITS.objects) {
    const fault = `Platform ${platform.name} declares ${objects.length} objects, more than the limit of ${LIMITS.objects}.`;
    throw new BrownfieldError(fault, 'Split it into several platforms.');
  }
  const crds = crdsByKind(basics, objects);
  const inScope = scoper(basics, crds);
  const sources: Source[] = [];
  const finished = batches.map((batch) => {
    const filled = batch.added.map((one) => ({ ...one, object: outputs.fill(one.object, one.place) }));
    const declared = declare(platform, { ...batch, added: filled }, inScope, (name) => capabilityIn(setting, name));
    declared.forEach(({ object }, index) => {
      const added = batch.added[index];
      if (added?.construct) sources.push({ construct: added.construct, key: keyOf(object), rendered: added.object });
    });
    const customized = batch.customize?.(declared, crds) ?? { declarations: declared, problems: [] };
    return keepFinishedJobs(mergeRepeatedItems(customized));
  });
  const declarations = finished.flatMap((one) => one.declarations).map((one) => reusedIfCreatedElsewhere(one, mode));
  const wanted = declarations.filter(({ skip }) => skip === undefined);
  const declaredSecrets = wanted.filter(({ object }) => kindOf(object) === 'Secret');
  const admission =
    Object.keys(ownership.inventory.objects).length > 0 || mode.target === 'terraform'
      ? MUTATING_ADMISSION.map((kind) => ({ kind }))
      : [];
  const [snapshot, secrets] = await Promise.all([
    source.cover(
      [...wanted.flatMap(needsOf), ...listedIn(inventory), ...admission],
      new Set(wanted.map(({ object }) => keyOf(object))),
    ),
    source.readSecrets?.({
      platform: platform.name,
      namespaces: unique(declaredSecrets.map(({ object }) => object.metadata.namespace ?? '')),
      toAdopt: declaredSecrets
        .filter(({ onExisting, object }) => onExisting === 'adopt' || inherited.has(keyOf(object)))
        .map(({ object }) => keyOf(object)),
    }),
  ]);
  registerSecretsOf([...declarations.map(({ object }) => object), ...snapshot.objects, ...(secrets?.values() ?? [])]);
  const covered = clusterOf(snapshot);
  const cluster = await withCrdVerdicts(covered, source, wanted, ownership.in(covered));
  const parts = partsById(rendered);
  const needsHome = (!inventory.id && inventory.home !== undefined) || (!identity.id && mode.consumer === 'apply');
  const input: PlanInput = {
    cluster,
    ownership: ownership.in(cluster),
    stored: inventory,
    home: needsHome ? homeOf(platform.directory) : undefined,
    declarations,
    addons: rendered.map(({ outcome }) => outcome),
    parts,
    problems: [
      ...problems,
      ...outputs.problems.values(),
      ...rendered.flatMap((one) => (isChosen(one.outcome.name) ? one.problems : [])),
      ...rendered.flatMap(({ outcome }) =>
        isChosen(outcome.name) ? partsInUse(outcome, parts, inventory, cluster) : [],
      ),
      ...batches.flatMap(({ addon }, index) => (isChosen(addon) ? (finished[index]?.problems ?? []) : [])),
      ...unusedRules(
        platform,
        declarations.map(({ object }) => keyOf(object)),
      ),
    ],
    provided: setting.provided,
    knownAddons,
    secrets,
    dependencies: dependenciesIn(platform, rendered, sources, declarations),
    removals: removalsIn(platform, rendered),
    others,
    mode,
  };
  return { cluster, declarations, sources, rendered, ...(await planWithSurvey(input, source)) };
}

function inventoryIn(snapshot: Snapshot, identity: PlatformIdentity): { inventory: Inventory; problems: Problem[] } {
  try {
    return { inventory: readInventory(clusterOf(snapshot), identity), problems: [] };
  } catch (cause) {
    if (!Unknown.is(cause)) throw cause;
    const problem = error(
      'unknown',
      `The inventory of ${identity.name} is unknown, because ${cause.message}.`,
      cause.remedy,
    );
    return { inventory: EMPTY_INVENTORY, problems: [problem] };
  }
}

function listedIn({ objects, heldBy }: Inventory): Need[] {
  const listed = Object.entries(objects)
    .filter(([, { flags }]) => !flags.includes('released'))
    .map(([key]) => parseKey(key));
  return [
    ...listed,
    ...Object.values(heldBy)
      .flat()
      .map((kind) => ({ kind })),
  ];
}

/** What comparing the listed objects will need. Reading it along with them saves a round trip. */
function expectedFrom(inventory: Inventory): Need[] {
  if (Object.keys(inventory.objects).length === 0) return [];
  const workloads = listedIn(inventory).filter(({ kind }) => SCALABLE.includes(kind));
  return [
    ...MUTATING_ADMISSION.map((kind) => ({ kind })),
    ...workloads.map(({ namespace }) => ({ kind: AUTOSCALER, namespace })),
  ];
}

function needsOf({ object }: Declaration): Need[] {
  const own = {
    kind: kindOf(object),
    namespace: object.metadata.namespace,
    version: splitApiVersion(object.apiVersion).version,
  };
  const isScalable = at(object, 'spec', 'replicas') !== undefined || SCALABLE.includes(own.kind);
  return [
    own,
    // A claim may bind to a volume that was made by hand.
    ...(claimsOf(object, own.kind).length > 0 ? [{ kind: 'PersistentVolume' }] : []),
    ...(isScalable ? [{ kind: AUTOSCALER, namespace: own.namespace }] : []),
  ];
}
