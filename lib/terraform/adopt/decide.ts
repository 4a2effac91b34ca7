import { Ownership } from '../../cluster/owners/ownership';
import { type Cluster, clusterOf, unlessUnknown } from '../../cluster/snapshot/cluster';
import { crdsByKind, scoper } from '../../cluster/snapshot/scope';
import type { ClusterSource } from '../../cluster/snapshot/source';
import { AddonPlatform, type PlatformRoot } from '../../constructs/platform-root';
import {
  CRD,
  describeObject,
  keyOf,
  kindOf,
  NAMESPACE,
  type ObjectKey,
  splitApiVersion,
} from '../../kubernetes/objects/identity';
import { AUTOSCALER } from '../../kubernetes/objects/kinds';
import { fieldsAt, type KubeObject, textAt } from '../../kubernetes/objects/object';
import { asObject } from '../../kubernetes/yaml/manifest';
import { TERRAFORM_FILES } from '../../model/consumer';
import type { Declaration, OnExisting } from '../../model/declaration';
import { type Problem, warning } from '../../model/problem';
import type { LiveObject } from '../../model/snapshot';
import type { Step } from '../../model/step';
import { crdDirections } from '../../plan/crd/direction';
import { mismatches } from '../../plan/diff/compare';
import { listPaths } from '../../plan/diff/difference';
import { declaredStep, type StepContext } from '../../plan/steps/step';
import { declare, ruleFor } from '../../render/objects/declarations';
import { registerSecretsOf } from '../../secrets/classifier';
import { decidePatch, type Decision, takenAs } from './decide-others';
import type { Decided, Taken } from './decided';
import { guardKey, type Intent, INTENTS } from './guard';
import type { Instance } from './model';
import { bareObjectOf, declaredObjectOf } from './objects';
import { isSameSecret, withEncodedValues } from './secret-values';
import { decideRelease } from './releases/decide';
import { withOwnRemedy } from './remedies';
import { withPortsChecked } from './service-ports';
import type { Policy } from './types';
import { writerOf } from './writers';

/** The planner decides for a platform. This one has no inventory, so no object is its own. */
export function platformFor({ onExisting, objects }: Policy): PlatformRoot {
  return new AddonPlatform('terraform-adoption', { onExisting, objects });
}

export interface Adoption {
  readonly platform: PlatformRoot;
  /** Where Terraform runs. */
  readonly directory: string;
  /** The guard's keys from earlier runs. */
  readonly guarded: ReadonlySet<string>;
  /** Remedies name the flags of `brownfield adopt`, and not `objects`. */
  readonly isPolicyByFlag?: boolean;
}

