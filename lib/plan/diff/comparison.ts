import type { KubeObject } from '../../kubernetes/objects/object';
import type { FieldMismatch, Mismatch } from './compare';
import type { ControllerField } from './controller-fields';
import type { Dropped } from './dropped';
import { Managers } from './managers';
import type { SharedList } from './shared-lists';

/** One declared object against its live counterpart, by the rules of who owns a field. */
export interface Comparison {
  /** What we send: the declaration, less what is others', with their items in lists that we share. */
  readonly desired: KubeObject;
  /** What the write would change. Each names the manager that has drifted from us, if there is one. */
  readonly changes: readonly (FieldMismatch & { readonly manager?: string })[];
  readonly dropped: Dropped;
  readonly leftToControllers: readonly ControllerField[];
  readonly sharedLists: readonly SharedList[];
  /** Fingerprints of the values that admission put in place of ours. */
  readonly answers: readonly string[];
  /** Fields that we never declared, and that a person has added. */
  readonly additions: readonly { readonly manager: string; readonly fields: readonly Mismatch[] }[];
  readonly managers: Managers;
}
