import type { Cluster } from '../../cluster/snapshot/cluster';
import { crdsByKind, scoper } from '../../cluster/snapshot/scope';
import type { PlatformRoot } from '../../constructs/platform-root';
import { keyOf, type KindId, kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { type KubeObject, omit } from '../../kubernetes/objects/object';
import type { Declaration } from '../../model/declaration';
import type { Declared, Desired, DesiredAddon } from '../../model/desired';
import { addonIdentityOf, PLATFORM_ADDON_ID } from '../../model/inventory';
import { apiCapability } from '../../plan/capabilities/api-capability';
import { BrownfieldError } from '../../support/errors';
import { LIMITS } from '../../support/limits';
import type { AddonInputs, RenderedAddon } from '../addons/render-addon';
import { type Added, capabilityIn } from '../addons/rendering';
import { type CreatedElsewhere, reusedIfCreatedElsewhere } from './created-elsewhere';
import { customizationOf, customize, type Customized } from './customize';
import { type Batch, declare } from './declarations';
import type { Source } from './dependencies';
import { keepFinishedJobs } from './finished-jobs';
import { mergeRepeatedItems } from './repeated-items';
import { finishRollbackHooks } from './rollback-hooks';

/** Gives the addons' objects, and the platform's own, their final form. */
export function declareAll(
  platform: PlatformRoot,
  rendered: readonly RenderedAddon[],
  own: readonly Added[],
  setting: AddonInputs,
  { cluster, createdElsewhere }: { cluster: Cluster; createdElsewhere?: CreatedElsewhere },
): Pick<Desired, 'addons' | 'own'> & { sources: Source[] } {
  const { outputs } = setting;
  const objects = [...rendered.flatMap(({ added }) => added), ...own].map(({ object }) => object);
  if (objects.length > LIMITS.objects) {
    const fault = `Platform ${platform.name} declares ${objects.length} objects, more than the limit of ${LIMITS.objects}.`;
    throw new BrownfieldError(fault, 'Split it into several platforms.');
  }
  const crds = crdsByKind(cluster, objects);
  const inScope = scoper(cluster, crds);
  const sources: Source[] = [];

  const declareIn = (scope: typeof inScope, batch: Batch): Declaration[] => {
    const added = batch.added.map((one) => ({ ...one, object: outputs.fill(one.object, one.place) }));
    return declare(platform, { ...batch, added }, scope, (name) => capabilityIn(setting, name));
  };
  const isLate = (kind: KindId): boolean =>
    setting.provided.has(apiCapability(kind)) && !crds.has(kind) && !(kind in cluster.snapshot.served);

  const declareBatch = (batch: Batch, custom: (declarations: Declaration[]) => Customized): Declared => {
    const finish = (declared: Declaration[]): Customized => {
      const { declarations, problems } = keepFinishedJobs(mergeRepeatedItems(custom(declared)));
      return { declarations: declarations.map((one) => reusedIfCreatedElsewhere(one, createdElsewhere)), problems };
    };
    const declared = declareIn(inScope, batch);
    const inOtherScope: Record<ObjectKey, Declaration> = {};
    declared.forEach(({ object }, index) => {
      const added = batch.added[index];
      if (added?.construct) sources.push({ construct: added.construct, key: keyOf(object), rendered: added.object });
      if (!added || !isLate(kindOf(object))) return;
      const [other] = finish(declareIn(withOtherScope, { ...batch, added: [added] })).declarations;
      if (other) inOtherScope[keyOf(object)] = other;
    });
    return { ...finish(declared), inOtherScope };
  };

  const addons = rendered.map(({ addon, outcome, added, ...one }): DesiredAddon => {
    const batch = { addon: outcome.name, ...addonIdentityOf(outcome), onExisting: addon.common.onExisting, added };
    const custom = (declarations: Declaration[], others?: KubeObject[]): Customized =>
      customize(
        declarations,
        outputs.fill(customizationOf(platform, addon), `Addon ${outcome.name}`),
        outcome,
        crds,
        others,
      );
    const forRollback = one.rollbackHooks
      .filter(({ isShared }) => !isShared)
      .map(({ object, namespace }) => inScope(object, namespace));
    const declared = declareBatch(batch, (declarations) => custom(declarations, forRollback));
    const hooks = finishRollbackHooks(one.rollbackHooks, outcome, (hook) =>
      mergeRepeatedItems(custom(declareIn(inScope, { ...batch, added: [hook] }))),
    );
    const problems = [...one.problems, ...declared.problems, ...hooks.problems];
    return { ...declared, ...hooks, outcome, parts: one.parts, provided: one.provided, sources: one.sources, problems };
  });
  const ownBatch = { addon: platform.name, addonId: PLATFORM_ADDON_ID, added: own };
  const customOwn = (declarations: Declaration[]): Customized =>
    customize(declarations, customizationOf(platform), { name: platform.name, action: 'install' }, crds);
  return { addons, own: declareBatch(ownBatch, customOwn), sources };
}

function withOtherScope(object: KubeObject, fallback: string): KubeObject {
  const { name, namespace } = object.metadata;
  const rest = omit(object.metadata, ['namespace']);
  return { ...object, metadata: { name, ...(namespace === undefined ? { namespace: fallback } : {}), ...rest } };
}
