import { unlessUnknown } from '../../cluster/snapshot/cluster';
import type { AddonOutcome } from '../../model/declaration';
import type { PlanMode, Supply } from '../../model/plan';
import { about, error, isError, type Problem, warning } from '../../model/problem';
import { groupBy } from '../../support/collections';
import type { PlannedCluster } from '../planned-cluster';
import { findableCapabilities, findCapability, remedyForMissing } from '.';
import { kindOfCapability } from './api-capability';
import { type KnownAddons, signsIn } from './knowledge';

export interface Requirements {
  readonly addons: readonly AddonOutcome[];
  readonly supplies: readonly Supply[];
  readonly problems: readonly Problem[];
}

/**
 * Finds what meets each addon's requirements: another addon, or else the cluster. Blocks those that go without.
 * @param present The addons that are in the cluster once the plan is carried out.
 */
export function meetRequirements(
  addons: readonly AddonOutcome[],
  present: readonly AddonOutcome[],
  plannedCluster: PlannedCluster,
  mode: PlanMode,
): Requirements {
  const providers = groupBy(
    present.flatMap((addon) => addon.provides.map((capability) => ({ capability, addon }))),
    ({ capability }) => capability,
  );
  const supplies = new Map<string, Supply>();
  // Going back as a whole has no other addon to name.
  const report = plannedCluster.isRollback && !mode.addons ? warning : error;
  const meet = (addon: AddonOutcome, capability: string): Problem[] => {
    const declared = providers.get(capability)?.find((provider) => provider.addon !== addon)?.addon;
    if (declared) {
      supplies.set(capability, { capability, addon: declared.name, provider: `the addon ${declared.name}` });
      return [];
    }
    const needs = `The addon ${addon.name} requires ${capability}`;
    if (
      !mode.consumer.knowsCluster &&
      (findableCapabilities(plannedCluster.knownAddons).includes(capability) || kindOfCapability(capability))
    ) {
      return [
        warning(
          'uncertain-capability',
          `${needs}, which portable Terraform cannot check.`,
          remedyForMissing(capability, plannedCluster),
        ),
      ];
    }
    const findInCluster = (): Problem[] => {
      const found = findCapability(capability, plannedCluster);
      if (!found && cannotLookFor(capability, plannedCluster.knownAddons))
        return [
          warning(
            'uncertain-capability',
            `${needs}, which cannot be checked without the config.`,
            'Check that it works.',
          ),
        ];
      if (!found)
        return [
          report(
            'missing-capability',
            `${needs}, and neither the cluster nor an addon provides it.`,
            mode.addons
              ? 'If another addon of the config provides it, name that one with --addon too.'
              : remedyForMissing(capability, plannedCluster, [...providers.keys()]),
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
    };
    return unlessUnknown(findInCluster, (unknown) => [unknown.asProblem((why) => `${needs}, and ${why}.`)]);
  };

  const problems: Problem[] = [];
  const outcomes = addons.map((addon): AddonOutcome => {
    const unmet = addon.requires.filter((capability) => {
      const found = meet(addon, capability);
      problems.push(...found.map((problem) => about({ addon: addon.name, place: addon.place }, problem)));
      return found.some(isError);
    });
    return unmet.length > 0 ? { ...addon, action: 'blocked', reason: `it requires ${unmet.join(', ')}` } : addon;
  });
  return { addons: outcomes, supplies: [...supplies.values()], problems };
}

function cannotLookFor(capability: string, knownAddons: KnownAddons): boolean {
  return signsIn(knownAddons).some(({ lacksFinder, provides }) => lacksFinder && provides?.includes(capability));
}
