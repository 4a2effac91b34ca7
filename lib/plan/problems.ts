import { keyOf } from '../kubernetes/objects/identity';
import type { AddonOutcome, Declaration } from '../model/declaration';
import { about, type Problem } from '../model/problem';
import type { Step } from '../model/step';
import { partsInUse } from './deletion/parts';
import type { Facts } from './input';

/** The problems of these steps, each with its step's object and addon, and the place that declares the object. */
export function problemsOfSteps(
  steps: readonly Step[],
  declarations: readonly Declaration[],
  addons: readonly AddonOutcome[],
): Problem[] {
  const troubled = steps.filter(({ problems }) => problems?.length);
  if (troubled.length === 0) return [];
  // Of two declarations of one object, the step is made from the first that is not skipped.
  const wanted = declarations.filter(({ skip }) => skip === undefined).reverse();
  const ofAddons = new Map(addons.map(({ name, place }) => [name, place]));
  const places = new Map(
    wanted.map(({ object, addon, place, isMadeInCode }) => [keyOf(object), isMadeInCode ? ofAddons.get(addon) : place]),
  );
  return troubled.flatMap(({ key, addon, problems = [] }) =>
    problems.map((problem) => about({ key, addon, place: places.get(key) }, problem)),
  );
}

/** What reading and rendering found wrong, in the addons that the plan covers. */
export function problemsOfInput({ desired, observed, stored, cluster, mode }: Facts): Problem[] {
  const isChosen = (name: string): boolean => mode.addons?.includes(name) ?? true;
  const chosen = desired.addons.filter(({ outcome }) => isChosen(outcome.name));
  return [
    ...observed.installation.problems,
    ...chosen.flatMap(({ problems }) => problems),
    ...chosen.flatMap(({ outcome }) => partsInUse(outcome, desired.addons, stored, cluster)),
    ...(isChosen(desired.platform.name) ? desired.own.problems : []),
    ...desired.problems,
  ];
}
