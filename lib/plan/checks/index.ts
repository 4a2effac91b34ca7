import { Unknown } from '../../cluster/cluster';
import { describeKey, kindOf } from '../../kubernetes/identity';
import { error, isError, isFrozen, type Problem, type Step } from '../step';
import type { World } from '../world';
import type { Check, Checked, CheckMode } from './check';
import { namespaceExists, servedApi } from './placement';
import { podsAreAdmitted } from './pod-security';
import { singleDefaultClass, singleWebhook } from './singletons';
import { terraformCanUpdate } from './terraform';
import { textSurvives } from './text';
import { traefikReadsIt } from './traefik';
import { validName } from './valid-name';
import { claimsBind, ingressIsServed, servicesAreThere } from './workload-needs';

export type { CheckMode } from './check';

/** These need nothing of a cluster. */
const OF_DECLARATION: readonly Check[] = [validName, textSurvives];
const OF_CLUSTER: readonly Check[] = [
  servedApi,
  namespaceExists,
  singleDefaultClass,
  singleWebhook,
  terraformCanUpdate,
  traefikReadsIt,
  claimsBind,
  ingressIsServed,
  servicesAreThere,
  podsAreAdmitted,
];

/** The step with its problems added; blocked, if one is an error. */
export function checkStep(step: Step, world: World, mode: CheckMode): Step {
  const object = step.declaration?.object;
  const isWritten = step.manifest !== undefined && !isFrozen(step);
  if (!object || !(isWritten || step.action === 'patch')) return step;

  const checked: Checked = { object, kind: kindOf(object), step, world, mode };
  const checks = mode.portable ? OF_DECLARATION : [...OF_DECLARATION, ...OF_CLUSTER];
  const found = checks.flatMap((check) => runCheck(check, checked));
  if (found.length === 0) return step;

  const problems = [
    ...(step.problems ?? []),
    ...found.map((problem) => ({ ...problem, message: `${describeKey(step.key)}: ${problem.message}.` })),
  ];
  const cause = found.find(isError);
  return cause
    ? { ...step, action: 'blocked', reason: cause.message, manifest: undefined, entry: undefined, problems }
    : { ...step, problems };
}

function runCheck(check: Check, checked: Checked): readonly Problem[] {
  try {
    return check(checked);
  } catch (cause) {
    if (!Unknown.is(cause)) throw cause;
    return [error('unknown', `it cannot be checked, because ${cause.message}`, cause.remedy)];
  }
}
