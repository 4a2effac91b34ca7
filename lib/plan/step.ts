import type { Entry, Inventory, PlatformIdentity } from '../cluster/inventory';
import type { LiveObject } from '../cluster/snapshot';
import type { ObjectKey } from '../kubernetes/identity';
import type { KubeObject, StringMap } from '../kubernetes/object';
import type { AddonOutcome, Declaration } from './declaration';
import type { Difference } from './diff/difference';

export type Action =
  'create' | 'update' | 'unchanged' | 'adopt' | 'reuse' | 'patch' | 'skip' | 'delete' | 'release' | 'blocked';

export interface Problem {
  readonly severity: 'error' | 'warning';
  /** A stable name for scripts. */
  readonly code: string;
  readonly message: string;
  readonly remedy: string;
}

export function error(code: string, message: string, remedy: string): Problem {
  return { severity: 'error', code, message, remedy };
}

export function warning(code: string, message: string, remedy: string): Problem {
  return { severity: 'warning', code, message, remedy };
}

export function isError({ severity }: Problem): boolean {
  return severity === 'error';
}

/** Our part of a namespace's labels. */
export interface LabelChanges {
  /** Labels that are ours, whether or not they are there yet. */
  readonly ours: StringMap;
  /** Keys that were ours and are no longer declared. */
  readonly dropped: readonly string[];
}

export interface Decision {
  readonly action: Action;
  readonly reason: string;
  readonly owner?: string;
  /** What the inventory will say of the object. */
  readonly entry?: Entry;
  readonly labels?: LabelChanges;
  readonly differences?: readonly Difference[];
  readonly problems?: readonly Problem[];
}

/** A decision, with all that an emitter needs to carry it out. */
export interface Step extends Decision {
  readonly key: ObjectKey;
  readonly apiVersion: string;
  readonly addon: string;
  readonly declaration?: Declaration;
  readonly live?: LiveObject;
  /** For a custom resource: its CRD as it will be. */
  readonly crd?: KubeObject;
  /** The object as we write it, with our marks. Only objects in our care have one. */
  readonly manifest?: KubeObject;
}

export type ManagedStep = Step & { readonly manifest: KubeObject; readonly entry: Entry };

export function isManagedStep(step: Step): step is ManagedStep {
  return step.manifest !== undefined;
}

/** In our care, but its content is not ours to write. */
export function isFrozen({ entry, declaration, live }: Step): boolean {
  return (
    (entry?.flags.has('as-it-stands') ?? false) || (live !== undefined && declaration?.handling.writeOnce === true)
  );
}

/** Whether carrying the step out alters the cluster, or what we manage in it. */
export function isChange({ action, labels, live }: Step): boolean {
  if (action !== 'patch') return ['create', 'update', 'adopt', 'delete', 'release'].includes(action);
  const isMissing = Object.entries(labels?.ours ?? {}).some(([key, value]) => live?.metadata.labels?.[key] !== value);
  return isMissing || Boolean(labels?.dropped.length);
}

/** How a requirement is met. */
export interface Supply {
  readonly capability: string;
  /** The addon that provides it; undefined if the cluster does. */
  readonly addon?: string;
  readonly provider: string;
}

/** Everything that was decided. Emitters only translate this. */
export interface Plan {
  readonly platform: PlatformIdentity;
  /** The UID of `kube-system` in the cluster that was inspected. */
  readonly clusterId?: string;
  /** In the order to apply them, the inventory first. */
  readonly steps: readonly Step[];
  readonly addons: readonly AddonOutcome[];
  readonly supplies: readonly Supply[];
  readonly problems: readonly Problem[];
  readonly previousInventory: Inventory;
  readonly inventory: Inventory;
}

export function isBlocked(plan: Pick<Plan, 'problems'>): boolean {
  return plan.problems.some(isError);
}

/** A decision that stops the plan. */
export function blocked(subject: string, code: string, reason: string, remedy: string, owner?: string): Decision {
  return { action: 'blocked', reason, owner, problems: [error(code, `${subject}: ${reason}.`, remedy)] };
}
