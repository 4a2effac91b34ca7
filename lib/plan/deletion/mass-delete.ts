import { keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { stageOf } from '../../kubernetes/objects/kinds';
import type { Removals } from '../../model/desired';
import { type Entry, type Inventory, isManaged, mayBeOf } from '../../model/inventory';
import { error } from '../../model/problem';
import { type DeleteStep, isDeleteStep, type Step } from '../../model/step';
import { lookUp, unique } from '../../support/collections';
import { countOf, listOf } from '../../support/text';
import type { Facts } from '../input';
import { listKeys } from './data';
import { blockedDeletion } from './outcome';

export interface MassDeleteInput extends Pick<
  Facts,
  'platform' | 'stored' | 'declarations' | 'addons' | 'removals' | 'chartRoles' | 'takenOver'
> {
  /** Under the addons' present names. */
  readonly inventory: Inventory;
}

/** Deletions that a mishap would explain better than the user's will. */
interface Suspicion {
  readonly steps: readonly DeleteStep[];
  readonly cause: string;
  readonly remedy: string;
}

type Check = (steps: readonly DeleteStep[], input: MassDeleteInput) => Suspicion | undefined;

const MANY = 3;
const SAY_SO = 'To remove addons, set "enabled: false" or write "addons: []".';

/** Blocks the deletions that follow only from something being absent from the input. */
export function blockMassDeletion(steps: readonly Step[], input: MassDeleteInput): readonly Step[] {
  const { inventory, removals } = input;
  let unexplained = steps.filter(isDeleteStep).filter(({ key, entry }) => {
    const wasAgreedBefore = inventory.objects[key]?.flags.includes('deleted');
    return !wasAgreedBefore && !isDisabled(entry, removals);
  });
  if (removals.isEverything || unexplained.length === 0) return steps;

  const blocked = new Map<Step, Step>();
  const checks = [fromEmptyFiles, ofCutOffList, ofTakenOver, ofEmptyAddons, ofAllThatIsListed];
  for (const check of removals.isRollback ? [ofTakenOver] : checks) {
    const suspicion = check(unexplained, input);
    if (!suspicion || suspicion.steps.length === 0) continue;
    const { steps: suspects, cause, remedy } = suspicion;
    const problem = error(
      'mass-delete',
      `${countOf(suspects.length, 'object')} would be deleted (${listKeys(suspects.map(({ key }) => key))}), and the input looks broken: ${cause}.`,
      `${remedy} To go ahead as it is, pass --allow-mass-delete.`,
    );
    for (const step of suspects) blocked.set(step, blockedDeletion(step, `it would be deleted, but ${cause}`, problem));
    unexplained = unexplained.filter((step) => !blocked.has(step));
  }
  return steps.map((step) => blocked.get(step) ?? step);
}

export function isDisabled(entry: Entry, { disabled }: Removals): boolean {
  return disabled.includes(entry.addon) || disabled.includes(entry.addonId);
}

/** Strangers declare the same namespaces and CRDs, so these say little about whose config it is. */
export function isShareable(key: ObjectKey): boolean {
  return stageOf(parseKey(key).kind) === 'retained';
}

const fromEmptyFiles: Check = (steps, { addons, removals, chartRoles }) => {
  const emptyFiles = new Map(removals.emptyFiles.map(({ addon, paths }) => [addon, paths]));
  const affected = addons.filter(({ name }) => emptyFiles.has(name));
  const suspects = steps.filter(
    (step) => !chartRoles[step.key]?.isRun && affected.some((addon) => mayBeOf(step.entry, addon)),
  );
  const files = affected
    .filter((addon) => suspects.some((step) => mayBeOf(step.entry, addon)))
    .flatMap(({ name }) => emptyFiles.get(name) ?? []);
  return {
    steps: suspects,
    cause: `there is nothing in ${listOf(files, 5)}`,
    remedy: 'Restore what was in it. If it is no longer needed, delete it, and any mention of it.',
  };
};

const ofCutOffList: Check = (steps, input) => {
  const { cutOff: cause } = input.removals;
  if (cause === undefined) return undefined;
  return { steps: steps.filter((step) => !isOfDeclaredAddon(step, input)), cause, remedy: `Complete it. ${SAY_SO}` };
};

const ofTakenOver: Check = (steps, { takenOver, addons }) => {
  const present = new Set(addons.map(({ addonId }) => addonId));
  const suspects = steps.filter(
    ({ entry: { addonId } }) => lookUp(takenOver, addonId) !== undefined && !present.has(addonId),
  );
  const missing = suspects.map(({ addon, entry }) => `${addon} (${lookUp(takenOver, entry.addonId) ?? ''})`);
  return {
    steps: suspects,
    cause: `the config lacks what was taken over as ${listOf(unique(missing))}`,
    remedy:
      'Update your checkout. To uninstall a release, and delete its values with it, keep its entry with "enabled: false". To give it back, keep its entry and run "brownfield eject".',
  };
};

const ofEmptyAddons: Check = (steps, { addons, declarations, removals, chartRoles }) => {
  const withObjects = new Set(declarations.map(({ addon }) => addon));
  const empty = addons.filter(
    ({ name, action }) => action === 'install' && (!withObjects.has(name) || removals.withEmptySource.includes(name)),
  );
  const suspects = steps.filter(
    (step) => !chartRoles[step.key]?.isRun && empty.some((addon) => mayBeOf(step.entry, addon)),
  );
  if (suspects.length < MANY) return undefined;
  return {
    steps: suspects,
    cause: `the addon ${listOf(unique(suspects.map(({ addon }) => addon)))} is still declared, but yields no objects`,
    remedy: `Check its files and values. ${SAY_SO}`,
  };
};

const ofAllThatIsListed: Check = (steps, { stored, declarations, platform }) => {
  if (steps.length < MANY) return undefined;
  const keys = declarations.map(({ object }) => keyOf(object));
  const telling = keys.every(isShareable) ? keys : keys.filter((key) => !isShareable(key));
  if (telling.flatMap((key) => stored.objects[key] ?? []).some(isManaged)) return undefined;
  return {
    steps,
    cause: `the config declares nothing that platform ${platform.name} has in this cluster`,
    remedy: `Check that the config is complete, and that no other team uses this platform name. ${SAY_SO}`,
  };
};

function isOfDeclaredAddon(step: DeleteStep, { addons }: MassDeleteInput): boolean {
  return addons.some((addon) => mayBeOf(step.entry, addon));
}
