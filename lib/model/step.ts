import { type ObjectKey, parseKey } from '../kubernetes/objects/identity';
import { type Stage, stageOf } from '../kubernetes/objects/kinds';
import type { FieldPath, Fields, KubeObject, StringMap } from '../kubernetes/objects/object';
import { hasReference } from '../kubernetes/objects/reference';
import type { Block, Delete, Manage, PatchLabels, Rationale, Release } from './decision';
import type { Declaration } from './declaration';
import type { LiveObject } from './snapshot';

/** What must hold when a request arrives, so that it cannot land on an object other than the one planned for. */
export type Precondition =
  | {
      readonly expects: 'absent';
      /** Its namespace is new, so one that only controllers have written to is nobody's, and may be written over. */
      readonly orMadeByController?: boolean;
    }
  | { readonly expects: 'same-object'; readonly uid?: string }
  | { readonly expects: 'unmodified'; readonly uid?: string; readonly resourceVersion?: string };

/** One write, complete. The executor and the emitters translate it, and decide nothing. */
export interface Write {
  /**
   * - `apply`: the body is all that we hold of the object.
   * - `merge`: the body only adds labels and annotations to a namespace or a hook that exists.
   * - `none`: the content is not ours to write. Only Terraform has a use for the body, to track the object.
   */
  readonly method: 'apply' | 'merge' | 'none';
  /** Whether `apply` sends it. The outputs hold it either way. */
  readonly isNeeded: boolean;
  /** The object as we write it, with our marks. */
  readonly body: KubeObject;
  /** Whether the write overrides other field managers. */
  readonly force: boolean;
  /** The fields that it may take from them. */
  readonly forcedFields: readonly FieldPath[];
  /** Declared fields that the body leaves as they are live, because they are others' or are ignored. Each has its live value, if known. */
  readonly leftToControllers: readonly { readonly path: FieldPath; readonly value: unknown }[];
  readonly removedLabels: readonly string[];
  /** For an object that others share: what they have in it, and must not lose. */
  readonly preserved?: Preserved;
  readonly handover?: Handover;
  readonly precondition: Precondition;
}

/** Fields that move to our manager just before the write, so that it removes those that the body lacks. */
export interface Handover {
  /** As in managedFields. */
  readonly fields: Fields;
  /** The managers that give them up. */
  readonly from: readonly string[];
  /** Managers whose entries go whole. What else they held, which is defaults, stays as nobody's. */
  readonly dissolved?: readonly string[];
  /** The object as it will then be. A dry run of the write alone cannot show that. */
  readonly outcome: KubeObject;
}

export interface Preserved {
  readonly labels: StringMap;
  readonly annotations: StringMap;
  /** A ConfigMap's `data` and `binaryData`. */
  readonly maps: Readonly<Record<string, Fields>>;
}

/** Whether a run waits for the object to be ready, or gone. With `--no-wait`, only `always` does. */
export type Wait = 'always' | 'by-default' | 'never';

/** A mutating webhook is called on a write, or it cannot be known whether one is. */
export type Mutation = 'matched' | 'unknown';

interface About {
  readonly key: ObjectKey;
  readonly apiVersion: string;
  readonly addon: string;
}

/** An object that is in our care once the plan is carried out. */
export interface ManagedStep extends About, Manage {
  readonly declaration: Declaration;
  /** Undefined if it is to be created. */
  readonly live?: LiveObject;
  /** For a custom resource: its CRD as it will be. */
  readonly crd?: KubeObject;
  readonly write: Write;
  /** Fingerprints of the values that admission has put in place of ours. */
  readonly answers: readonly string[];
  readonly wait: Wait;
  /** If it is replaced. */
  readonly leftBehind?: readonly LeftBehind[];
  /** Set for Terraform, which must be told where the server's answer may differ. */
  readonly mutation?: Mutation;
}

/** Someone else's namespace, which gains or loses our labels. */
export interface PatchStep extends About, PatchLabels {
  /** Undefined if the namespace is no longer declared. */
  readonly declaration?: Declaration;
  readonly live: LiveObject;
  readonly write: Write;
}

/** A Secret that is detached from its owners first, so that the garbage collector leaves it. */
export interface LeftBehind {
  readonly key: ObjectKey;
  readonly uid?: string;
  /** The UIDs of the owners that will go. */
  readonly owners: readonly string[];
  readonly namespaceUid?: string;
}

export interface DeleteStep extends About, Delete {
  readonly leftBehind?: readonly LeftBehind[];
  readonly live: LiveObject;
  readonly crd?: KubeObject;
  readonly precondition: Precondition;
  readonly wait: Wait;
}

export interface ReleaseStep extends About, Release {
  readonly live: LiveObject;
}

/** A declared object that we do not write, because it or its addon is reused. */
export interface ReusedStep extends About, Rationale {
  readonly action: 'reuse' | 'skip';
  /** What Terraform creates if the user switches the object on. Undefined for other outputs. */
  readonly standby?: Write;
}

export interface BlockedStep extends About, Block {
  /** The declared object, if it does not exist. Others' checks count on it, so that one fault is reported once. */
  readonly missing?: KubeObject;
}

export type WritingStep = ManagedStep | PatchStep;
export type Step = WritingStep | DeleteStep | ReleaseStep | ReusedStep | BlockedStep;
export type Action = Step['action'];

export function isManagedStep(step: Step): step is ManagedStep {
  return isWritingStep(step) && step.action !== 'patch';
}

export function isWritingStep(step: Step): step is WritingStep {
  return 'write' in step;
}

export function isDeleteStep(step: Step): step is DeleteStep {
  return step.action === 'delete';
}

export function isInventoryStep(step: Step): boolean {
  return isManagedStep(step) && step.entry.addonId === INVENTORY_ADDON_ID;
}

/** It stands in an addon's place for the inventory itself. */
export const INVENTORY_ADDON_ID = '(inventory)';

export function stageOfStep(step: Step): Stage {
  return isInventoryStep(step) ? 'retained' : stageOf(parseKey(step.key).kind);
}

/** Whether carrying the step out alters the cluster, or what we manage in it. */
export function isChange(step: Step): boolean {
  return step.action === 'patch'
    ? step.write.isNeeded
    : ['create', 'update', 'adopt', 'delete', 'release'].includes(step.action);
}

export function needsWrite(step: Step): boolean {
  return isWritingStep(step) && step.write.isNeeded;
}

/** Whether the step holds no value that only Terraform knows. */
export function isFullyKnown(step: Step): boolean {
  return !isWritingStep(step) || !hasReference(JSON.stringify(step.write.body));
}
