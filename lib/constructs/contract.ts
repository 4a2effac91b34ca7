/// <reference types="node" preserve="true" />
import type { Construct } from 'constructs';
import type { z } from 'zod';
import type { Owner } from '../cluster/owners/owners';
import type { Distribution } from '../cluster/snapshot/distribution';
import type { KindId } from '../kubernetes/objects/identity';
import type { Fields, KubeObject } from '../kubernetes/objects/object';
import type { ImagePattern } from '../kubernetes/objects/same-image';
import type { PlacedObject } from '../kubernetes/yaml/manifest';
import type { Handling, OutputTarget, TerraformExtras, Witness } from '../model/declaration';
import type { CodeOrOwn } from '../model/problem';
import type { ErrorCode, WarningCode } from '../model/problem-codes';
import type { AddonKnowledge } from '../plan/capabilities/knowledge';
import type { Provision, Running } from '../plan/capabilities/provision';
import type { Sign } from '../plan/capabilities/signs';
import type { Pin } from '../sources/pinned';
import type { DefinitionSummary } from './definition-summary';

/** Goes up only when an addon that was written for the last version would stop working. */
export const CONTRACT_VERSION = 1;

type PerOptions<Options, Value> = Value | ((options: Options) => Value);

/** All that brownfield knows of an addon, built in or not. */
export interface AddonDefinition<Schema extends z.ZodType = z.ZodType, Output extends string = string> {
  /** The version of this contract that the addon was written for. */
  readonly contract: number;
  /**
   * Spares it the checks at run time, which its types and tests have made.
   * @internal
   */
  readonly isBuiltIn?: true;
  /** Permanent: the inventory records it. */
  readonly name: string;
  /** One line. */
  readonly description: string;
  readonly options: Schema;
  /** Tells several installations of one addon apart, such as a chart's release name. Permanent too. */
  readonly instance?: (options: z.output<Schema>) => string;
  /** Capabilities that others may require. */
  readonly provides?: PerOptions<z.output<Schema>, readonly string[]>;
  /** Capabilities that the cluster or another addon must provide. */
  readonly requires?: PerOptions<z.output<Schema>, readonly string[]>;
  /** The Kubernetes versions that it can be installed on, both ends included. */
  readonly kubernetes?: PerOptions<z.output<Schema>, { readonly min?: string; readonly max?: string }>;
  /** Kinds that it asks the cluster about, beyond those always inspected. */
  readonly reads?: PerOptions<z.output<Schema>, readonly KindId[]>;
  /** The addon is not removed while an object of one of these kinds exists. */
  readonly heldBy?: readonly KindId[];
  /** How portable Terraform recognises an installation. Without one, it always installs. */
  readonly witness?: (options: z.output<Schema>) => Witness;
  /** What others may use, as properties of the construct. */
  readonly outputs?: Readonly<Record<Output, AddonOutput<z.output<Schema>>>>;
  /** How to find its product in a cluster, and checks on objects that are meant for it. */
  readonly knowledge?: AddonKnowledge;
  /**
   * In the place of the one that `recogniserOf` makes of the other fields.
   * @internal
   */
  readonly recogniser?: Recogniser;
  /**
   * What it will give to `readManifestSource`. Those files are parsed while the cluster is read.
   * @internal
   */
  readonly manifestPaths?: (options: z.output<Schema>) => readonly string[];
  /** Finds a working equivalent that someone else installed. CRDs alone, or a class alone, are none. */
  detect?(context: AddonContext<z.output<Schema>>): Provision | undefined;
  /** Declares the objects to install. */
  render(context: AddonContext<z.output<Schema>>): void | Promise<void>;
  /** Runs instead of `render` when there is an equivalent: checks that it serves, and adds what it lacks. */
  reuse?(context: AddonContext<z.output<Schema>>, equivalent: Provision): void | Promise<void>;
}

/**
 * How an addon's product is recognised in a cluster.
 * @internal
 */
export interface Recogniser {
  /** For `doctor`, for others' `requires` and for the classes that it serves. They count even if it is disabled. */
  readonly signs: readonly Sign[];
  /** Chooses the installation to reuse, before anything is rendered. */
  readonly detect?: (context: AddonContext<unknown>) => Provision | undefined | Promise<Provision | undefined>;
  /** `detect` looks for the product itself, and not only for a release. Otherwise what the addon renders is gone by. */
  readonly knowsProduct?: boolean;
  /** The one object to go by where no code can run, as in portable Terraform. */
  readonly witness: (options: unknown) => Witness | undefined;
}

export interface AddonOutput<Options> {
  /** One line. */
  readonly description: string;
  /** Runs after `render`, or after `reuse` with the equivalent. Without a value, say why: it follows "because". */
  value(context: AddonContext<Options>, equivalent?: Provision): string | { readonly missing: string };
}

/**
 * The inspected cluster. A question that the snapshot cannot answer throws, which blocks the addon with a remedy;
 * do not catch it. Values that might be secret are withheld from objects that are not ours.
 */
export interface ClusterFacts {
  /** Such as `v1.33.6+k3s1`; undefined for an assumed cluster. */
  readonly version?: string;
  readonly distribution?: Distribution;
  /** The cluster was described, not inspected. */
  readonly assumed: boolean;
  /**
   * Every served `group/version` and `group/version/Kind`.
   * @internal
   */
  apiVersions(): string[];
  /**
   * Every served kind, in each of its versions.
   * @internal
   */
  apiResources(): ApiResource[];
  get(kind: KindId, name: string, namespace?: string): KubeObject | undefined;
  list(kind: KindId, namespace?: string): readonly KubeObject[];
  isOurs(object: KubeObject): boolean;
  /**
   * The live object, if the inventory lists it and it is still ours. Its kind need not be in `reads`.
   * @internal
   */
  ours(kind: KindId, name: string, namespace?: string): KubeObject | undefined;
  /** Undefined if the object is ours or nobody's. */
  ownerOf(object: KubeObject): Owner | undefined;
  /** @internal */
  hasHelmRelease(name: string, namespace: string): boolean;
  /** Others' workloads that run one of these images, from any registry, or one whose repository matches. */
  running(image: ImagePattern): readonly Running[];
  /** What provides a capability, leaving this platform's objects aside. */
  find(capability: string): Provision | undefined;
}

