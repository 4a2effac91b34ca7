import { SET_INVENTORY_NAMESPACE } from '../../cluster/client/permissions';
import { type ObjectKey, parseKey, splitKindId } from '../../kubernetes/objects/identity';
import { isBuiltIn } from '../../kubernetes/objects/kinds';
import type { ErrorCode } from '../../model/problem-codes';
import { isDeleteStep, type Step } from '../../model/step';
import { immutableRemedy } from '../../plan/decide/immutable-remedy';
import type { PlannedChanges } from './changes';
import type { Refusal } from './requests';

interface Context extends Refusal {
  /** What the rule's pattern captured. */
  readonly captured: readonly (string | undefined)[];
  readonly changes: PlannedChanges;
  /** All refusals of this dry run. */
  readonly refusals: readonly Refusal[];
}

/** A refusal that lasts, unless the run itself lifts it. */
export interface Rule {
  readonly code: ErrorCode;
  /** Any, if undefined: a webhook or a policy chooses its own. */
  readonly statuses?: readonly number[];
  readonly pattern: RegExp;
  /** The fault is in the object's own fields, so it is the same in any namespace. */
  readonly isOfFields?: boolean;
  readonly mayPass?: (context: Context) => boolean | Promise<boolean>;
  readonly remedy: string | ((key: ObjectKey) => string);
}

const RBAC_DENIAL = /is forbidden: User ".*" cannot |attempting to grant RBAC permissions/;

/**
 * The first rule that matches decides. The wording is that of Kubernetes 1.34. What no rule matches may pass, and is
 * left to the real write: a webhook that does not answer, an unserved kind, a quota, a missing ServiceAccount.
 */
const RULES: readonly Rule[] = [
  {
    code: 'server-denied',
    pattern: /admission webhook "([^"]+)" denied the request([^]*)/,
    mayPass: ({ step, changes, captured: [webhook = '', denial = ''] }) =>
      mayBeAdmittedLater(step, denial, changes) || mayBeUnusedLater(step, changes) || changes.changesWebhook(webhook),
    remedy: 'Do what the webhook asks, or have its owner exempt this object.',
  },
  {
    code: 'server-denied',
    pattern: /ValidatingAdmissionPolicy '([^']+)' (?:with binding '([^']+)' )?denied request([^]*)/,
    mayPass: ({ step, changes, captured: [policy = '', binding, denial = ''] }) =>
      mayBeAdmittedLater(step, denial, changes) || changes.changesPolicy(step, policy, binding),
    remedy: 'Do what the policy asks, or have its owner exempt this object.',
  },
  {
    code: 'server-denied',
    statuses: [403],
    pattern: /violates PodSecurity/,
    mayPass: ({ step, changes }) => changes.changesNamespaceOf(step) || changes.changesMutationOf(step),
    remedy: "Change the pod's security context, or its namespace's Pod Security level.",
  },
  {
    code: 'server-forbidden',
    statuses: [403],
    pattern: /^configmaps "brownfield-[^"]*" is forbidden: User ".*" cannot .* in the namespace "kube-system"/,
    remedy: `${SET_INVENTORY_NAMESPACE} Otherwise have the permission granted.`,
  },
  {
    code: 'server-forbidden',
    statuses: [403],
    pattern: /^namespaces "[^"]*" is forbidden: User ".*" cannot patch /,
    mayPass: mayBeGrantedLater,
    remedy:
      'Have the permission granted. Or use the namespace as it is: do not declare it, or declare only labels that it has and set "onExisting: reuse" for it under "objects".',
  },
  {
    code: 'server-forbidden',
    statuses: [403],
    pattern: RBAC_DENIAL,
    mayPass: mayBeGrantedLater,
    remedy: 'Use credentials that may do this, or have the permission granted.',
  },
  {
    code: 'server-invalid',
    statuses: [400, 500],
    pattern: /failed to create typed patch object|strict decoding error|cannot be handled as a/,
    isOfFields: true,
    remedy: 'Correct the name or the type of that field.',
  },
  {
    code: 'server-immutable',
    statuses: [422],
    pattern: /immutable|may not change|updates to .* are forbidden/,
    isOfFields: true,
    mayPass: mayBeValidLater,
    remedy: (key) => immutableRemedy(key, []),
  },
  {
    code: 'server-invalid',
    statuses: [422],
    pattern: /is invalid/,
    isOfFields: true,
    mayPass: mayBeValidLater,
    remedy: 'Correct that field.',
  },
  {
    code: 'server-conflict',
    statuses: [409],
    pattern: /Apply failed with \d+ conflict/,
    remedy: 'Plan again. If the conflict stays, declare the live value or stop declaring that field.',
  },
];

/** Undefined if the refusal may pass once earlier steps are done. */
export async function lastingRuleFor(
  refusal: Refusal,
  changes: PlannedChanges,
  refusals: readonly Refusal[],
): Promise<Rule | undefined> {
  const { status, message } = refusal.error;
  const rule = RULES.find(({ statuses, pattern }) => (statuses?.includes(status) ?? true) && pattern.test(message));
  if (!rule || (refusal.inOtherNamespace && !rule.isOfFields)) return undefined;
  const captured = rule.pattern.exec(message)?.slice(1) ?? [];
  return (await rule.mayPass?.({ ...refusal, captured, changes, refusals })) ? undefined : rule;
}

function mayBeAdmittedLater(step: Step, denial: string, changes: PlannedChanges): boolean {
  return (
    changes.changesNamespaceOf(step) || changes.changesMutationOf(step) || changes.changesObjectNamedIn(denial, step)
  );
}

/** An operator may refuse to delete a resource that its other resources use, without naming them. */
function mayBeUnusedLater(step: Step, changes: PlannedChanges): boolean {
  if (!isDeleteStep(step) || isBuiltIn(parseKey(step.key).kind)) return false;
  return changes.before(step).some((other) => groupOf(other) === groupOf(step));
}

/** A role or a binding that is itself forbidden grants nothing. */
function mayBeGrantedLater({ step, changes, refusals }: Context): boolean {
  const isForbidden = ({ key }: Step): boolean =>
    refusals.some((one) => one.step.key === key && !one.inOtherNamespace && RBAC_DENIAL.test(one.error.message));
  return changes
    .before(step)
    .some((other) => groupOf(other) === 'rbac.authorization.k8s.io' && !isDeleteStep(other) && !isForbidden(other));
}

function mayBeValidLater({ step, error, inOtherNamespace, changes }: Context): boolean {
  const isOnlyAbout = (field: RegExp): boolean =>
    error.causes.length > 0 && error.causes.every((cause) => field.test(cause.field ?? ''));
  // A namespace's LimitRange gives a pod its default limits.
  const hasOtherLimits =
    parseKey(step.key).kind === 'Pod' && (inOtherNamespace === true || changes.changesKind('LimitRange'));
  return (
    changes.changesMutationOf(step) ||
    (hasOtherLimits && isOnlyAbout(/\.resources\b/)) ||
    // The object was replaced since it was inspected, which the write reports in its own words.
    isOnlyAbout(/^metadata\.uid$/)
  );
}

function groupOf({ key }: Step): string {
  return splitKindId(parseKey(key).kind).group;
}
