import type { Ownership } from '../../cluster/owners/ownership';
import { formatKey, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { CLAIM } from '../../kubernetes/objects/uses';
import type { Ties } from '../../model/survey';
import type { DeletionContext } from './context';

/** Traces objects to the addons that they came from. */
export class AddonMembership {
  private readonly context: DeletionContext;
  /** Listed names that someone else's object has now. */
  private readonly replaced: ReadonlySet<ObjectKey>;

  constructor(context: DeletionContext, ownership: Ownership) {
    this.context = context;
    const replaced = context.steps.filter((step) => step.action === 'release' && !ownership.isOurs(step.live));
    this.replaced = new Set(replaced.map(({ key }) => key));
  }

  /**
   * Whether an object is someone else's, and there to stay.
   * @throws Unknown
   */
  isOthers(ties: Ties): boolean {
    return !ties.isBeingDeleted && this.addonsOf(ties).length === 0 && !this.hasLostItsOwners(ties, new Set());
  }

  /**
   * The addons that list the object, or what made it: its owners at any depth, a claim's StatefulSet, a volume's claim.
   * @throws Unknown
   */
  addonsOf(ties: Ties): string[] {
    const { inventory, surveyed } = this.context;
    const addons: string[] = [];
    const reached = new Set([ties.key]);
    for (const key of reached) {
      const entry = this.replaced.has(key) ? undefined : inventory.objects[key];
      if (entry) {
        addons.push(entry.addon);
        continue;
      }
      const found = key === ties.key ? ties : surveyed.get(key);
      if (found) for (const maker of this.makersOf(found)) reached.add(maker);
    }
    return addons;
  }

  private makersOf(ties: Ties): ObjectKey[] {
    const { inventory, surveyed } = this.context;
    const { kind, namespace, name } = parseKey(ties.key);
    const owners = surveyed.ownersOf(ties).map(({ key }) => key);
    if (kind === 'PersistentVolume')
      return [...owners, ...(ties.uses ?? []).filter((key) => parseKey(key).kind === CLAIM)];
    if (kind !== CLAIM) return owners;
    // A StatefulSet's claim is named TEMPLATE-STATEFULSET-ORDINAL, and both names may have dashes.
    const words = /^(.+)-\d+$/.exec(name)?.[1]?.split('-') ?? [];
    const sets = words
      .slice(1)
      .map((_, index) => formatKey({ kind: 'StatefulSet.apps', namespace, name: words.slice(index + 1).join('-') }));
    const longest = sets.find((key) => Object.hasOwn(inventory.objects, key) || surveyed.known(key));
    return longest === undefined ? owners : [...owners, longest];
  }

  /** The garbage collector is about to take it, as it does the pods of a Deployment that was just deleted. */
  private hasLostItsOwners(ties: Ties, seen: Set<ObjectKey>): boolean {
    const { surveyed } = this.context;
    if (seen.has(ties.key) || !ties.owners) return false;
    seen.add(ties.key);
    return surveyed.ownersOf(ties).every(({ key, uid }) => {
      const owner = surveyed.get(key);
      return owner?.uid !== uid || this.hasLostItsOwners(owner, seen);
    });
  }
}
