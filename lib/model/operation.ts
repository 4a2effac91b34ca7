import { keyOf, type KindId, type ObjectKey } from '../kubernetes/objects/identity';
import type { Stage } from '../kubernetes/objects/kinds';
import type { Fields, KubeObject } from '../kubernetes/objects/object';
import type { Table } from '../support/collections';
import type { Desired } from './desired';
import type { Entry } from './inventory';
import type { Observed } from './observed';
import type { Plan, PlanMode } from './plan';
import type { GivenUp, RevisionNotes } from './revision';
import type { LiveObject, Snapshot } from './snapshot';
import type { Precondition, Step } from './step';

export const OPERATIONS_VERSION = 1;

/** All that one command does to a cluster, as plain JSON. It may hold secrets, so it is never printed. */
export interface ExecutablePlan {
  readonly version: typeof OPERATIONS_VERSION;
  readonly platform: string;
  /** Where the cluster serves each kind. */
  readonly served: Snapshot['served'];
  /** Undefined if no operation names a step. */
  readonly basis?: Basis;
  /** Carried out in turn, until one fails. Neighbours that are marked `isUnordered` are carried out together. */
  readonly operations: readonly Operation[];
  readonly beforeDeleting?: readonly Prerequisite[];
  /** For the run's revision. */
  readonly notes?: RevisionNotes;
  readonly givenUp?: GivenUp;
}

/** The steps that operations name by key, and what to plan them again from. */
export interface Basis {
  readonly plan: Plan;
  readonly desired: Desired;
  readonly observed: Observed;
  readonly mode: PlanMode;
}

export function executableOn(
  { plan, desired, observed, mode }: Basis,
  operations: readonly Operation[],
  beforeDeleting?: readonly Prerequisite[],
): ExecutablePlan {
  return {
    version: OPERATIONS_VERSION,
    platform: plan.platform.name,
    served: observed.snapshot.served,
    basis: { plan, desired, observed, mode },
    operations,
    beforeDeleting,
  };
}

export type Operation = StepOperation | PlanAgain | ObjectOperation | TerraformOperation;

/** Carried out once, just before the first of these steps deletes its object, and only if that deletion is still safe. */
export interface Prerequisite {
  readonly keys: readonly ObjectKey[];
  readonly operations: readonly ObjectOperation[];
}

// Operations on the plan's steps. A step holds its body, its precondition and the Secrets to detach from it.

export type StepOperation = EarlySteps | WriteSteps | PruneSteps | WaitForSteps | RecordAnswers | CloseInventory;

export function keysOf(steps: readonly Step[]): ObjectKey[] {
  return steps.map(({ key }) => key);
}

/** Writes or deletes, all at once and with no wait. */
export interface EarlySteps {
  readonly kind: 'early';
  readonly keys: readonly ObjectKey[];
}

/** The schedule's early waves, in turn. */
export function earlyWavesOf({ schedule, steps }: Plan, isIncluded: (step: Step) => boolean): EarlySteps[] {
  return schedule.early.map(({ keys }) => {
    const included = new Set(keysOf(steps.filter((step) => keys.includes(step.key) && isIncluded(step))));
    return { kind: 'early', keys: keys.filter((key) => included.has(key)) };
  });
}

/** Writes along the schedule's edges. */
export interface WriteSteps {
  readonly kind: 'write';
  readonly keys: readonly ObjectKey[];
  /** Whether readiness is awaited: along the edges, and at the end. */
  readonly wait: boolean;
  /** If the operation fails, those of these Jobs and Pods that have failed are deleted. */
  readonly deleteIfFailed?: { readonly keys: readonly ObjectKey[]; readonly reason: string };
}

/** With no wait. */
export function writing(steps: readonly Step[]): WriteSteps {
  return { kind: 'write', keys: keysOf(steps), wait: false };
}

/** Deletes along the schedule's edges. Just before each deletion, the plan's checks are made again. */
export interface PruneSteps {
  readonly kind: 'prune';
  readonly keys: readonly ObjectKey[];
}

export interface WaitForSteps {
  readonly kind: 'wait';
  /** `served`: the cluster serves the object's kind. `converting`: the CRD's resources can be read in every version. */
  readonly until: 'ready' | 'served' | 'converting';
  readonly keys: readonly ObjectKey[];
}

/** Adds to the inventory what admission put in place of our values. */
export interface RecordAnswers {
  readonly kind: 'record-answers';
}

