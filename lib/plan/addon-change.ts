import { CRD, NAMESPACE, parseKey } from '../kubernetes/objects/identity';
import { isSameAddon } from '../model/inventory';
import type { AddonOutcome } from '../model/declaration';
import { isOutsideChange } from '../model/outside';
import type { Plan } from '../model/plan';
import { isChange, isManagedStep, type Step } from '../model/step';
import { groupBy, lookUp } from '../support/collections';
import { type AddonVersions, directionOf, versionsIn } from './addon-versions';

/** What a plan does to an addon that is neither reused nor blocked. */
export interface AddonChange {
  /** `update` is any change that is not known to be one to a newer or an older version. */
  readonly change: 'install' | 'take-over' | 'upgrade' | 'downgrade' | 'update' | 'unchanged';
  /** Left out unless a version is known, and is new to the cluster. */
  readonly versions?: AddonVersions;
}

/** An addon that the inventory lists, and the config no longer does. */
export interface RemovedAddon {
  readonly name: string;
  readonly blocked?: true;
}

/** By the addon's name. */
export function addonChangesOf(plan: Plan): Map<string, AddonChange> {
  const stepsOf = groupBy(plan.steps, ({ addon }) => addon);
  const installed = plan.addons.filter(({ action }) => action === 'install');
  return new Map(installed.map((addon) => [addon.name, changeOf(addon, stepsOf.get(addon.name) ?? [], plan)]));
}

function changeOf(addon: AddonOutcome, steps: readonly Step[], plan: Plan): AddonChange {
  const isInstalled = wasInstalled(addon, steps, plan);
  const changesOutside = plan.outside.some((step) => step.addon === addon.name && isOutsideChange(step));
  if (isInstalled && !steps.some(isChange) && !changesOutside) return { change: 'unchanged' };
  const recorded = lookUp(plan.previousInventory.chartVersions, addon.name);
  const found = versionsIn(addon.name, steps.filter(isManagedStep), lookUp(plan.sources, addon.name) ?? [], recorded);
  const versions = found?.from !== undefined && found.from !== found.to ? found : undefined;
  if (isInstalled) return { change: (versions && directionOf(versions)) ?? 'update', versions };
  if (takesOver(steps)) return { change: 'take-over', versions };
  return { change: 'install', versions: found?.of === 'chart' ? { of: 'chart', to: found.to } : undefined };
}

/** Whether something of it is ours already. Addons share namespaces, so those count only where there is nothing else. */
function wasInstalled(addon: AddonOutcome, steps: readonly Step[], { previousInventory }: Plan): boolean {
  const listed = steps.filter((step) => 'entry' in step && !step.entry.isAddonReused);
  const own = listed.filter(({ key }) => parseKey(key).kind !== NAMESPACE);
  const isOurs = ({ key, action }: Step): boolean =>
    action === 'update' ||
    action === 'unchanged' ||
    // What is inherited from a release, and dropped at once, has no entry yet.
    ((action === 'delete' || action === 'release') && lookUp(previousInventory.objects, key) !== undefined);
  if (own.length > 0) return own.some(isOurs);
  return listed.some(isOurs) || lookUp(previousInventory.addons, addon.name)?.summary?.isReused === false;
}

/** A new installation often adopts its namespace, and CRDs that were left behind. */
function takesOver(steps: readonly Step[]): boolean {
  const ignored = steps.some(({ action }) => action === 'create') ? [NAMESPACE, CRD] : [NAMESPACE];
  return steps.some(({ key, action }) => action === 'adopt' && !ignored.includes(parseKey(key).kind));
}

export function removedAddonsOf({ steps, outside, addons, platform, previousInventory }: Plan): RemovedAddon[] {
  const staying = new Set([platform.name, ...addons.map(({ name }) => name)]);
  const leaving = steps.filter(({ key, addon, action }) => {
    if (staying.has(addon) || action === 'patch') return false;
    const entry = lookUp(previousInventory.objects, key);
    // An entry that was stored without a name may be of an addon that stays.
    return entry !== undefined && !(entry.unnamed && addons.some((one) => isSameAddon(entry, one)));
  });
  const leavingOutside = outside.filter(({ addon }) => !staying.has(addon));
  return [...groupBy([...leaving, ...leavingOutside], ({ addon }) => addon)].map(([name, own]) => ({
    name,
    blocked: own.some(({ action }) => action === 'blocked') ? true : undefined,
  }));
}
