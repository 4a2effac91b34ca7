import { ownershipIn } from '../cluster/owners/ownership';
import type { ClusterSource } from '../cluster/snapshot/source';
import type { Addon } from '../constructs/addon';
import { checkNeededInputs } from '../constructs/needed-inputs';
import { identityOf, type PlatformRoot } from '../constructs/platform-root';
import { addonsUnder } from '../constructs/tree';
import { resolverIn } from '../helm/program/pull';
import { keyOf } from '../kubernetes/objects/identity';
import { parseAhead } from '../kubernetes/yaml/read';
import { targetOf } from '../model/consumer';
import { type Desired, DESIRED_VERSION } from '../model/desired';
import { EMPTY_INVENTORY } from '../model/inventory';
import type { Installation } from '../model/observed';
import type { PlanMode } from '../model/plan';
import type { KnownAddons } from '../plan/capabilities/knowledge';
import { manifestTextsAt } from '../sources/files';
import type { Sources } from '../sources/resolver';
import { resolveInCluster } from '../support/cluster-path';
import { Inspection } from './addons/inspection';
import { knownAddonsIn, needsOfKnowledge } from './addons/known-addons';
import { leftOutProblems } from './addons/left-out';
import { describeAddon, nameOf } from './addons/order';
import { PlanOutputs } from './addons/plan-outputs';
import type { AddonInputs, RenderedAddon } from './addons/render-addon';
import { renderInOrder } from './addons/render-all';
import type { EarlierOutput } from './addons/rendering';
import { storedKnowledge } from './addons/stored-knowledge';
import { needsOfUse } from './addons/use';
import { homeOf } from './config-home';
import type { CreatedElsewhere } from './objects/created-elsewhere';
import { customizationOf } from './objects/customize';
import { ruleFor, unusedRules } from './objects/declarations';
import { declareAll } from './objects/declare-all';
import { dependenciesIn, type Source } from './objects/dependencies';
import { ownObjects } from './objects/own-objects';
import { readInstallation } from './observe/installation';
import { removalsIn } from './removals';

export interface RenderOptions {
  /** @default one with the lock file in the platform's folder */
  readonly resolver?: Sources;
  /** Go on without the secret inputs that are missing. Such a plan must be neither shown nor applied. */
  readonly withStandIns?: boolean;
  /** Only when the plan is written as files. */
  readonly lastOutput?: EarlierOutput;
  readonly createdElsewhere?: CreatedElsewhere;
}

/** The constructs behind a `Desired`, for those who write the plan back into an app. */
export interface RenderedTree {
  readonly sources: readonly Source[];
  readonly rendered: readonly RenderedAddon[];
}

export interface Rendered {
  readonly desired: Desired;
  readonly tree: RenderedTree;
  readonly knownAddons: KnownAddons;
  readonly installation: Installation;
}

/** From constructs to plain data. It reads the cluster, because addons detect what is installed and look objects up. */
export async function render(
  platform: PlatformRoot,
  source: ClusterSource,
  mode: PlanMode,
  { resolver = resolverIn(platform.directory), withStandIns, lastOutput, createdElsewhere }: RenderOptions,
): Promise<Rendered> {
  if (!withStandIns) checkNeededInputs(platform, targetOf(mode.consumer), mode.addons);
  const identity = identityOf(platform);
  const addons = addonsUnder(platform);
  const outputs = new PlanOutputs(platform);
  const knownAddons = knownAddonsIn(platform);
  const reads = [
    ...addons.flatMap((addon) => (addon.unfilledOptions ? [] : needsOfUse(describeAddon(addon)))),
    ...needsOfKnowledge(knownAddons),
  ];
  const reading = readInstallation(identity, source, reads);
  parseAhead(manifestTextsOf(addons, platform), reading);
  const { installation, cluster } = await reading;
  const { inventory = EMPTY_INVENTORY } = installation;
  const ownership = ownershipIn(cluster, { platform: identity, inheritances: [] }, installation);
  const inspection = new Inspection(source, cluster, ownership, knownAddons);

  const setting: AddonInputs = {
    isChosen: (addon) => mode.addons?.includes(addon) ?? true,
    addonIds: () => addons.flatMap((addon) => (addon.unfilledOptions ? [] : describeAddon(addon).addonId)),
    customizationOf: (name) =>
      customizationOf(
        platform,
        addons.find((addon) => nameOf(addon) === name),
      ),
    inspection,
    consumer: mode.consumer,
    definers: [],
    directory: platform.directory,
    clusterName: platform.fleetEntry?.name,
    provided: new Map(),
    resolver,
    lastOutput,
    inventory,
    outputs,
    onExisting: platform.settings.onExisting,
    isTakenOver: (key) => ruleFor(platform, key)?.onExisting === 'adopt',
  };
  const rendered = await renderInOrder(addons, setting);
  const { own, problems } = await ownObjects(platform, rendered, inspection, inventory);
  const { sources, ...declared } = declareAll(platform, rendered, own, setting, { cluster, createdElsewhere });
  const declarations = [...declared.addons, declared.own].flatMap((one) => one.declarations);
  const keys = declarations.map(({ object }) => keyOf(object));

  const needsHome = (!inventory.id && inventory.home !== undefined) || (!identity.id && mode.consumer.recordsRun);
  const desired: Desired = {
    version: DESIRED_VERSION,
    platform: identity,
    home: needsHome ? homeOf(platform.directory) : undefined,
    ...declared,
    dependencies: dependenciesIn(platform, rendered, sources, declarations),
    removals: removalsIn(platform, rendered),
    inheritances: inspection.ownership.inheritances,
    reads: inspection.needsBeside(reads),
    knowledge: storedKnowledge(knownAddons),
    problems: [
      ...outputs.problems.values(),
      ...problems,
      ...leftOutProblems(rendered, declarations, setting),
      ...(rendered.some(({ whyLeftOut }) => whyLeftOut) ? [] : unusedRules(platform, keys)),
    ],
  };
  return { desired, tree: { sources, rendered }, knownAddons, installation };
}

function* manifestTextsOf(addons: readonly Addon[], platform: PlatformRoot): Generator<string> {
  for (const { definition, options, unfilledOptions, directory = platform.directory } of addons)
    for (const path of unfilledOptions ? [] : (definition.manifestPaths?.(options) ?? []))
      yield* manifestTextsAt(resolveInCluster(path, directory, platform.fleetEntry?.name));
}
