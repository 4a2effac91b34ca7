import type { Cluster } from '../../cluster/snapshot/cluster';
import type { PlatformRoot } from '../../constructs/platform-root';
import { objectsIn, objectsUnder } from '../../constructs/tree';
import { keyOf } from '../../kubernetes/objects/identity';
import type { Declaration } from '../../model/declaration';
import type { Declared, Desired, DesiredAddon } from '../../model/desired';
import { PLATFORM_ADDON_ID } from '../../model/inventory';
import type { PlanMode } from '../../model/plan';
import { BrownfieldError } from '../../support/errors';
import { LIMITS } from '../../support/limits';
import type { AddonInputs, RenderedAddon } from '../addons/render-addon';
import { capabilityIn } from '../addons/rendering';
import { reusedIfCreatedElsewhere } from './created-elsewhere';
import { customize, type Customized } from './customize';
import { type Batch, declare } from './declarations';
import type { Source } from './dependencies';
import { keepFinishedJobs } from './finished-jobs';
import { mergeRepeatedItems } from './repeated-items';
import { crdsByKind, scoper } from './scope';

/** Gives the addons' objects, and the platform's own, their final form. */
export function declareAll(
  platform: PlatformRoot,
  rendered: readonly RenderedAddon[],
  setting: AddonInputs,
  { cluster, mode }: { cluster: Cluster; mode: PlanMode },
): Pick<Desired, 'addons' | 'own'> & { sources: Source[] } {
  const { outputs } = setting;
  const placed = [...objectsUnder(platform), ...objectsIn(platform.managed ?? [])];
  const own = placed.map((one) => ({ ...one, options: {} }));
  const objects = [...rendered.flatMap(({ added }) => added), ...own].map(({ object }) => object);
  if (objects.length > LIMITS.objects) {
    const fault = `Platform ${platform.name} declares ${objects.length} objects, more than the limit of ${LIMITS.objects}.`;
    throw new BrownfieldError(fault, 'Split it into several platforms.');
  }
  const crds = crdsByKind(cluster, objects);
  const inScope = scoper(cluster, crds);
  const sources: Source[] = [];

  const declareBatch = (batch: Batch): Declaration[] => {
    const filled = batch.added.map((one) => ({ ...one, object: outputs.fill(one.object, one.place) }));
    const declared = declare(platform, { ...batch, added: filled }, inScope, (name) => capabilityIn(setting, name));
    declared.forEach(({ object }, index) => {
      const added = batch.added[index];
      if (added?.construct) sources.push({ construct: added.construct, key: keyOf(object), rendered: added.object });
    });
    return declared;
  };
  const finish = (customized: Customized): Declared => {
    const { declarations, problems } = keepFinishedJobs(mergeRepeatedItems(customized));
    return { declarations: declarations.map((one) => reusedIfCreatedElsewhere(one, mode)), problems };
  };

  const addons = rendered.map(({ addon: { common }, outcome, added, ...one }): DesiredAddon => {
    const declared = declareBatch({
      addon: outcome.name,
      addonId: outcome.addonId,
      onExisting: common.onExisting,
      added,
    });
    const customized = customize(declared, outputs.fill(common, `Addon ${outcome.name}`), outcome, crds);
    const { declarations, problems } = finish(customized);
    const { parts, provided, sources: renderedFrom } = one;
    return { outcome, declarations, parts, provided, sources: renderedFrom, problems: [...one.problems, ...problems] };
  });
  const declarations = declareBatch({ addon: platform.name, addonId: PLATFORM_ADDON_ID, added: own });
  return { addons, own: finish({ declarations, problems: [] }), sources };
}
