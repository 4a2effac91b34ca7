import type { Cluster } from '../../cluster/cluster';
import { ANOTHER_NAME } from '../../cluster/identity';
import {
  addonOf,
  baseGroup,
  type Entry,
  type Inventory,
  isManaged,
  type PlatformIdentity,
} from '../../cluster/inventory';
import { groupBy, unique } from '../../collections';
import { keyOf, type ObjectKey, parseKey } from '../../kubernetes/identity';
import { listOf } from '../../text';
import type { AddonOutcome, Declaration } from '../declaration';
import { error, type Problem } from '../problem';
import { isDisabled, isShareable, type Removals } from './mass-delete';

export interface UnrelatedInput {
  readonly platform: PlatformIdentity;
  /** Without the objects that this plan takes over. */
  readonly stored: Inventory;
  readonly cluster: Cluster;
  readonly declarations: readonly Declaration[];
  readonly addons: readonly AddonOutcome[];
  readonly removals: Removals;
}

type Listed = readonly [ObjectKey, Entry];

/**
 * Tells another team's config by its content, where ids are missing or were copied: it brings objects of its own, and
 * knows nothing of what the inventory lists.
 */
export function unrelatedConfig(input: UnrelatedInput): Problem | undefined {
  const { platform, stored, cluster, declarations, addons, removals } = input;
  const hasSameId = platform.id !== undefined && platform.id === stored.id;
  // The id would lock the rightful config out, so this takes more evidence.
  const setsId = platform.id !== undefined && !hasSameId;
  const brought = declarations.filter(({ object, skip }) => skip === undefined && !stored.objects.has(keyOf(object)));
  // An addon that is reused or blocked may declare nothing.
  const bringsAddon = addons.some(
    ({ name, action }) =>
      action !== 'install' &&
      !stored.summaries.has(name) &&
      ![...stored.objects.values()].some((entry) => addonOf(entry) === name),
  );
  if (removals.isDestroy || (brought.length === 0 && !bringsAddon && !setsId)) return undefined;

  const managed = [...stored.objects].filter(([, entry]) => isManaged(entry));
  const own = managed.filter(([key]) => !isShareable(key));
  let telling = own.length === 0 && setsId ? managed : own;
  // Any two teams may both ask for an ingress controller.
  const providers = new Set(addons.filter(({ provides }) => provides.length > 0).map(({ name }) => name));
  const bringsApp = brought.some(({ addon, object }) => !providers.has(addon) && !isShareable(keyOf(object)));
  const apps = telling.filter(([, entry]) => !providers.has(addonOf(entry)));
  if (!hasSameId && bringsApp && apps.length > 0) telling = apps;

  const declared = new Set(declarations.map(({ object }) => keyOf(object)));
  if (telling.some(([key, entry]) => declared.has(key) || isDisabled(entry, removals))) return undefined;
  const isSameAddon = ([key, entry]: Listed): boolean => {
    const isIt = (addon: string, group: string): boolean =>
      baseGroup(group) === baseGroup(entry.group) && (hasInstance(group) || addon === (entry.addon ?? addon));
    const objects = declarations.filter(({ addon, group }) => isIt(addon, group)).map(({ object }) => object);
    if (objects.length === 0) return addons.some(({ name, group }) => isIt(name, group));
    if (hasSameId || hasInstance(entry.group) || providers.has(addonOf(entry))) return true;
    return !setsId && objects.some(({ metadata }) => metadata.namespace === parseKey(key).namespace);
  };
  const live = new Set(cluster.snapshot.objects.map(keyOf));
  if (!telling.some(([key]) => live.has(key)) || telling.some(isSameAddon)) return undefined;

  const names = listOf(unique(telling.map(([, entry]) => addonOf(entry))).sort(), 5);
  return error(
    'mass-delete',
    `Platform ${platform.name} in this cluster has ${names}, of which this config declares nothing. It may be another team's config with the same name.`,
    `${ANOTHER_NAME} To replace addons, keep their entries with "enabled: false" for one apply. To go ahead as it is, pass --allow-mass-delete.`,
  );
}

/** Whether a config is plainly the inventory's, with no id to say so: it has most of each addon that is listed. */
export function declaresEachAddon({ stored, declarations, removals }: UnrelatedInput): boolean {
  const declared = new Set(declarations.map(({ object }) => keyOf(object)));
  const own = [...stored.objects].filter(([key, entry]) => isManaged(entry) && !isShareable(key));
  const isKnown = ([key, entry]: Listed): boolean => declared.has(key) || isDisabled(entry, removals);
  const addons = [...groupBy(own, ([, entry]) => addonOf(entry)).values()];
  return (
    own.some(([key]) => declared.has(key)) &&
    addons.every((listed) => listed.filter(isKnown).length > listed.length / 2)
  );
}

/** Such a group names one release, whatever the addon is called. */
function hasInstance(group: string): boolean {
  return group.includes(':');
}
