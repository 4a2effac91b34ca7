import type { ObjectKey } from '../kubernetes/objects/identity';
import type { KubeObject } from '../kubernetes/objects/object';
import type { Table } from '../support/collections';
import type { HelmRelease } from './snapshot';

/** A Helm release whose objects become an addon's. */
export interface Inheritance extends HelmRelease {
  readonly addon: string;
  readonly addonId: string;
  /** What Helm last applied. Empty once the addon has been applied, when only pruning may be left to do. */
  readonly manifests: Table<KubeObject>;
  readonly hooks: readonly ObjectKey[];
  /** A platform has taken it over and forgotten it, so all its objects lack Helm's marks, as hooks always do. */
  readonly isForgotten: boolean;
  /** The records that are not this platform's yet, oldest first. */
  readonly records: readonly KubeObject[];
  /** The record of revision 1 is what stops a later "helm upgrade --install", and Helm may have pruned it. */
  readonly hasFirstRecord: boolean;
}
