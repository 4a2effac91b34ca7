import { parseKey, splitKindId } from '../kubernetes/identity';
import type { AddonOutcome } from './declaration';
import type { Difference } from './diff/difference';
import { type Action, isBlocked, isChange, type Plan, type Problem, type Supply } from './step';

export interface ReportedObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly action: Action;
  /** Text for people. */
  readonly owner?: string;
  readonly reason: string;
  readonly addon: string;
  readonly differences?: readonly Difference[];
}

export type ReportedAddon = Pick<AddonOutcome, 'name' | 'action' | 'reason' | 'owner' | 'provides' | 'requires'>;

/** A plan as `brownfield plan --json` prints it. It holds no manifests and no secrets. */
export interface PlanReport {
  readonly version: 1;
  readonly platform: string;
  readonly blocked: boolean;
  /** Whether applying the plan would alter the cluster. */
  readonly hasChanges: boolean;
  readonly objects: readonly ReportedObject[];
  readonly addons: readonly ReportedAddon[];
  /** What meets each requirement. */
  readonly capabilities: readonly Supply[];
  readonly problems: readonly Problem[];
}

export function reportOf(plan: Plan): PlanReport {
  return {
    version: 1,
    platform: plan.platform.name,
    blocked: isBlocked(plan),
    hasChanges: plan.steps.some(isChange),
    objects: plan.steps.map(({ key, apiVersion, action, owner, reason, addon, differences }) => {
      const { kind, namespace, name } = parseKey(key);
      const shown = differences?.length ? differences : undefined;
      return {
        apiVersion,
        kind: splitKindId(kind).kind,
        namespace,
        name,
        action,
        owner,
        reason,
        addon,
        differences: shown,
      };
    }),
    addons: plan.addons.map(({ name, action, reason, owner, provides, requires }) => ({
      name,
      action,
      reason,
      owner,
      provides,
      requires,
    })),
    capabilities: plan.supplies,
    problems: plan.problems,
  };
}
