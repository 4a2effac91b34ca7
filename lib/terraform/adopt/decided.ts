import type { Fields, KubeObject } from '../../kubernetes/objects/object';
import type { Problem } from '../../model/problem';
import type { LiveObject } from '../../model/snapshot';
import type { Intent } from './guard';
import type { BlockSource, Instance } from './model';

/** Someone else's object, which a resource would otherwise try to create. */
export interface Taken {
  readonly intent: Intent;
  readonly declared: KubeObject;
  readonly live: LiveObject;
  readonly crd: KubeObject | undefined;
  /** An earlier run's import was applied, so switching the resource off would plan its destruction. */
  readonly isImported: boolean;
  /** The policy is "adopt", which may overwrite. */
  readonly isForced: boolean;
  /** The policy is "reuse", which forbids any change. */
  readonly isProtected?: boolean;
  /** If it is imported, its resource may as well be applied: it is nobody's and matches, or the user adopted it. */
  readonly isEditable?: boolean;
  /** An autoscaler sets its replicas. */
  readonly isAutoscaled?: boolean;
  readonly release?: TakenRelease;
}

/** The provider follows the import of a Helm release with an upgrade. */
interface TakenRelease {
  /** It is the chart's objects that exist, so there is nothing to import. */
  readonly isAbsent?: boolean;
  /** What that upgrade would do. Undefined if it changes nothing. */
  readonly asDeclared?: string;
  /** The same without hooks, and with the release's own version and values. */
  readonly ifHeld?: string;
  /** How the user accepts it. */
  readonly adoptRule: string;
  /** How the user accepts a revision that changes nothing, where only another state's claim stands against that. */
  readonly reuseRule?: string;
}

export interface Decided {
  readonly instance: Instance;
  readonly clusterId: string | undefined;
  /** Undefined if its name is not known. */
  readonly object?: KubeObject;
  readonly action: 'create' | 'unchanged' | 'adopt' | 'patch' | 'reuse' | 'blocked' | 'manual';
  readonly reason: string;
  readonly owner?: string;
  readonly isOwnerInReason?: boolean;
  readonly problems: readonly Problem[];
  readonly taken?: Taken;
}

/** How a block carries out what was decided about its instances. */
export type Treatment =
  | {
      /**
       * - `off`: it has no instances.
       * - `frozen`: imported, and its arguments are not applied.
       * - `applied`: imported, and its arguments are applied beside what others have set.
       * - `allowed`: it sets its fields in someone's object, and there is nothing to import.
       */
      readonly is: 'off' | 'frozen' | 'applied' | 'allowed';
      /** The arguments that replace the user's. */
      readonly override: Fields;
      /** Local values that those read. */
      readonly locals?: Fields;
      /** The variable that switches it on again. */
      readonly toggle?: string;
      /** What the user must know of it. */
      readonly caveat?: string;
      /** Live entries of lists that the apply takes away. */
      readonly replaced?: readonly string[];
    }
  | { readonly is: 'manual'; readonly why: string; readonly step: string };

/** What else is known of a block. */
export interface Setting {
  readonly source?: BlockSource;
  /** The `ignore_changes` that the last run gave it. */
  readonly ignoredEarlier?: readonly string[];
}
