import type { Ownership } from '../../cluster/owners/ownership';
import { type Cluster, unlessUnknown } from '../../cluster/snapshot/cluster';
import { type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { runsToCompletion } from '../../kubernetes/objects/kinds';
import type { Entry } from '../../model/inventory';
import type { ChartRole } from '../../model/observed';
import type { LiveObject } from '../../model/snapshot';
import type { Table } from '../../support/collections';
import { isIdOfRelease, isOwnObject, releaseRecordedIn } from '../records/own-objects';
import { isDataHookKind, TRANSIENT_ANNOTATION } from './marks';

/** All that the planner learns of hooks: what each object that is listed, and no longer wanted, is to its chart. */
export function chartRolesOf(ownership: Ownership, cluster: Cluster, wanted: ReadonlySet<ObjectKey>): Table<ChartRole> {
  const listed = Object.entries(ownership.inventory.objects);
  // The record of a release comes last, so it has an order above 0.
  const withCharts = new Set(
    listed.filter(([key, { order }]) => order > 0 && releaseRecordedIn(key)).map(([, { addonId }]) => addonId),
  );
  /** Hooks are retained when they are declared. This finds those that were taken over, and those of a brownfield that did not retain them. */
  const isHook = (key: ObjectKey, { addonId, order }: Entry, live: LiveObject): boolean => {
    if (ownership.inheritanceOf(live)?.hooks.includes(key)) return true;
    // A chart's ordinary objects have the order 0, unless another addon includes it and has shifted them.
    return isIdOfRelease(addonId) ? order !== 0 : order < 0 && withCharts.has(addonId);
  };

  return Object.fromEntries(
    listed.flatMap(([key, entry]) => {
      if (wanted.has(key)) return [];
      const { kind, name, namespace } = parseKey(key);
      const live = unlessUnknown(() => cluster.get(kind, name, namespace));
      if (!live) return [];
      const transient = live.metadata.annotations?.[TRANSIENT_ANNOTATION];
      const role: ChartRole = {
        isRun: isHookRun(key, entry),
        // A release's record that stayed would keep the next install from running its hooks.
        mustGo: transient === 'true' || isOwnObject(key),
        mayHoldData: transient === undefined && isDataHookKind(kind) && isHook(key, entry, live),
      };
      return Object.values(role).includes(true) ? [[key, role] as const] : [];
    }),
  );
}

/** A Job or a Pod with an order is a hook, which may be deleted once it has run. */
export function isHookRun(key: ObjectKey, { order }: Entry): boolean {
  return order !== 0 && runsToCompletion(parseKey(key).kind);
}
