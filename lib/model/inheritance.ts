import type { ObjectKey } from '../kubernetes/objects/identity';
import type { KubeObject } from '../kubernetes/objects/object';
import type { HelmRelease } from './snapshot';

/** A Helm release whose objects become an addon's. */
export interface Inheritance extends HelmRelease {
  readonly addonId: string;
  /** What Helm last applied. Empty once the addon has been applied, when only pruning may be left to do. */
  readonly manifests: ReadonlyMap<ObjectKey, KubeObject>;
  readonly hooks: ReadonlySet<ObjectKey>;
  /** Those that lack Helm's marks: hooks, and what a platform has taken over and forgotten. */
  readonly unmarked: ReadonlySet<ObjectKey>;
  /** The records that are not this platform's yet, oldest first. */
  readonly records: readonly KubeObject[];
  /** The record of revision 1 is what stops a later "helm upgrade --install", and Helm may have pruned it. */
  readonly hasFirstRecord: boolean;
}
