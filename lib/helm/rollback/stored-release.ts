// An addon as one of Helm's own records has it. The record holds all that Helm rendered, so this needs no chart.

import type { Cluster } from '../../cluster/snapshot/cluster';
import { scoper } from '../../cluster/snapshot/scope';
import { isKeptByHelm } from '../../cluster/owners/keep-marks';
import { CRD, keyOf, kindOf, NAMESPACE, type ObjectKey } from '../../kubernetes/objects/identity';
import { normalize } from '../../kubernetes/objects/normalize';
import { at, type KubeObject, withValueAt } from '../../kubernetes/objects/object';
import type { Declaration } from '../../model/declaration';
import type { DesiredAddon } from '../../model/desired';
import { addonIdentityOf } from '../../model/inventory';
import { readOutput } from '../chart/output';
import { asRollbackHook } from '../hooks/declare-rollback-hooks';
import { hooksOn } from '../hooks/later-hooks';
import { ROLLBACK_EVENTS } from '../hooks/marks';
import { isIdOfRelease, isOwnObject } from '../records/own-objects';
import type { StoredRelease } from '../records/read';
import { storedChartOf } from '../records/stored-chart';
import { objectsOf } from '../records/stored-objects';
import { afterUndoneTakeOver, INHERITED } from './declarations';

/** With the record's rollback hooks and chart. */
export function withStoredHooks(addon: DesiredAddon, stored: StoredRelease, cluster: Cluster): DesiredAddon {
  const inScope = scoper(cluster, new Map());
  const { name, version } = storedChartOf(stored);
  const rollbackHooks = hooksOn(ROLLBACK_EVENTS, readOutput(stored.hooks).rollbackHooks).map((hook) =>
    asRollbackHook({ ...hook, object: inScope(normalize(hook.object), stored.namespace) }),
  );
  return { ...addon, rollbackHooks, sources: [{ type: 'chart', name, version }] };
}

/** Helm adds this label as it sends an object. It is no part of what the take-over has changed. */
export function withoutHelmsLabel(addon: DesiredAddon, manifests: ReadonlyMap<ObjectKey, KubeObject>): DesiredAddon {
  const path = ['metadata', 'labels', 'app.kubernetes.io/managed-by'];
  const declarations = addon.declarations.map((one) => {
    const manifest = manifests.get(keyOf(one.object));
    return manifest ? { ...one, object: normalize(withValueAt(one.object, path, at(manifest, ...path))) } : one;
  });
  return { ...addon, declarations };
}

/**
 * With the record's manifest too.
 * @param addon As the take-over found it.
 * @param newest The objects of Helm's last revision. As in its own rollback, the hooks stay.
 */
export function withStoredManifest(
  addon: DesiredAddon,
  stored: StoredRelease,
  newest: { readonly manifests: ReadonlyMap<ObjectKey, unknown>; readonly hooks: readonly ObjectKey[] },
  cluster: Cluster,
): DesiredAddon {
  const result = withStoredHooks(addon, stored, cluster);
  const manifests = objectsOf(stored.manifest, stored, cluster);
  const known = new Map(addon.declarations.map((one) => [keyOf(one.object), one]));
  const ofHooks = new Map(result.rollbackHooks?.map(({ object }) => [keyOf(object), object]));
  const staying = [...known].flatMap(([key, one]): Declaration[] => {
    const kind = kindOf(one.object);
    if (isOwnObject(key)) return [afterUndoneTakeOver(one, `${INHERITED}${stored.revision}`) ?? one];
    if (kind === NAMESPACE) return [one];
    // Such as cert-manager's issuers.
    const isBesideChart = !isIdOfRelease(addon.outcome.addonId) && !newest.manifests.has(key);
    if (manifests.has(key) || !(kind === CRD || newest.hooks.includes(key) || isBesideChart)) return [];
    return [{ ...one, object: (kind === 'Secret' ? undefined : ofHooks.get(key)) ?? one.object }];
  });

  // A certificate that stayed as it is now would not match the authority that the manifest gives a webhook.
  const keepsPasswords = addon.declarations.every(
    ({ object, handling: { generated = [] } }) =>
      kindOf(object) === 'Secret' || generated.every(({ path }) => path.includes('annotations')),
  );
  const declare = (object: KubeObject): Declaration => {
    const { handling = {}, ...rest } = known.get(keyOf(object)) ?? {};
    return {
      ...addonIdentityOf(addon.outcome),
      addon: addon.outcome.name,
      onExisting: 'auto',
      ...rest,
      object,
      place: `revision ${stored.revision} of the Helm release ${stored.namespace}/${stored.name}`,
      handling: {
        ...handling,
        retain: handling.retain === true || isKeptByHelm(object),
        generatedKeys: keepsPasswords ? handling.generatedKeys : undefined,
      },
    };
  };
  const stays = new Set(staying.map(({ object }) => keyOf(object)));
  const declared = [...manifests].filter(([key]) => !stays.has(key)).map(([, object]) => declare(object));
  return { ...result, declarations: [...staying, ...declared], inOtherScope: {} };
}
