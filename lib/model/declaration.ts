import type { KindId, ObjectKey } from '../kubernetes/objects/identity';
import type { FieldPath, Fields, KubeObject } from '../kubernetes/objects/object';
import type { AddonIdentity } from './inventory';

export const ON_EXISTING = ['auto', 'adopt', 'reuse', 'fail'] as const;

/** What to do about an object that already exists, and that this platform does not manage. */
export type OnExisting = (typeof ON_EXISTING)[number];

export const TARGETS = ['yaml', 'terraform'] as const;
export type OutputTarget = (typeof TARGETS)[number];

/** What someone else's CRD must have, to stand in for the declared one. */
export interface CrdNeeds {
  /** @default any one of the declared versions */
  readonly versions?: readonly string[];
  /**
   * Paths such as `spec.routes[].match`; `all` for a controller that writes every field it declares.
   * @default none
   */
  readonly fields?: readonly string[] | 'all';
}

/** Where and when `import` read what it wrote down for an addon. */
export interface ImportedFrom {
  /** The UID of the namespace kube-system. */
  readonly cluster?: string | undefined;
  /** Of a release. */
  readonly revision?: number | undefined;
  /** The UID of that revision's record. */
  readonly record?: string | undefined;
  /** Of a namespace: the highest among its objects. */
  readonly resourceVersion?: string | undefined;
}

/** @internal */
export function isAnotherCluster(from: ImportedFrom | undefined, clusterId: string | undefined): boolean {
  return from?.cluster !== undefined && clusterId !== undefined && from.cluster !== clusterId;
}

/**
 * A field that a chart fills anew at each render.
 * @internal
 */
export interface GeneratedField {
  readonly path: FieldPath;
  /** What it is now, if that is text. */
  readonly text?: string;
  /** What every render says, with a placeholder for the rest. */
  readonly wording: string;
}

/**
 * For an object that a rollback creates again: what others had added to it.
 * @internal
 */
export interface Comeback {
  /** For a Service: its spec with the address and ports that it had. The first that the server accepts counts. */
  readonly specs?: readonly Fields[];
  /** A merge patch that follows the creation. */
  readonly filledIn?: { readonly manager: string; readonly patch: Fields };
}

/**
 * A chart's hook, or a Job that Helm would not find again, where brownfield itself carries out the plan.
 * @internal
 */
export interface Hook {
  /** A Job or a Pod. It is always awaited, until it has succeeded. */
  readonly isRun: boolean;
  /** The UID of its earlier run, which is deleted first. */
  readonly replaces?: string;
  /** It may be deleted and created again, to change an immutable field. */
  readonly isReplaceable?: boolean;
  /** The chart deletes it once it has succeeded. */
  readonly mayBeDeleted?: boolean;
  /** What to add if it fails while others of its `startGroup` are not ready. */
  readonly remedyIfEarly?: string;
}

/**
 * A hook's place among its chart's Jobs, for a tool that can only be told to wait for whole groups.
 * @internal
 */
export interface Turn {
  /** -1 is the last Job before the chart, and 1 the first after it. Other hooks have the number of the next Job. */
  readonly number: number;
  /** The chart must be ready first. */
  readonly awaitsChart?: boolean;
  /** On the release's record: how many Jobs an upgrade runs before the chart. */
  readonly preUpgradeRuns?: number;
}

/** How an addon wants an object treated, where the default is wrong for it. */
export interface Handling {
  /** A default that the user's `onExisting`, on the addon or the object, overrides. */
  readonly onExisting?: OnExisting;
  /**
   * Within an addon and a stage, a lower order is applied, and waited for, first. From -499 to 499.
   * @default 0
   */
  readonly order?: number;
  /** For a Namespace: merge with other declarations of it, instead of clashing. */
  readonly merge?: boolean;
  /** For a Secret whose values differ on each render: create it, then never write its values again. */
  readonly writeOnce?: boolean;
  /** For a Secret with values that exist nowhere else. It stays for as long as its addon's claims do. */
  readonly isGenerated?: boolean;
  /**
   * For any other object: the values in it that its chart made up, each as JSON. They may be passwords.
   * @internal
   */
  readonly generatedValues?: readonly string[];
  /** @internal */
  readonly generated?: readonly GeneratedField[];
  /**
   * For a Secret: the keys whose values its chart made up.
   * @internal
   */
  readonly generatedKeys?: readonly string[];
  /** @internal */
  readonly comeback?: Comeback;
  /** @internal */
  readonly hook?: Hook;
  /** @internal */
  readonly turn?: Turn;
  /**
   * Objects with the same one keep their order, but do not wait for each other to be ready. They do wait for hooks that run.
   * @internal
   */
  readonly startGroup?: string;
  /** For a hook: `apply` deletes it in the run that creates it, once the addon's hooks have succeeded. */
  readonly isTransient?: boolean;
  /** For a Job or a Pod: `apply` deletes it if it fails. */
  readonly deleteIfFailed?: boolean;
  /** Never delete it, as if it held data. */
  readonly retain?: boolean;
  /** Give the object up, neither overwriting nor deleting it, once someone else writes to it. */
  readonly yieldToEdits?: boolean;
  /** For a DaemonSet that sets nodes up: what a node has once its pod is ready, such as "package nfs-common". For `status`. */
  readonly nodeNeeds?: readonly string[];
  /**
   * Set until the addon is first applied.
   * @internal
   */
  readonly importedFrom?: ImportedFrom;
  /**
   * It comes from a chart's `crds/`, so it may give way to a CRD that also serves other releases.
   * @internal
   */
  readonly isBundledCrd?: boolean;
  /** For a CRD that exists already. */
  readonly needs?: CrdNeeds;
  /**
   * For a CRD that exists already. `keep`: never replace its schema. `if-nothing-pruned`: replace it if no live
   * custom resource loses a field, whatever new checks it brings.
   * @default replace it if the change is proven to lose nothing
   */
  readonly schema?: 'keep' | 'if-nothing-pruned';
}

