import { describeKey } from '../../kubernetes/objects/identity';
import { error } from '../../model/problem';
import { type DeleteStep, isManagedStep, type Step } from '../../model/step';
import { preconditionOn } from '../write';
import { blockedDeletion } from './outcome';

/** The deletion with which a step that replaces its object begins. */
export function deletionIn(step: Step): DeleteStep | undefined {
  if (!isManagedStep(step) || !step.isReplaced || !step.live) return undefined;
  const { key, apiVersion, addon, reason, entry, live, leftBehind } = step;
  const precondition = preconditionOn(live, false);
  return { key, apiVersion, addon, action: 'delete', reason, entry, live, leftBehind, precondition, wait: 'always' };
}

export function blockedReplacement(step: Step, why: string): Step {
  const reason = `it would be deleted and created again, but ${why}`;
  const remedy =
    "Give the hook another name in the chart's values. Or copy what you need, delete it with kubectl, and apply again.";
  return blockedDeletion(step, reason, error('in-use', `${describeKey(step.key)}: ${reason}.`, remedy));
}
