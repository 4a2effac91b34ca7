import { isController } from '../../cluster/dependants/kinds';
import { ANOTHER_NAME } from '../../cluster/inventory/identity';
import type { Cluster } from '../../cluster/snapshot/cluster';
import { CRD, keyOf, parseKey } from '../../kubernetes/objects/identity';
import { isEmpty } from '../../kubernetes/objects/object';
import type { AddonOutcome, Declaration } from '../../model/declaration';
import type { Removals } from '../../model/desired';
import {
  entriesOf,
  hasInstance,
  type Inventory,
  isManaged,
  type Listed,
  mayBeOf,
  type PlatformIdentity,
  recordOf,
} from '../../model/inventory';
import { error, type Problem } from '../../model/problem';
import { groupBy, unique } from '../../support/collections';
import { listOf } from '../../support/text';
import { isDisabled, isShareable } from '../deletion/mass-delete';

export interface UnrelatedInput {
  readonly platform: PlatformIdentity;
  /** Without the objects that this plan takes over. */
  readonly stored: Inventory;
  /** Where the config lives, as in `Inventory.home`. */
  readonly home?: string;
  readonly cluster: Cluster;
  readonly declarations: readonly Declaration[];
  readonly addons: readonly AddonOutcome[];
  readonly removals: Removals;
}

/**
 * Tells another team's config by its content, where ids are missing or were copied: it brings objects of its own, and
 * knows nothing of what the inventory lists.
 */
export function unrelatedConfig(input: UnrelatedInput): Problem | undefined {
  if (input.removals.isRollback || isEmpty(input.stored.objects)) return undefined;
  const lost = [...allThatTells(input), ...replacedFromElsewhere(input)];
  if (lost.length === 0) return undefined;
  const names = listOf(unique(lost.map(([, entry]) => entry.addon)).sort(), 5);
  return error(
    'mass-delete',
    `Platform ${input.platform.name} in this cluster has ${names}, of which this config declares nothing. It may be another team's config with the same name.`,
    `${ANOTHER_NAME} To replace addons, keep their entries with "enabled: false" for one apply. To go ahead as it is, pass --allow-mass-delete.`,
  );
}

/** The addons that a config swaps for others, where neither an id nor its place shows that they are its own. */
function replacedFromElsewhere(input: UnrelatedInput): Listed[] {
  const { stored, cluster, declarations, addons, removals } = input;
  if (stored.id || isAtHome(input)) return [];
  const own = Object.entries(stored.objects).filter(([key, entry]) => isManaged(entry) && !isShareable(key));
  const ownKeys = new Set(own.map(([key]) => key));
  const wanted = declarations.filter(({ object, skip }) => skip === undefined && !isShareable(keyOf(object)));
  const bringsAddon = [...groupBy(wanted, ({ addon }) => addon).values()].some((ofAddon) =>
    ofAddon.every(({ object }) => !ownKeys.has(keyOf(object))),
  );
  if (!bringsAddon) return [];

  const declared = new Set(declarations.map(({ object }) => keyOf(object)));
  const live = new Set(cluster.snapshot.objects.map(keyOf));
  const crds = Object.entries(stored.objects).filter(([key]) => parseKey(key).kind === CRD && declared.has(key));
  const movedOperators = new Set(crds.map(([, entry]) => entry.addon));
  const isLost = ([key, entry]: Listed): boolean => {
    const namesake = addons.find((addon) => addon.name === entry.addon || mayBeOf(entry, addon));
    if (!live.has(key) || (namesake && namesake.action !== 'install')) return false;
    // With no record, a swap is as likely as a stranger, so only what costs most to lose stops the run.
    const goesOn = namesake !== undefined || movedOperators.has(entry.addon);
    return stored.home !== undefined || (!goesOn && (isController(key) || parseKey(key).kind === 'Secret'));
  };
  return [...groupBy(own, ([, entry]) => entry.addon).values()]
    .filter((listed) => !listed.some(([key, entry]) => declared.has(key) || isDisabled(entry, removals)))
    .flatMap((listed) => listed.filter(isLost));
}

/** What the inventory lists of its own, if the config knows none of it. */
function allThatTells(input: UnrelatedInput): Listed[] {
  const { platform, stored, cluster, declarations, addons, removals } = input;
  const isSameConfig = (platform.id !== undefined && platform.id === stored.id) || isAtHome(input);
  // The id would lock the rightful config out, so this takes more evidence.
  const setsId = platform.id !== undefined && !isSameConfig;
  const brought = declarations.filter(
    ({ object, skip }) => skip === undefined && !Object.hasOwn(stored.objects, keyOf(object)),
  );
  // An addon that is reused or blocked may declare nothing.
  const bringsAddon = addons.some(
    ({ name, action }) =>
      action !== 'install' && !recordOf(stored, name).summary && entriesOf(stored, name).length === 0,
  );
  if (removals.isDestroy || (brought.length === 0 && !bringsAddon && !setsId)) return [];

  const managed = Object.entries(stored.objects).filter(([, entry]) => isManaged(entry));
  const own = managed.filter(([key]) => !isShareable(key));
  let telling = own.length === 0 && setsId ? managed : own;
  // Any two teams may both ask for an ingress controller.
  const providers = new Set(addons.filter(({ provides }) => provides.length > 0).map(({ name }) => name));
  const bringsApp = brought.some(({ addon, object }) => !providers.has(addon) && !isShareable(keyOf(object)));
  const apps = telling.filter(([, entry]) => !providers.has(entry.addon));
  if (!isSameConfig && bringsApp && apps.length > 0) telling = apps;

  const declared = new Set(declarations.map(({ object }) => keyOf(object)));
  if (telling.some(([key, entry]) => declared.has(key) || isDisabled(entry, removals))) return [];
  const isDeclaredAgain = ([key, entry]: Listed): boolean => {
    const isIt = (addon: string, addonId: string): boolean =>
      addonId === entry.addonId && (hasInstance(addonId) || entry.unnamed !== undefined || addon === entry.addon);
    const objects = declarations.filter(({ addon, addonId }) => isIt(addon, addonId)).map(({ object }) => object);
    if (objects.length === 0) return addons.some(({ name, addonId }) => isIt(name, addonId));
    if (isSameConfig || hasInstance(entry.addonId) || providers.has(entry.addon)) return true;
    return !setsId && objects.some(({ metadata }) => metadata.namespace === parseKey(key).namespace);
  };
  const live = new Set(cluster.snapshot.objects.map(keyOf));
  return telling.some(([key]) => live.has(key)) && !telling.some(isDeclaredAgain) ? telling : [];
}

/** Whether a config is plainly the inventory's, with no id to say so: it has most of each addon that is listed. */
export function declaresEachAddon({ stored, declarations, removals }: UnrelatedInput): boolean {
  const declared = new Set(declarations.map(({ object }) => keyOf(object)));
  const own = Object.entries(stored.objects).filter(([key, entry]) => isManaged(entry) && !isShareable(key));
  const isKnown = ([key, entry]: Listed): boolean => declared.has(key) || isDisabled(entry, removals);
  const addons = [...groupBy(own, ([, entry]) => entry.addon).values()];
  return (
    own.some(([key]) => declared.has(key)) &&
    addons.every((listed) => listed.filter(isKnown).length > listed.length / 2)
  );
}

function isAtHome({ stored, home }: UnrelatedInput): boolean {
  return home !== undefined && home === stored.home;
}
