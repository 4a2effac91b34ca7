import { forObject } from '../../kubernetes/objects/failure';
import { describeKey, kindOf } from '../../kubernetes/objects/identity';
import type { PlanMode } from '../../model/plan';
import { isError, type Problem } from '../../model/problem';
import { isWritingStep, type Step } from '../../model/step';
import type { PlannedCluster } from '../planned-cluster';
import { addonChecks } from './addon-checks';
import { advisory, type Check, type Checked, orElse } from './check';
import { fieldsAreValid } from './fields';
import { nodePortsAreFree } from './node-ports';
import { namespaceExists, servedApi } from './placement';
import { podsAreAdmitted } from './pod-security';
import { hostPortsAreFree } from './service-lb';
import { singleDefaultClass, singleWebhook } from './singletons';
import { terraformCanUpdate } from './terraform';
import { terraformRightsProblems } from './terraform-rights';
import { textSurvives } from './text';
import { validName } from './valid-name';
import { volumesSurvive } from './volume-loss';
import { claimsBind, ingressIsServed, servicesAreThere } from './workload-needs';

/** These need nothing of a cluster. */
const OF_DECLARATION: readonly Check[] = [validName, fieldsAreValid, textSurvives];
const OF_CLUSTER: readonly Check[] = [
  servedApi,
  advisory(namespaceExists),
  singleDefaultClass,
  singleWebhook,
  advisory(nodePortsAreFree, 'its node ports and cluster IP are free'),
  advisory(hostPortsAreFree),
  terraformCanUpdate,
  volumesSurvive,
  advisory(claimsBind, 'its claims will bind'),
  advisory(ingressIsServed, 'a controller serves it'),
  advisory(servicesAreThere),
  advisory(podsAreAdmitted),
];

/** The step with its problems added; blocked, if one is an error. */
export function checkStep(step: Step, plannedCluster: PlannedCluster, mode: PlanMode): Step {
  if (!isWritingStep(step) || step.write.method === 'none' || !step.declaration) return step;

  const { object, place } = step.declaration;
  const checked: Checked = { object, kind: kindOf(object), place, step, plannedCluster, mode };
  const checks = mode.consumer.knowsCluster
    ? plannedCluster.remember('checks', () =>
        [...OF_DECLARATION, ...OF_CLUSTER, ...addonChecks(plannedCluster)].map(blockingIfUnknown),
      )
    : OF_DECLARATION;
  const found: Problem[] = [];
  forObject(step.key, place, () => {
    for (const check of checks) found.push(...check(checked));
  });
  // The plan shows a problem once, however many steps have it.
  const general = mode.consumer.usesTerraform ? terraformRightsProblems(plannedCluster.cluster) : [];
  if (found.length + general.length === 0) return step;

  const problems = [
    ...(step.problems ?? []),
    ...general,
    ...found.map((problem) => ({ ...problem, message: `${describeKey(step.key)}: ${problem.message}.` })),
  ];
  const cause = found.find(isError);
  if (!cause) return { ...step, problems };
  const { key, apiVersion, addon, owner, differences, live } = step;
  const missing = live ? undefined : object;
  return { key, apiVersion, addon, action: 'blocked', reason: cause.message, owner, differences, problems, missing };
}

function blockingIfUnknown(check: Check): Check {
  return orElse(check, (unknown) => [unknown.asProblem((why) => `it cannot be checked, because ${why}`)]);
}
