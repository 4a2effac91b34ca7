import type { Distribution } from '../../cluster/snapshot/distribution';
import type { KindId } from '../../kubernetes/objects/identity';
import type { Fields, KubeObject } from '../../kubernetes/objects/object';
import type { ImagePattern } from '../../kubernetes/objects/same-image';
import type { CodeOrOwn } from '../../model/problem';
import type { ErrorCode, WarningCode } from '../../model/problem-codes';
import type { ClusterView, Provision } from './provision';
import type { Sign } from './signs';

/**
 * What an addon knows about its product. It is used whether or not the addon installs anything: by `doctor`, for other
 * addons' `requires`, and to check other addons' objects.
 */
export interface AddonKnowledge {
  /**
   * What `finds`, `ingressControllers` and `storageDrivers` are turned into. The built-in addons give it directly.
   * @internal
   */
  readonly signs?: readonly Sign[];
  /** For each capability, how to find it in a cluster. */
  readonly finds?: Readonly<Record<string, (cluster: ClusterView) => Provision | undefined>>;
  /** Kinds that `finds` and `checks` list, beyond those always inspected. */
  readonly reads?: readonly KindId[];
  /** By an IngressClass's `spec.controller`: the image whose running shows that the class is served. */
  readonly ingressControllers?: Readonly<Record<string, RegExp>>;
  /** The same, by a StorageClass's `provisioner`. */
  readonly storageDrivers?: Readonly<Record<string, RegExp>>;
  /** The missing capabilities for which messages suggest this addon. */
  readonly suggestedFor?: readonly string[];
  /** Suggest it on these distributions only, and there before any other. */
  readonly suggestedOn?: readonly Distribution[];
  readonly checks?: readonly ObjectCheck[];
}

/** Runs on every object that a plan would write, whichever addon declares it. */
export interface ObjectCheck {
  /** Continues "it was not checked whether", for when the cluster cannot be read far enough. */
  readonly question: string;
  run(object: KubeObject, context: CheckContext): void;
}

/** A message continues the sentence "Deployment shop/web: ...", and has no full stop. */
export interface CheckContext {
  /** As it will be after the plan. */
  readonly cluster: ClusterView;
  /** The facts of whatever provides a capability: an addon, or else the cluster. */
  capability(name: string): Fields | undefined;
  warn(code: CodeOrOwn<WarningCode>, message: string, remedy: string): void;
  block(code: CodeOrOwn<ErrorCode>, message: string, remedy: string): void;
}

/** An addon's knowledge as the planner takes it, with signs alone for finding its product. */
export type KnownAddon = Omit<AddonKnowledge, 'finds' | 'ingressControllers' | 'storageDrivers'>;

/** By the addon's name. */
export type KnownAddons = ReadonlyMap<string, KnownAddon>;

/** @internal */
export function signsIn(addons: KnownAddons): Sign[] {
  return [...addons.values()].flatMap(({ signs = [] }) => signs);
}

/** The image that serves the classes which name this controller or driver. The first addon to know one wins. */
export function knownImage(
  addons: KnownAddons,
  role: 'ingressController' | 'storageDriver',
  name: string,
): ImagePattern | undefined {
  return signsIn(addons).find((sign) => sign[role] === name)?.image;
}