/** Has the planner decide about each instance's object. */
export async function decideInstances(
  instances: readonly Instance[],
  source: ClusterSource,
  { platform, directory, guarded, isPolicyByFlag }: Adoption,
): Promise<Decided[]> {
  const basics = clusterOf(await source.cover([]));
  const crds = crdsByKind(basics, []);
  const inScope = scoper(basics, crds);
  const named = instances.flatMap((instance) => {
    const bare = bareObjectOf(instance);
    return bare && writerOf(instance.block.type) !== 'release' ? { instance, bare: inScope(bare, 'default') } : [];
  });
  const needs = named.flatMap(({ bare }) => {
    const { namespace } = bare.metadata;
    const own = { kind: kindOf(bare), namespace, version: splitApiVersion(bare.apiVersion).version };
    return bare.apiVersion === 'apps/v1' ? [own, { kind: AUTOSCALER, namespace }] : [own];
  });
  const cluster = clusterOf(await source.cover(needs, new Set(named.map(({ bare }) => keyOf(bare)))));
  const clusterId = cluster.snapshot.cluster.id;

  const declarations = new Map<Instance, Declaration | undefined>(
    named
      .filter(({ instance }) => writerOf(instance.block.type) !== 'patch')
      .map(({ instance, bare }) => {
        const live = liveOf(bare, cluster);
        const given = live ? asObject(declaredObjectOf(instance, bare, live), instance.address) : bare;
        const object = kindOf(given) === 'Secret' ? withEncodedValues(given) : given;
        // Terraform would go on forcing its schema long after it was checked, over any upgrade by the CRD's users.
        const added = [{ object, place: instance.address, options: { schema: 'keep' as const } }];
        return [instance, declare(platform, { addon: platform.name, addonId: '', added }, inScope, () => undefined)[0]];
      }),
  );
  const all = [...declarations.values()].filter((declaration) => declaration !== undefined);
  const toCompare = [...declarations].flatMap(([{ address, isInState }, declaration]) => {
    if (!declaration || kindOf(declaration.object) !== 'Secret' || !liveOf(declaration.object, cluster)) return [];
    return isInState && !guarded.has(guardKey('write', address, clusterId)) ? [] : keyOf(declaration.object);
  });
  const secrets =
    (await source.readSecrets?.({ platform: platform.name, namespaces: [], toAdopt: toCompare })) ??
    new Map<ObjectKey, LiveObject>();
  registerSecretsOf([...all.map(({ object }) => object), ...cluster.snapshot.objects, ...secrets.values()]);
  const context = { ...contextOf(cluster, platform, all), secrets };

  /** What an earlier run decided, unless the user now chooses otherwise for that very object. */
  const earlierIntent = ({ address }: Instance, object: KubeObject): Intent | undefined => {
    const intent = INTENTS.find((one) => guarded.has(guardKey(one, address, clusterId)));
    const isReused = intent === 'write' && ruleFor(platform, keyOf(object))?.onExisting === 'reuse';
    return isReused ? 'reuse' : intent;
  };

  const releases = new Map<Instance, Decision>();
  for (const instance of instances) {
    const object = writerOf(instance.block.type) === 'release' ? bareObjectOf(instance) : undefined;
    // Whether a reused release may stay imported depends on what it has become.
    if (!object || (instance.isInState && earlierIntent(instance, object) !== 'reuse')) continue;
    const onExisting = ruleFor(platform, keyOf(object))?.onExisting ?? platform.settings.onExisting;
    const site = { cluster, list: source.list, directory };
    releases.set(instance, await decideRelease({ instance, object, onExisting, isPolicyByFlag }, site));
  }

  const decideOther = (instance: Instance, object: KubeObject): Omit<Decided, 'instance' | 'clusterId'> => {
    const release = releases.get(instance);
    if (release) return { object, ...release };
    if (instance.isInState) {
      const intent = INTENTS.find((one) => guarded.has(guardKey(one, instance.address, clusterId)));
      if (!intent) return { object, action: 'unchanged', reason: IN_STATE, problems: [] };
      return {
        object,
        action: 'unchanged',
        reason: 'adopted earlier',
        problems: [],
        taken: takenAs(intent, object, object, true),
      };
    }
    const onExisting = ruleFor(platform, keyOf(object))?.onExisting ?? platform.settings.onExisting;
    const live = liveOf(object, cluster);
    if (live && mayBeInState(instance, live, onExisting)) return { object, ...assumedInState(instance, live) };
    return {
      object,
      ...decidePatch({ instance, object, onExisting, isPolicyByFlag }, cluster),
    };
  };

  const decisions = instances.map((instance): Decided => {
    const writer = writerOf(instance.block.type);
    const target = writer === 'release' || writer === 'patch' ? bareObjectOf(instance) : undefined;
    if (target)
      return {
        instance,
        clusterId,
        ...decideOther(instance, writer === 'patch' ? inScope(target, 'default') : target),
      };
    const declaration = declarations.get(instance);
    if (!declaration) return { instance, clusterId, ...unnamed(instance) };
    const { object, onExisting } = declaration;
    const about = { instance, clusterId, object, problems: [] };
    const live = secrets.get(keyOf(object)) ?? liveOf(object, cluster);
    const taken = (intent: Intent, isImported: boolean, isMatch: boolean = false): Taken | undefined =>
      live && {
        intent,
        declared: object,
        live,
        crd: crds.get(kindOf(object)),
        isImported,
        isForced: onExisting === 'adopt',
        isProtected: onExisting === 'reuse',
        isEditable: intent === 'keep' ? onExisting === 'adopt' : isMatch && !NEVER_EDITED.includes(kindOf(live)),
        isAutoscaled: isAutoscaled(live, context),
      };
    if (instance.isInState) {
      const intent = earlierIntent(instance, object);
      if (!intent) return { ...about, action: 'unchanged', reason: IN_STATE };
      const isNowAdopted = intent === 'reuse' && ruleFor(platform, keyOf(object))?.onExisting === 'adopt';
      if (live && !isNowAdopted) {
        const problems = intent === 'reuse' ? notApplied(instance, object, live) : [];
        return { ...about, action: 'unchanged', reason: 'imported earlier', problems, taken: taken(intent, true) };
      }
    }
    if (live && mayBeInState(instance, live, onExisting)) return { ...about, ...assumedInState(instance, live) };
    if (onExisting === 'auto' && live && secrets.has(keyOf(live)) && isSameSecret(object, live)) {
      const reason = 'it already exists, and has exactly the declared values';
      return { ...about, action: 'reuse', reason, taken: taken('reuse', false) };
    }
    const own = { ...context, keepsUndeclared: writer !== 'kubectl' };
    const step = declaredStep(keyOf(object), { declaration: { ...declaration, isPolicyByFlag } }, own);
    const { reason, owner, isOwnerInReason, problems = [] } = step;
    const intent = intentOf(step, object);
    const action = step.action as Decided['action'];
    const isMatch = action === 'reuse' && onExisting === 'auto' && owner === undefined;
    const isImported = instance.isInState === true && live !== undefined;
    return {
      ...about,
      action,
      reason,
      owner,
      isOwnerInReason,
      problems: problems.flatMap((one) => withOwnRemedy(one, { instance, object, onExisting, isPolicyByFlag }, live)),
      taken: intent && taken(intent, isImported, isMatch),
    };
  });
  return decisions.map((decided) => withPortsChecked(decided, cluster));
}

