import type { Ownership } from '../../cluster/owners/ownership';
import type { Cluster } from '../../cluster/snapshot/cluster';
import type { ObjectKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { Declaration } from '../../model/declaration';

/** Whether the declared CRDs are of a later release than the live ones. */
export type Direction =
  | { readonly is: 'older'; readonly sign: string }
  | {
      readonly is: 'newer' | 'unclear';
      /** The sign that the addon's workloads go back to an earlier release, although its CRDs show none. */
      readonly rollback?: string;
    };

export interface DecisionContext {
  readonly cluster: Cluster;
  readonly ownership: Ownership;
  /** The declared objects of a kind. */
  readonly declaredOfKind: (kind: string) => readonly KubeObject[];
  /** Whether this plan decides about the object. One for some addons alone leaves the rest as it is. */
  readonly isPlanned: (key: ObjectKey) => boolean;
  /** @throws Unknown */
  readonly crdDirection: (declaration: Declaration) => Direction;
}