/** Plans again, and deletes the inventory unless it still lists something. */
export interface CloseInventory {
  readonly kind: 'close-inventory';
}

/** Observes the cluster and plans again. From then on, a step is carried out only if its action is still the same. */
export interface PlanAgain {
  readonly kind: 'plan-again';
  readonly without: readonly Transient[];
}

/** Objects that are no longer desired once some Jobs and Pods have succeeded. The new plan may then delete them. */
export interface Transient {
  readonly keys: readonly ObjectKey[];
  readonly onceSucceeded: readonly ObjectKey[];
}

// Operations on objects that no step writes.

export type ObjectOperation = Create | Patch | Delete | Transfer | Restore | RunOnce | ExpectNone;

export interface Target {
  readonly key: ObjectKey;
  readonly apiVersion: string;
  /** As it was read. It tells a controller's write to the status, which is no reason to stop, from an edit. */
  readonly live?: LiveObject;
}

export function targetFor(object: KubeObject, live?: LiveObject): Target {
  return { key: keyOf(object), apiVersion: object.apiVersion, live };
}

/** Fails if the object exists. */
export interface Create {
  readonly kind: 'create';
  readonly object: KubeObject;
  readonly manager: string;
}

/** A merge patch sets and removes what it names, and leaves all else alone. */
export interface Patch {
  readonly kind: 'patch';
  readonly target: Target;
  readonly patch: { readonly metadata?: Fields; readonly data?: unknown };
  readonly precondition: Precondition;
  readonly manager: string;
  readonly isUnordered?: boolean;
}

export interface Delete {
  readonly kind: 'delete';
  readonly target: Target;
  readonly precondition: Precondition;
}

/** Changes an object's marks and its field managers in one write, so that it is wholly one owner's or the other's. */
export interface Transfer {
  readonly kind: 'transfer';
  readonly target: Target;
  /** Null removes a key. */
  readonly labels: Table<string | null>;
  readonly annotations: Table<string | null>;
  /** The entries of managedFields that become one entry, `to`. */
  readonly from: readonly FieldOwner[];
  readonly to: FieldOwner;
  readonly isUnordered?: boolean;
}

export interface FieldOwner {
  readonly manager: string;
  readonly operation: string;
}

/** Makes an object what it once was, with its managedFields. The target must still be as it was read, or absent. */
export interface Restore {
  readonly kind: 'restore';
  readonly target: Target;
  readonly object: KubeObject;
  /** By the UID that the object has for them, the owners that earlier operations create. */
  readonly newOwners: Table<ObjectKey>;
  /** For the run's revision. */
  readonly entry?: Entry;
  readonly overwritesSecret: boolean;
}

/** Creates objects in turn, waiting for each Job and Pod to succeed. Then it deletes those that hold no data. */
export interface RunOnce {
  readonly kind: 'run';
  /** What each object is, for people. */
  readonly role: string;
  readonly objects: readonly KubeObject[];
  /** An annotation that all of them carry. It tells what an earlier attempt left from someone else's namesake. */
  readonly mark: string;
  readonly remedyForNamesake: string;
  /** These are not deleted once all have succeeded. */
  readonly staying?: readonly ObjectKey[];
  /** What a failure deletes. Without it, all stays in place, with its logs. */
  readonly onFailure?: {
    /** The one that has failed, if it is among these. */
    readonly failed: readonly ObjectKey[];
    /** Those of these that came before it. */
    readonly earlier: readonly ObjectKey[];
  };
}

/** Stops the run if an object matches. */
export interface ExpectNone {
  readonly kind: 'expect-none';
  readonly kinds: readonly KindId[];
  readonly namespace: string;
  readonly labelSelector: string;
  readonly fault: string;
  /** Reported if there is none. */
  readonly progress: string;
}

// Operations on one Terraform stack in the output folder.

export type TerraformOperation = TerraformApply | TerraformOnResources;

export interface StackId {
  readonly stage: Stage;
  readonly portable: boolean;
}

/** Has Terraform write the steps of the stack's stage. */
export interface TerraformApply {
  readonly kind: 'terraform';
  readonly action: 'apply';
  readonly stack: StackId;
  readonly switchedOff: readonly ObjectKey[];
}

export interface TerraformOnResources {
  readonly kind: 'terraform';
  /** `forget` drops them from the state, and leaves what they stand for in place. */
  readonly action: 'forget' | 'destroy';
  readonly stack: StackId;
  readonly addresses: readonly string[];
}
