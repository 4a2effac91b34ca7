import { crdAddonsOf, isController, kindsDefinedBy, kindsOfCrds, ROLES } from '../../cluster/dependants/kinds';
import { cannotList } from '../../cluster/dependants/survey';
import { controlledBy } from '../../cluster/dependants/ties';
import { describePlatform } from '../../cluster/inventory/platforms';
import { describeKey, keyOf, type KindId, kindOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { INGRESS_CLASS, isDefaultClass, STORAGE_CLASS } from '../../kubernetes/objects/kinds';
import { type KubeObject, textAt } from '../../kubernetes/objects/object';
import { admitsOtherNamespaces, GATEWAY, NO_INGRESS_CLASS, usedBy } from '../../kubernetes/objects/uses';
import { isManaged, recordOf } from '../../model/inventory';
import { FORBIDDEN } from '../../model/snapshot';
import { type DeleteStep, isManagedStep, type Step } from '../../model/step';
import type { Ties } from '../../model/survey';
import { groupBy, unique } from '../../support/collections';
import type { AddonMembership } from './addon-membership';
import { classesLostWith } from './class-controllers';
import type { DeletionContext } from './context';
import { loadBalancerLostWith } from './load-balancers';

/** A chart that is told to use an "existing" one stops rendering it, and goes on naming it. */
const KEPT_FOR_OUR_OWN: readonly KindId[] = ['Secret', 'ConfigMap', 'ServiceAccount'];

/** Finds who would lose something that they use: others, and what the platform goes on managing. */
export class Users {
  private readonly context: DeletionContext;
  private readonly membership: AddonMembership;
  private readonly resourcesByAddon = new Map<string, string[]>();
  private workloadNamespaces?: ReadonlySet<string | undefined>;
  private declaredUses?: ReadonlyMap<ObjectKey, (readonly [used: ObjectKey, user: ObjectKey])[]>;
  private steps?: ReadonlyMap<ObjectKey, Step>;

  constructor(context: DeletionContext, membership: AddonMembership) {
    this.context = context;
    this.membership = membership;
  }

  /**
   * For people.
   * @throws Unknown
   */
  of(step: DeleteStep): string[] {
    return [
      ...this.naming(step.live, isController(step.key) ? loadBalancerLostWith(step, this.context) : undefined).map(
        describeKey,
      ),
      ...classesLostWith(step, this.context)
        .flatMap((served) => this.naming(served))
        // A class names its driver, but only its claims would miss it.
        .filter((user) => parseKey(user).kind !== STORAGE_CLASS)
        .map(describeKey),
      ...(isController(step.key) ? this.servedBy(step) : []),
      ...this.platformsReusing(step),
    ];
  }

  /** The platform's own objects that still name a Secret, a ConfigMap or an account which is no longer declared. */
  oursNaming({ key }: DeleteStep): ObjectKey[] {
    if (!KEPT_FOR_OUR_OWN.includes(parseKey(key).kind)) return [];
    const { steps, surveyed } = this.context;
    this.declaredUses ??= groupBy(
      steps
        .filter(isManagedStep)
        .flatMap((step) => usedBy(step.declaration.object).map((used) => [used, step.key] as const)),
      ([used]) => used,
    );
    const ofOtherAddons = surveyed.usersOf(key).filter((user) => !this.stepOf(user.key) && this.stays(user));
    return [...(this.declaredUses.get(key) ?? []).map(([, user]) => user), ...ofOtherAddons.map((user) => user.key)];
  }

  /** @param loadBalancer The class of load balancer that goes with the object. */
  private naming(live: KubeObject, loadBalancer?: ObjectKey): ObjectKey[] {
    const key = keyOf(live);
    const { surveyed, cluster } = this.context;
    const { kind, namespace } = parseKey(key);
    const servesClassless = kind === INGRESS_CLASS && (isDefaultClass(live) || cluster.list(kind).length === 1);
    const users = [
      ...surveyed.usersOf(key, admitsOtherNamespaces(live)),
      ...(servesClassless ? surveyed.usersOf(NO_INGRESS_CLASS) : []),
      ...(loadBalancer === undefined ? [] : surveyed.usersOf(loadBalancer)),
    ];
    // Operators start helpers without an owner, on their own account and config. Claims are always someone's data.
    const isHelper = (user: Ties): boolean =>
      isUnownedByController(user) &&
      !user.key.startsWith('PersistentVolume') &&
      (namespace !== undefined || this.isBesideOurWorkloads(user));
    // Within a namespace, a name that leads nowhere may be optional, or be filled by a controller later.
    const isService =
      loadBalancer !== undefined || kind === GATEWAY || (namespace === undefined && !ROLES.includes(kind));
    return users
      .filter(
        (user) => (isService && this.goesOnUsing(user, key)) || (!isHelper(user) && this.membership.isOthers(user)),
      )
      .map((user) => user.key);
  }

  /** Whether an object of ours stays, and is not moved to something else by this plan. */
  private goesOnUsing(user: Ties, used: ObjectKey): boolean {
    if (!this.stays(user)) return false;
    const step = this.stepOf(user.key);
    if (!step || !isManagedStep(step)) return true;
    const { object } = step.declaration;
    if (kindOf(object) === 'Service') return textAt(object, 'spec', 'type') === 'LoadBalancer';
    const uses = usedBy(object);
    const hasOtherClass = (): boolean =>
      this.context.steps.some(
        (other) =>
          other.key !== used &&
          parseKey(other.key).kind === INGRESS_CLASS &&
          (isManagedStep(other) || other.action === 'reuse'),
      );
    return (
      uses.includes(used) ||
      (parseKey(used).kind === INGRESS_CLASS && uses.includes(NO_INGRESS_CLASS) && !hasOtherClass())
    );
  }

  /** Whether the platform goes on managing an object. One with no step is of an addon that the plan leaves out. */
  private stays({ key, isBeingDeleted }: Ties): boolean {
    const [entry, step] = [this.context.inventory.objects[key], this.stepOf(key)];
    return !isBeingDeleted && entry !== undefined && (step ? isManagedStep(step) : isManaged(entry));
  }

  private stepOf(key: ObjectKey): Step | undefined {
    this.steps ??= new Map(this.context.steps.map((step) => [step.key, step]));
    return this.steps.get(key);
  }

  /** Others' resources, and other addons', of the kinds that would be left without their controller. */
  private servedBy({ addon }: DeleteStep): string[] {
    const isOperators = (one: Ties): boolean => isUnownedByController(one) && this.isBesideOurWorkloads(one);
    const isOfOtherAddon = (one: Ties): boolean => this.stays(one) && !this.membership.addonsOf(one).includes(addon);
    const resources =
      this.resourcesByAddon.get(addon) ??
      kindsLosingTheirController(addon, this.context)
        .flatMap((kind) => this.context.surveyed.list(kind))
        .filter((one) => isOfOtherAddon(one) || (!isOperators(one) && this.membership.isOthers(one)))
        .map(({ key }) => describeKey(key));
    this.resourcesByAddon.set(addon, resources);
    return resources;
  }

  private platformsReusing({ key }: DeleteStep): string[] {
    const { others, platform, cluster } = this.context;
    // Someone who administers one namespace cannot look further, and may delete whatever is in it anyway.
    const isExcused = others.unread === FORBIDDEN && parseKey(key).namespace !== undefined;
    if (others.unread !== undefined && !isExcused) throw cannotList('ConfigMap', undefined, others.unread, cluster);
    return others.found
      .filter(({ inventory }) => Object.values(inventory.addons).some(({ reuses }) => reuses?.includes(key)))
      .map((other) => describePlatform(other, platform));
  }

  /** Whether an object is where an operator of ours keeps its own: in its namespace, or in none. */
  private isBesideOurWorkloads({ key }: Ties): boolean {
    const { namespace } = parseKey(key);
    this.workloadNamespaces ??= new Set(
      Object.keys(this.context.inventory.objects)
        .filter(isController)
        .map((one) => parseKey(one).namespace),
    );
    return namespace === undefined || this.workloadNamespaces.has(namespace);
  }
}

function isUnownedByController({ owners, isMadeByController }: Ties): boolean {
  return owners === undefined && isMadeByController === true;
}

/**
 * An addon is taken for the controller of the kinds that it defines, and of those whose status its roles may write. It
 * has lost that part if no addon with a workload has it after the plan.
 */
function kindsLosingTheirController(addon: string, context: DeletionContext): KindId[] {
  const { inventory, cluster, steps, deletions, surveyed } = context;
  const staying = steps.filter((step) => isManagedStep(step) || step.action === 'reuse' || step.action === 'blocked');
  const running = new Set(staying.filter(({ key }) => isController(key)).map((step) => step.addon));
  const ofRunning = staying.filter((step) => running.has(step.addon));
  const stillControlled = new Set([
    ...kindsOfCrds(
      ofRunning.map(({ key }) => key),
      cluster,
    ),
    ...ofRunning.filter(isManagedStep).flatMap(({ write }) => controlledBy(write.body, cluster.snapshot.served)),
    ...[...running].flatMap((name) => recordOf(inventory, name).links?.serves ?? []),
  ]);

  const dropped = crdAddonsOf(addon, inventory).filter((provider) => !staying.some((step) => step.addon === provider));
  const roles = [...deletions.values()].filter(
    (step) => step.addon === addon && ROLES.includes(parseKey(step.key).kind),
  );
  return unique([
    ...[addon, ...dropped].flatMap((name) => kindsDefinedBy(name, inventory, cluster)),
    ...roles.flatMap(({ key }) => surveyed.get(key)?.controls ?? []),
  ]).filter((kind) => !stillControlled.has(kind));
}
