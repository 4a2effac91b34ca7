import type { Distribution } from '../../cluster/snapshot/distribution';
import type { KindId } from '../../kubernetes/objects/identity';
import type { Fields, KubeObject } from '../../kubernetes/objects/object';
import type { CodeOrOwn } from '../../model/problem';
import type { ErrorCode, WarningCode } from '../../model/problem-codes';
import type { ClusterView, Provision } from './provision';

/**
 * What an addon knows about its product. It is used whether or not the addon installs anything: by `doctor`, for other
 * addons' `requires`, and to check other addons' objects.
 */
export interface AddonKnowledge {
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

/** By the addon's name. */
export type KnownAddons = ReadonlyMap<string, AddonKnowledge>;

/** The first entry that any addon has under this name. */
export function knownImage(
  addons: KnownAddons,
  table: 'ingressControllers' | 'storageDrivers',
  name: string,
): RegExp | undefined {
  return [...addons.values()]
    .map((knowledge) => new Map(Object.entries(knowledge[table] ?? {})).get(name))
    .find(Boolean);
}