const IN_STATE = "Terraform's state has it";

/** Others rely on these, or their values cannot be seen, so that they match is no leave to change them later. */
const NEVER_EDITED: readonly string[] = [CRD, NAMESPACE, 'Secret'];

function notApplied({ address }: Instance, declared: KubeObject, live: LiveObject): Problem[] {
  const found = NEVER_EDITED.includes(kindOf(live)) || live.metadata.withheld ? [] : mismatches(declared, live);
  if (found.length === 0) return [];
  const message = `${address}: ${describeObject(live)} is reused, so it still differs in ${listPaths(found)}.`;
  return [warning('reused-but-different', message, `To have Terraform change it, adopt ${keyOf(live)}.`)];
}

function isAutoscaled({ kind, metadata: { name, namespace } }: LiveObject, { cluster }: StepContext): boolean {
  return cluster.listKnown(AUTOSCALER).some((one) => {
    const target = fieldsAt(one, 'spec', 'scaleTargetRef');
    return one.metadata.namespace === namespace && target.kind === kind && target.name === name;
  });
}

function mayBeInState(instance: Instance, live: LiveObject, onExisting: OnExisting): boolean {
  return instance.isInState === undefined && onExisting === 'auto' && isWrittenByTerraform(live, instance);
}

function assumedInState({ address }: Instance, live: LiveObject): Pick<Decided, 'action' | 'reason' | 'problems'> {
  const message = `${address}: Terraform wrote ${describeObject(live)}, so it is assumed to be in this stack's state, which is remote and was not read.`;
  const remedy = 'If another configuration made it, set onExisting to "reuse" for that object.';
  return { action: 'unchanged', reason: 'Terraform wrote it', problems: [warning('state-not-read', message, remedy)] };
}

function intentOf({ action }: Step, object: KubeObject): Intent | undefined {
  if (action === 'reuse' || action === 'patch') return 'reuse';
  if (action !== 'adopt') return undefined;
  if (kindOf(object) === CRD) return 'reuse';
  return kindOf(object) === NAMESPACE ? 'keep' : 'write';
}

function unnamed({ address, block, isInState }: Instance): Pick<Decided, 'action' | 'reason' | 'problems'> {
  if (isInState) return { action: 'unchanged', reason: IN_STATE, problems: [] };
  if (writerOf(block.type) === 'unknown') {
    const why = `brownfield cannot tell what a ${block.type} writes`;
    const step = "Check in Terraform's plan that it names nothing that exists.";
    return { action: 'manual', reason: why, problems: [warning('writes-not-checked', `${address}: ${why}.`, step)] };
  }
  const reason = 'its kind, name or namespace is not known before an apply';
  const remedy =
    'No action is needed if the object is new. If it may exist, give it a fixed name, or apply what the name comes from with -target, and adopt again.';
  return { action: 'manual', reason, problems: [warning('computed-name', `${address}: ${reason}.`, remedy)] };
}

/** Undefined also if it could not be read, which the planner goes on to report. */
function liveOf(object: KubeObject, cluster: Cluster): LiveObject | undefined {
  return unlessUnknown(() => cluster.get(kindOf(object), object.metadata.name, object.metadata.namespace));
}

function isWrittenByTerraform({ metadata: { writers = [] } }: LiveObject, { values }: Instance): boolean {
  const managers = ['Terraform', 'HashiCorp', textAt(values, 'field_manager', 'name'), values.field_manager];
  return writers.some(({ manager }) => managers.includes(manager) || manager.startsWith('terraform-provider-'));
}

function contextOf(cluster: Cluster, { name, settings }: PlatformRoot, all: readonly Declaration[]): StepContext {
  const ownership = new Ownership({ cluster, platform: { name, inventoryNamespace: settings.inventoryNamespace } });
  return {
    cluster,
    ownership,
    declaredOfKind: (kind) => all.map(({ object }) => object).filter((object) => kindOf(object) === kind),
    isPlanned: () => true,
    crdDirection: crdDirections(all, cluster, ownership),
    platform: name,
    consumer: TERRAFORM_FILES,
    secrets: new Map(),
  };
}
