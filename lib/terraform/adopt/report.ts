import type { PlatformRoot } from '../../constructs/platform-root';
import { describeObject, keyOf } from '../../kubernetes/objects/identity';
import { mapStrings } from '../../kubernetes/objects/object';
import { about, distinctProblems, isError, type Problem } from '../../model/problem';
import { unusedRules } from '../../render/objects/declarations';
import { redactText } from '../../secrets/text/mask';
import type { Carried } from './additions';
import type { AdoptionReport } from './types';

export function reportOn(
  carried: readonly Carried[],
  platform: PlatformRoot,
  more: readonly Problem[],
  isPolicyByFlag: boolean = false,
): AdoptionReport {
  const keys = carried.flatMap(({ object }) => (object ? keyOf(object) : []));
  const own = carried.flatMap(({ instance, object, problems }) =>
    problems.map((problem) => about({ key: object && keyOf(object), place: instance.address }, problem)),
  );
  const problems = [...own, ...unusedRules(platform, keys, isPolicyByFlag), ...more];
  const report: AdoptionReport = {
    version: 1,
    blocked: problems.some(isError),
    resources: carried.map(({ instance: { address }, object, action, reason, owner, isOwnerInReason, treatment }) => ({
      address,
      object: object && describeObject(object),
      action,
      reason,
      owner,
      ownerInReason: isOwnerInReason ? true : undefined,
      treatment,
    })),
    problems: distinctProblems(problems),
  };
  return mapStrings(report, redactText) as AdoptionReport;
}
