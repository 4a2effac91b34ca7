import { Ownership } from '../../cluster/owners/ownership';
import { clusterOf, Unknown } from '../../cluster/snapshot/cluster';
import type { ClusterSource } from '../../cluster/snapshot/source';
import { type Addon, asErrorOfAddon } from '../../constructs/addon';
import type { PlatformRoot } from '../../constructs/platform-root';
import { addonsUnder, allAddonsUnder } from '../../constructs/tree';
import { isList } from '../../kubernetes/objects/object';
import { EXECUTOR } from '../../model/consumer';
import { DEFAULT_INVENTORY_NAMESPACE } from '../../model/inventory';
import { findableCapabilities } from '../../plan/capabilities';
import { type DeclaredProvider, diagnose, type Diagnosis } from '../../plan/capabilities/diagnosis';
import type { Provision } from '../../plan/capabilities/provision';
import { BrownfieldError } from '../../support/errors';
import { Inspection } from './inspection';
import { knownAddonsIn, needsOfKnowledge } from './known-addons';
import { describeAddon, type DescribedAddon, nameOf } from './order';
import { Rendering } from './rendering';
import { needsOfUse } from './use';

/** What a cluster has and lacks, as far as the built-in addons and those of these platforms can tell. */
export async function diagnoseCluster(
  source: ClusterSource,
  platforms: readonly PlatformRoot[] = [],
): Promise<Diagnosis> {
  const knownAddons = knownAddonsIn(...platforms);
  const findable = findableCapabilities(knownAddons);
  // Without `knowledge`, an addon's `detect` is the only sign of what it provides.
  const detectors = platforms
    .flatMap(allAddonsUnder)
    .filter(({ definition, unfilledOptions }) => !definition.knowledge && definition.provides && !unfilledOptions)
    .map((addon) => describeAddon(addon))
    .filter(({ detect }) => detect);
  const cluster = clusterOf(await source.cover([...needsOfKnowledge(knownAddons), ...detectors.flatMap(needsOfUse)]));
  const nobody = new Ownership({ cluster, platform: { name: '', inventoryNamespace: DEFAULT_INVENTORY_NAMESPACE } });
  const inspection = new Inspection(source, cluster, nobody, knownAddons);
  for (const use of detectors) {
    const provides = use.provides.filter((capability) => !findable.includes(capability));
    const sign = { product: use.definition.name, provides, find: await detectorOf(use, inspection) };
    knownAddons.set(sign.product, { signs: [sign], suggestedFor: provides });
  }
  return diagnose(cluster, knownAddons, platforms.flatMap(providersIn));
}

function providersIn(platform: PlatformRoot): DeclaredProvider[] {
  const enabled = new Set(addonsUnder(platform));
  return allAddonsUnder(platform).map((addon) => ({
    name: nameOf(addon),
    provides: providedBy(addon),
    isEnabled: enabled.has(addon),
  }));
}

/** Options that wait for other addons' outputs cannot be given to a function yet. */
function providedBy(addon: Addon): readonly string[] {
  const { definition, common, unfilledOptions } = addon;
  if (typeof definition.provides === 'function' && !unfilledOptions) return describeAddon(addon).provides;
  return [...(isList(definition.provides) ? definition.provides : []), ...(common.provides ?? [])];
}

async function detectorOf(use: DescribedAddon, inspection: Inspection): Promise<() => Provision | undefined> {
  const { name, addonId, definition, options, givenOptions, addon } = use;
  const refuse = (): never => {
    throw new BrownfieldError('"detect" may only read the cluster.', 'Move the rest to "render".');
  };
  const rendering = new Rendering(
    { name, addonId, requires: () => use.requires },
    {
      inspection,
      consumer: EXECUTOR,
      isChosen: () => false,
      definers: [],
      directory: addon.directory ?? '.',
      resolver: { file: refuse, chart: refuse },
      provided: new Map(),
    },
  );
  try {
    const found = await rendering.run({ options, givenOptions, shift: 0, include: refuse }, (context) =>
      use.detect?.(context),
    );
    return () => found;
  } catch (cause) {
    if (!Unknown.is(cause)) throw asErrorOfAddon(name, definition, cause);
    return () => {
      throw cause;
    };
  }
}
