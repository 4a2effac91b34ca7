import type { KindId, ObjectKey } from '../kubernetes/objects/identity';
import type { KubeObject } from '../kubernetes/objects/object';
import type { Table } from '../support/collections';
import {
  type Consumer,
  EXECUTOR,
  EXECUTOR_AFTER_TERRAFORM,
  EXECUTOR_WITH_TERRAFORM,
  PORTABLE_TERRAFORM,
  TERRAFORM_FILES,
  YAML_FILES,
} from './consumer';
import type { AddonOutcome, OutputTarget } from './declaration';
import type { AddonSource } from './desired';
import type { Inheritance } from './inheritance';
import type { Inventory, PlatformIdentity } from './inventory';
import { isOutsideChange, type OutsideStep } from './outside';
import { isError, type Problem } from './problem';
import type { Schedule } from './schedule';
import { isChange, type Step } from './step';

/** The checks before a deletion that the user overrules. */
export interface DeletionOptions {
  /**
   * Delete an object although something that is not ours uses it.
   * @default false
   */
  readonly evenIfInUse?: boolean;
  /**
   * Delete many objects although the input looks broken.
   * @default false
   */
  readonly allowMassDelete?: boolean;
}

/** What the user has chosen for one run. */
export interface PlanChoices extends DeletionOptions {
  /** Plan for these addons alone, and leave the others as they are. */
  readonly addons?: readonly string[];
}

/** What the plan is made for. */
export interface PlanMode extends PlanChoices {
  readonly consumer: Consumer;
}

/** The mode of a plan that is emitted as files. */
export function emittedAs(target: OutputTarget, portable: boolean = false): PlanMode {
  if (target === 'yaml') return { consumer: YAML_FILES };
  return { consumer: portable ? PORTABLE_TERRAFORM : TERRAFORM_FILES };
}

/** The mode of a plan that `brownfield apply` carries out. */
export function appliedAs(target: OutputTarget, addons?: readonly string[]): PlanMode {
  return { consumer: target === 'yaml' ? EXECUTOR : EXECUTOR_WITH_TERRAFORM, addons };
}

/** The mode of that command's later plans, whose steps it writes by itself with either target. */
export function writingDirectly(mode: PlanMode): PlanMode {
  return mode.consumer.usesTerraform ? { ...mode, consumer: EXECUTOR_AFTER_TERRAFORM } : mode;
}

export function overruling(mode: PlanMode, { evenIfInUse, allowMassDelete }: DeletionOptions): PlanMode {
  return { ...mode, evenIfInUse, allowMassDelete };
}

/** How a requirement is met. */
export interface Supply {
  readonly capability: string;
  /** The addon that provides it; undefined if the cluster does. */
  readonly addon?: string;
  readonly provider: string;
}

export const PLAN_VERSION = 1;

/** Everything that was decided, as plain JSON. It holds the values of Secrets. */
export interface Plan {
  readonly version: typeof PLAN_VERSION;
  readonly platform: PlatformIdentity;
  /** The UID of `kube-system` in the cluster that was inspected. */
  readonly clusterId?: string;
  /** Stage by stage, and within a stage in an order that the schedule allows. */
  readonly steps: readonly Step[];
  readonly schedule: Schedule;
  /** With Terraform: the resources outside the cluster. */
  readonly outside: readonly OutsideStep[];
  /** Kinds that nothing serves yet, and that an operator will define once it runs. */
  readonly lateKinds: readonly KindId[];
  /** If set, the plan is not whole. `apply` ends the outage, and plans again. */
  readonly outage?: ConversionOutage;
  readonly addons: readonly AddonOutcome[];
  /** What each addon was rendered from, by its name. */
  readonly sources: Table<readonly AddonSource[]>;
  /** The releases that `apply` takes over before all else. */
  readonly inheritances: readonly Inheritance[];
  readonly supplies: readonly Supply[];
  readonly problems: readonly Problem[];
  readonly previousInventory: Inventory;
  readonly inventory: Inventory;
}

export function isBlocked(plan: Pick<Plan, 'problems'>): boolean {
  return plan.problems.some(isError);
}

export function hasChanges({ steps, outside }: Plan): boolean {
  return steps.some(isChange) || outside.some(isOutsideChange);
}

/** Resources cannot be read while their conversion webhook is down, and the plan has the writes that may bring it back. */
export interface ConversionOutage {
  readonly crds: readonly KubeObject[];
  /** Those to apply first. */
  readonly addons: readonly string[];
  /** What can be planned only then. */
  readonly postponed: readonly ObjectKey[];
}
