import { describeObject } from '../../kubernetes/objects/identity';
import { fieldsAt, type KubeObject } from '../../kubernetes/objects/object';
import type { Problem } from '../../model/problem';
import { listOf } from '../../support/text';
import { ruleOf, type Subject } from './decide-others';

/** The planner's remedies are for a platform. These are for someone's own resource. */
export function withOwnRemedy(problem: Problem, subject: Subject, live: KubeObject | undefined): Problem | [] {
  const { object } = subject;
  const leave = `use it as it is with ${ruleOf(subject, 'reuse')}`;
  switch (problem.code) {
    // What someone else applied is not ours to have removed by hand.
    case 'removal-needs-apply':
      return [];
    case 'foreign-secret': {
      const extra = live ? onlyExtraKeys(object, live) : [];
      if (extra.length === 0)
        return { ...problem, remedy: `Declare the values that it has, give your object another name, or ${leave}.` };
      return {
        ...problem,
        message: `${describeObject(object)} has the declared values, but also keys that are not declared: ${listOf(extra, 3)}.`,
        remedy: `Declare those too, keep them with ${ruleOf(subject, 'adopt')}, or ${leave}.`,
      };
    }
    default:
      return problem;
  }
}

/** Empty unless the Secret has every declared value. */
function onlyExtraKeys(declared: KubeObject, live: KubeObject): string[] {
  const [ours, theirs] = [fieldsAt(declared, 'data'), fieldsAt(live, 'data')];
  if (Object.entries(ours).some(([key, value]) => theirs[key] !== value)) return [];
  return Object.keys(theirs).filter((key) => !Object.hasOwn(ours, key));
}