/** One object that a platform asks for. */
export interface Declaration extends AddonIdentity {
  readonly object: KubeObject;
  /** The addon's name, or the platform's for an object placed directly under it. */
  readonly addon: string;
  /** The file and line, or construct path, to name in a message. */
  readonly place: string;
  /** The addon's code made it, so it has no file or construct, and `place` only names the addon. */
  readonly isMadeInCode?: boolean;
  readonly onExisting: OnExisting;
  /** The policy was set on this very object, as taking it from another owner requires. */
  readonly isPolicyOnObject?: boolean;
  /** There is no config, so remedies name the flags of `brownfield adopt`. */
  readonly isPolicyByFlag?: boolean;
  /** The fingerprint of CRD changes that the user has accepted. */
  readonly acceptChanges?: string;
  /** Paths that are written at creation, and never again. */
  readonly ignore?: readonly string[];
  /** Why the object is not needed, when its addon is reused. */
  readonly skip?: string;
  readonly handling: Handling;
}

/** An order that the user has asked for: each object of `next` waits until those of `first` are ready. */
export interface Dependency {
  /** Of what is depended on, for people. */
  readonly name: string;
  readonly first: readonly ObjectKey[];
  readonly next: readonly ObjectKey[];
}

/** A Terraform resource outside the cluster, such as an IAM role. */
export interface TerraformResource {
  readonly type: string;
  readonly name: string;
  /** Its arguments. Text is escaped; use `terraformRef` for expressions. */
  readonly arguments: Readonly<Record<string, unknown>>;
  /** The id to import it by, if it turns out to exist. Once imported, it is never destroyed. */
  readonly importId?: string;
  /**
   * It is known to exist, so import it.
   * @default false
   */
  readonly exists?: boolean;
}

/** What an addon adds to the `addons` stack. A resource has a `count`, so refer to it as `type.name[0]`. */
export interface TerraformExtras {
  readonly providers?: Readonly<Record<string, { readonly source: string; readonly version: string }>>;
  /** Data sources, by type and name. */
  readonly data?: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
  readonly resources?: readonly TerraformResource[];
}

/** How portable Terraform tells whether a cluster has an addon already. */
export interface Witness {
  /** One of the addon's objects that any equivalent has too. Cluster-scoped ones serve best. Never a Secret. */
  readonly kind: KindId;
  readonly name: string;
  readonly namespace?: string;
  /** What someone else's installation would have to do, and Terraform cannot check. */
  readonly uncheckedNeed?: string;
}

/** What came of one addon, apart from its objects. */
export interface AddonOutcome extends AddonIdentity {
  readonly name: string;
  /** Where it is declared. */
  readonly place?: string;
  readonly action: 'install' | 'reuse' | 'blocked';
  readonly reason: string;
  /** If it is installed, the reason says no more than that it is declared. */
  readonly isOnlyDeclared?: boolean;
  readonly owner?: string;
  readonly provides: readonly string[];
  readonly requires: readonly string[];
  readonly heldBy: readonly KindId[];
  /** The objects that show the installations which it, or a part of it, reuses. */
  readonly equivalents: readonly KubeObject[];
  /** Objects that its controller creates at run time. */
  readonly expected: readonly KubeObject[];
  readonly terraform: readonly TerraformExtras[];
  /** Side files by name, such as a playbook. */
  readonly files: Readonly<Record<string, string>>;
  readonly witness?: Witness;
}

/** Another owner's object is taken only by `adopt` on that very object. */
export function isTakeOver({ onExisting, isPolicyOnObject }: Declaration): boolean {
  return onExisting === 'adopt' && isPolicyOnObject === true;
}

/** A hook that has been run. Its content is not written again, whatever the chart now says. */
export function isFrozenHook({ handling }: Declaration): boolean {
  return handling.hook !== undefined && handling.writeOnce === true;
}
