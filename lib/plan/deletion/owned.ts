import { dataKinds } from '../../cluster/dependants/kinds';
import { CRD, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { CLAIM } from '../../kubernetes/objects/uses';
import type { DeleteStep } from '../../model/step';
import type { Ties } from '../../model/survey';
import { groupBy } from '../../support/collections';
import type { DeletionContext } from './context';

/** An object that the garbage collector would delete along with one of ours. */
export interface Owned {
  readonly ties: Ties;
  /** The UID in its ownerReferences that leads there. */
  readonly through: string;
}

/** Finds what is precious among the dependants of each object to delete, at any depth. */
export class Cascade {
  private readonly context: DeletionContext;
  private readonly byNamespace = new Map<string | undefined, ReadonlyMap<string, Owned[]>>();

  constructor(context: DeletionContext) {
    this.context = context;
  }

  /** @throws Unknown */
  ownedBy({ live: { metadata } }: DeleteStep): readonly Owned[] {
    const owned = this.byNamespace.get(metadata.namespace) ?? this.byOwnerIn(metadata.namespace);
    this.byNamespace.set(metadata.namespace, owned);
    return owned.get(metadata.uid ?? '') ?? [];
  }

  private byOwnerIn(namespace: string | undefined): Map<string, Owned[]> {
    const { inventory, surveyed } = this.context;
    const holdingData = dataKinds(namespace, inventory)
      .flatMap((kind) => surveyed.list(kind, namespace))
      .filter((ties) => this.mustNotBeLost(ties));
    const pairs = holdingData.flatMap((ties) =>
      surveyed
        .ownersOf(ties)
        .flatMap((owner) => this.lineOf(owner, namespace).map((uid) => ({ uid, ties, through: owner.uid }))),
    );
    return groupBy(pairs, ({ uid }) => uid);
  }

  private mustNotBeLost({ key, owners, isBeingDeleted }: Ties): boolean {
    const { inventory, deletions } = this.context;
    const { kind, name } = parseKey(key);
    if (isBeingDeleted || deletions.has(key)) return false;
    // The claim of a pod's ephemeral volume is scratch space, which goes with every restart.
    if (kind === CLAIM) return !owners?.every((owner) => owner.kind === 'Pod' && name.startsWith(`${owner.name}-`));
    return ['Secret', 'PersistentVolume', NAMESPACE, CRD].includes(kind) || Object.hasOwn(inventory.objects, key);
  }

  /** The UIDs of an owner and of all its owners, as far as they can be in this namespace. */
  private lineOf(first: { key: ObjectKey; uid: string }, namespace: string | undefined): string[] {
    const { surveyed } = this.context;
    const line = new Map([[first.uid, first.key]]);
    for (const [uid, key] of line) {
      if (namespace !== undefined && parseKey(key).namespace === undefined) continue;
      const ties = surveyed.get(key);
      if (ties?.uid === uid) for (const owner of surveyed.ownersOf(ties)) line.set(owner.uid, owner.key);
    }
    return [...line.keys()];
  }
}
