import { Unknown } from '../../cluster/cluster';
import { groupBy } from '../../collections';
import type { CheckMode } from '../checks';
import type { AddonOutcome } from '../declaration';
import { error, isError, type Problem, type Supply, warning } from '../step';
import type { World } from '../world';
import { CAPABILITIES, findCapability, remedyForMissing } from '.';

export interface Requirements {
  readonly addons: readonly AddonOutcome[];
  readonly supplies: readonly Supply[];
  readonly problems: readonly Problem[];
}

/** Finds what meets each addon's requirements: another addon, or else the cluster. Blocks those that go without. */
export function meetRequirements(addons: readonly AddonOutcome[], world: World, mode: CheckMode): Requirements {
  const providers = groupBy(
    addons.flatMap((addon) => addon.provides.map((capability) => ({ capability, addon }))),
    ({ capability }) => capability,
  );
  const supplies = new Map<string, Supply>();
  const meet = (needy: AddonOutcome, capability: string): Problem[] => {
    const declared = providers.get(capability)?.find(({ addon }) => addon !== needy)?.addon;
    if (declared) {
      supplies.set(capability, { capability, addon: declared.name, provider: `the addon ${declared.name}` });
      return [];
    }
    const needs = `The addon ${needy.name} requires ${capability}`;
    if (mode.portable && CAPABILITIES.has(capability)) {
      return [
        warning(
          'uncertain-capability',
          `${needs}, which portable Terraform cannot check.`,
          remedyForMissing(capability, world),
        ),
      ];
    }
    try {
      const found = findCapability(capability, world);
      if (!found)
        return [
          error(
            'missing-capability',
            `${needs}, and neither the cluster nor an addon provides it.`,
            remedyForMissing(capability, world, [...providers.keys()]),
          ),
        ];
      supplies.set(capability, { capability, provider: found.provider });
      if (!found.doubt) return [];
      return [
        warning(
          'uncertain-capability',
          `${needs}. ${found.provider} should provide it, but ${found.doubt}.`,
          'Check that it works.',
        ),
      ];
    } catch (cause) {
      if (!Unknown.is(cause)) throw cause;
      return [error('unknown', `${needs}, and ${cause.message}.`, cause.remedy)];
    }
  };

  const problems: Problem[] = [];
  const outcomes = addons.map((addon): AddonOutcome => {
    const unmet = addon.requires.filter((capability) => {
      const found = meet(addon, capability);
      problems.push(...found);
      return found.some(isError);
    });
    return unmet.length > 0 ? { ...addon, action: 'blocked', reason: `it requires ${unmet.join(', ')}` } : addon;
  });
  return { addons: outcomes, supplies: [...supplies.values()], problems };
}