export interface ApiResource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
}

export interface LookUp {
  readonly apiVersion: string;
  readonly kind: string;
  /** @default everywhere */
  readonly namespace?: string;
  /** @default all */
  readonly name?: string;
}

export interface LookedUp {
  /** With its values, a Secret's too. From a snapshot, text that it withholds is missing or a placeholder. */
  readonly object: KubeObject;
  /** This addon created it, or is taking it over. */
  readonly isOwn: boolean;
  /** The platform manages it, or once did. */
  readonly isOurs: boolean;
  /** A snapshot holds none of its content. */
  readonly isWithheld: boolean;
  /** The keys of its `data` that others than the platform have written. */
  readonly othersKeys: readonly string[];
}

/** The last revision of a Helm release. */
export interface InheritedRelease {
  readonly revision: number;
  /** What `helm get manifest` prints. */
  readonly manifest: string;
  /**
   * Present unless the config is known to be made for this very revision.
   * @internal
   */
  readonly unconfirmed?: {
    /** What Helm was given. */
    readonly values: Fields;
    /** The revisions before it that Helm still has. */
    readonly earlier: () => Promise<readonly InheritedRelease[]>;
  };
}

export interface AddOptions extends Handling {
  /**
   * For namespaced objects that name none.
   * @default "default"
   */
  readonly namespace?: string;
  /** Lists the objects in the plan as not needed, for this reason. */
  readonly skip?: string;
}

export interface AddonContext<Options> {
  /** What the user called this addon. */
  readonly name: string;
  readonly options: Options;
  /** The names of the options that were set, and did not come from defaults. */
  readonly givenOptions: readonly string[];
  readonly cluster: ClusterFacts;
  readonly target: OutputTarget;
  /** The output is for any cluster, so `cluster` is an empty stand-in. */
  readonly portable: boolean;
  /** brownfield itself carries out the plan, and not kubectl, Terraform or a GitOps tool. */
  readonly isApplied: boolean;
  /** A cdk8s scope. Constructs in it are declared like objects given to `add`. */
  readonly scope: Construct;

  add(objects: readonly (KubeObject | PlacedObject)[], options?: AddOptions): void;
  /** Makes sure of a namespace, with these labels: creates it, or else reuses the one that is there. */
  namespace(name: string, labels?: Readonly<Record<string, string>>): void;
  /**
   * Installs another addon as a part of this one, or reuses its equivalent. Its `provides`, `requires` and `heldBy` join
   * this one's. `order` shifts all of its objects.
   */
  include<Given>(
    addon: { readonly definition: DefinitionSummary<Given> },
    options: NoInfer<Given>,
    order?: number,
  ): Promise<void>;
  /** Objects that the addon's controller will create, such as a StorageClass, so that others may count on them. */
  expect(objects: readonly KubeObject[]): void;
  /** Adds resources outside the cluster. Only the Terraform output has them. */
  terraform(extras: TerraformExtras): void;
  /** Writes a side file, in a format whose comments start with "#". */
  file(name: string, content: string): void;

  /** Tells those who require a capability the real names, such as `className`. */
  provide(capability: string, facts: Fields): void;
  /** The facts of whatever provides a capability: an addon that came before, or else the cluster. */
  capability(name: string): Fields | undefined;

  warn(code: CodeOrOwn<WarningCode>, message: string, remedy: string): void;
  /** In `reuse`: warns that these options have no effect on the equivalent. With none, it does nothing. */
  warnOfIgnoredOptions(options: readonly string[], remedy?: string): void;
  /** These files hold nothing, perhaps by mishap. While there is one, the addon's objects are not deleted. */
  noteEmptyFiles(paths: readonly string[]): void;
  /** Blocks the plan. Carry on afterwards, so that all problems are reported at once. */
  block(code: CodeOrOwn<ErrorCode>, message: string, remedy: string): void;

  /** Reads objects whole. Prefer `cluster`, which a snapshot can answer. */
  lookUp(query: LookUp): Promise<readonly LookedUp[]>;
  /** For an object with generated values that the cluster is not seen to have: the same in the output that this one replaces. */
  lastOutput(kind: KindId, name: string, namespace?: string): Promise<KubeObject | undefined>;
  /** Each `group/version` and `group/version/Kind` of the CRDs that the addons which it requires declare. */
  requiredApis(): string[];
  /**
   * Makes a Helm release's objects this addon's, or blocks the plan with the reason.
   * @param onlyIfBegun Only finish a take-over that was cut short.
   * @returns Undefined if there is no such release, or the take-over is complete.
   */
  takeOverRelease(name: string, namespace: string, onlyIfBegun?: boolean): Promise<InheritedRelease | undefined>;
  /** A pinned file, from the mirror, the cache or the web. */
  fetch(pin: Pin): Promise<Buffer>;
  /** The objects in a pinned file. */
  fetchManifests(pin: Pin): Promise<PlacedObject[]>;
  /** A user's path, made relative to the file that declares the platform, with the cluster's name for `{cluster}`. */
  resolvePath(path: string): string;
}
