import { isController } from '../../cluster/dependants/kinds';
import { kindOfManager, type ManagerKind } from '../../cluster/owners/managed-fields';
import { CONTROL_PLANE } from '../../cluster/snapshot/redact';
import { type KindId, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { CONTROLLERS, isBuiltIn, podSpecPath } from '../../kubernetes/objects/kinds';
import { entriesOf } from '../../model/inventory';
import { fieldManagers } from '../../model/marks';
import type { DeleteStep } from '../../model/step';
import type { OwnedObject, OwnerLink } from '../../model/survey';
import { groupBy } from '../../support/collections';
import type { DeletionContext } from './context';

/** What the garbage collector deletes along with one of our objects. */
export interface TakenAlong {
  /** Made from their owner by its controller, which would make them again. */
  readonly derived: readonly ObjectKey[];
  /** Written by a person or another tool, or still declared. */
  readonly others: readonly ObjectKey[];
}

/** What Kubernetes' workloads are carried out by. They come and go with each rollout, and so does all that they own. */
const SHORT_LIVED: readonly KindId[] = ['Pod', 'ReplicaSet.apps', 'ControllerRevision.apps', 'Job.batch'];

/** Follows ownerReferences downwards, through every kind. */
export class GarbageCollector {
  private readonly context: DeletionContext;
  private readonly byOwner: ReadonlyMap<string, readonly { readonly object: OwnedObject }[]>;
  /** The UIDs of what goes if every deletion is carried out. An object stays while it has an owner. */
  private readonly going: Set<string>;

  constructor(context: DeletionContext, owned: readonly OwnedObject[]) {
    this.context = context;
    const links = owned.flatMap((object) => object.owners.map(({ uid }) => ({ uid, object })));
    this.byOwner = groupBy(links, ({ uid }) => uid);
    this.going = new Set([...context.deletions.values()].map(({ live }) => live.metadata.uid ?? ''));
    for (const uid of this.going)
      for (const object of this.ownedBy(uid))
        if (object.owners.every((owner) => this.going.has(owner.uid))) this.going.add(object.uid);
  }

  /** @param detached What is taken from its owner first, and so stays. */
  takesAlong(step: DeleteStep, detached: readonly ObjectKey[]): TakenAlong {
    const reached = new Set(this.ownedBy(step.live.metadata.uid ?? ''));
    const taken: OwnedObject[] = [];
    for (const object of reached) {
      // What the plan deletes has a step, and a check, of its own.
      if (!this.going.has(object.uid) || detached.includes(object.key) || this.context.deletions.has(object.key))
        continue;
      taken.push(object);
      for (const next of this.ownedBy(object.uid)) reached.add(next);
    }
    const byOrigin = groupBy(taken, (object) => this.isDerived(object, step));
    const keysOf = (isDerived: boolean): ObjectKey[] => byOrigin.get(isDerived)?.map(({ key }) => key) ?? [];
    return { derived: keysOf(true), others: keysOf(false) };
  }

  private ownedBy(uid: string): OwnedObject[] {
    return this.byOwner.get(uid)?.map(({ object }) => object) ?? [];
  }

  private isDerived(object: OwnedObject, step: DeleteStep): boolean {
    const { key, owners, managers, linkedBy } = object;
    if (this.context.inventory.objects[key]?.flags.includes('deleted') === false) return false;
    // We tie a chart's delete hooks to the Secret that holds them.
    if (linkedBy.includes(fieldManagers(this.context.platform.name).objects)) return true;
    const isOfWorkload = ({ kind, isController: controls }: OwnerLink): boolean =>
      controls === true && podSpecPath(kind) !== undefined;
    if (SHORT_LIVED.includes(parseKey(key).kind) && owners.some(isOfWorkload)) return true;
    // An edit to a controller's object does not make it the editor's, but a manifest or a reference of their own does.
    const isOperator = (manager: string): boolean =>
      linkedBy.includes(manager) && manager.endsWith('-controller') && owners.some((one) => one.isSetByItsOperator);
    const isFromManifest = managers.some(
      (manager) => kindNamed(manager) === 'installer' && manager !== 'before-first-apply' && !isOperator(manager),
    );
    if (isFromManifest || linkedBy.some((manager) => kindNamed(manager) === 'editor')) return false;
    return owners.some((owner) => this.isSetByController(owner, linkedBy, step));
  }

  /** Programs name themselves as they like, so the reference counts for more than the name. */
  private isSetByController(owner: OwnerLink, linkedBy: readonly string[], step: DeleteStep): boolean {
    if (owner.isController || owner.isSetByItsOperator || SHORT_LIVED.includes(owner.kind)) return true;
    if (linkedBy.some((manager) => CONTROL_PLANE.includes(manager))) return true;
    const mayBeOperators = !isBuiltIn(owner.kind) || this.isOfOperator(owner, step);
    return mayBeOperators && linkedBy.some((manager) => kindNamed(manager) === 'controller');
  }

  /** An operator ties what it makes for itself, such as its lock or its webhooks, to its own workload or role. */
  private isOfOperator({ kind }: OwnerLink, { addon }: DeleteStep): boolean {
    const isRbac = (one: KindId): boolean => one.endsWith('.rbac.authorization.k8s.io');
    if (!CONTROLLERS.includes(kind) && !isRbac(kind)) return false;
    const keys = entriesOf(this.context.inventory, addon);
    return keys.some(([key]) => isController(key)) && keys.some(([key]) => isRbac(parseKey(key).kind));
  }
}

function kindNamed(manager: string): ManagerKind {
  return kindOfManager({ manager, fields: {} });
}
