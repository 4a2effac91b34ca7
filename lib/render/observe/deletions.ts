import { takeSurvey } from '../../cluster/dependants/take-survey';
import { findOtherPlatforms } from '../../cluster/inventory/platforms';
import { clusterOf } from '../../cluster/snapshot/cluster';
import type { ClusterSource } from '../../cluster/snapshot/source';
import { AddonPlatform, type PlatformRoot, whyMaybeCutOff } from '../../constructs/platform-root';
import { addonsUnder, allAddonsUnder } from '../../constructs/tree';
import { takenOverAndMissing } from '../../helm/take-over/taken-over';
import { keyOf, parseKey } from '../../kubernetes/objects/identity';
import { at } from '../../kubernetes/objects/object';
import type { Plan } from '../../model/plan';
import { isDeleteStep } from '../../model/step';
import { namespacesScaledDown } from '../../plan/checks/volume-loss';
import { classesLostWith } from '../../plan/deletion/class-controllers';
import type { Removals } from '../../plan/deletion/mass-delete';
import { plan, type PlanInput } from '../../plan/planner';
import { describeAddon, nameOf } from '../addons/order';
import type { RenderedAddon } from '../addons/render-addon';
import type { Resolved } from '../resolve';

/** Plans. Only if that may delete something, it reads what depends on those objects, and plans again. */
export async function planWithSurvey(input: PlanInput, { list }: ClusterSource): Promise<Omit<Resolved, 'cluster'>> {
  const { cluster, ownership } = input;
  const unchecked = plan(input);
  const deletions = unchecked.steps.filter(isDeleteStep);
  const keys = deletions.map(({ key }) => key);
  const context = { ...input, steps: unchecked.steps, inventory: ownership.inventory };
  const classes = deletions.flatMap((step) => classesLostWith(step, context)).map(keyOf);
  const scaledDownIn = namespacesScaledDown(input.declarations, cluster);

  const check = async (): Promise<Plan> => {
    if (keys.length + scaledDownIn.length === 0) return unchecked;
    const namespaces = keys.flatMap((key) => parseKey(key).namespace ?? []);
    const [survey, others, takenOver] = await Promise.all([
      list
        ? takeSurvey([{ keys, inventory: ownership.inventory, classes, scaledDownIn }], cluster, list)
        : cluster.snapshot.survey,
      findOtherPlatforms(ownership.platform, cluster, list, namespaces),
      input.removals.isEverything ? undefined : takenOverAndMissing(input, list),
    ]);
    return plan({ ...input, others, takenOver, cluster: clusterOf({ ...cluster.snapshot, survey }) });
  };
  return { plan: await check(), checkDeletionsAgain: check };
}

export function removalsIn(platform: PlatformRoot, rendered: readonly RenderedAddon[]): Removals {
  const enabled = new Set(addonsUnder(platform));
  const disabled = allAddonsUnder(platform).filter((addon) => !enabled.has(addon));
  const addonIds = new Set(rendered.map(({ addonId }) => addonId));
  const cutOff = whyMaybeCutOff(platform);
  return {
    // Version 1 of the inventory knows an addon by its group alone, which an enabled one may share.
    disabled: new Set(
      disabled.flatMap((addon) => {
        const addonId = addon.unfilledOptions ? undefined : describeAddon(addon).addonId;
        return addonId === undefined || addonIds.has(addonId) ? [nameOf(addon)] : [nameOf(addon), addonId];
      }),
    ),
    isEverything: platform.node.children.length === 0 && !platform.managed?.length && cutOff === undefined,
    isDestroy: emptiedFrom.has(platform),
    withEmptySource: new Set(
      rendered
        .filter(({ problems }) => problems.some(({ code }) => code === 'empty-source'))
        .map(({ outcome }) => outcome.name),
    ),
    emptyFiles: new Map(
      rendered
        .filter(({ emptyFiles }) => emptyFiles.length > 0)
        .map(({ outcome, emptyFiles }) => [outcome.name, emptyFiles]),
    ),
    cutOff,
    deleteHooks: deleteHookChoices(emptiedFrom.get(platform) ?? platform),
  };
}

const emptiedFrom = new WeakMap<PlatformRoot, PlatformRoot>();

/** The platform with nothing declared. Destroying is applying that, so the same rules protect it. */
export function emptied(platform: PlatformRoot, id: string | undefined = platform.settings.id): PlatformRoot {
  const { inventoryNamespace } = platform.settings;
  const empty = new AddonPlatform(platform.name, { id, inventoryNamespace }, platform.fleetEntry);
  emptiedFrom.set(empty, platform);
  return empty;
}

function deleteHookChoices(platform: PlatformRoot): Map<string, boolean> {
  return new Map(
    allAddonsUnder(platform).flatMap((addon) => {
      const choice = at(addon.options, 'deleteHooks');
      return typeof choice === 'boolean' ? [[nameOf(addon), choice]] : [];
    }),
  );
}
