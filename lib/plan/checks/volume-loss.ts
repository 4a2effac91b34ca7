import type { Cluster } from '../../cluster/snapshot/cluster';
import { formatPath } from '../../kubernetes/objects/field-path';
import { formatKey, keyOf, type KindId, kindOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { AUTOSCALER } from '../../kubernetes/objects/kinds';
import { at, type FieldPath, type KubeObject, textAt } from '../../kubernetes/objects/object';
import { CLAIM } from '../../kubernetes/objects/uses';
import type { Declaration } from '../../model/declaration';
import { error, type Problem, warning } from '../../model/problem';
import { unique } from '../../support/collections';
import { claimStemsOf } from '../deletion/claims';
import { listKeys } from '../deletion/data';
import { valueAfter } from '../diff/value-after';
import type { Check, Checked } from './check';

const STATEFUL_SET: KindId = 'StatefulSet.apps';
const REPLICAS: FieldPath = ['spec', 'replicas'];
const FIRST_ORDINAL: FieldPath = ['spec', 'ordinals', 'start'];
const WHEN_SCALED: FieldPath = ['spec', 'persistentVolumeClaimRetentionPolicy', 'whenScaled'];
const RECLAIM_POLICY: FieldPath = ['spec', 'persistentVolumeReclaimPolicy'];

/** Which pods a StatefulSet keeps, and whether the claims of the others go with them. */
interface Scale {
  readonly first: number;
  readonly replicas: number;
  readonly deletesClaims: boolean;
}

interface Scaling {
  readonly set: KubeObject;
  readonly before?: Scale;
  readonly after: Scale;
}

interface Loss {
  readonly fault: string;
  /** How to keep the data. */
  readonly remedy: string;
}

/** A write must not make a controller delete volumes, unless the user says so. */
export const volumesSurvive: Check = (checked): Problem[] => {
  const { kind, step, plannedCluster } = checked;
  const loss =
    kind === 'PersistentVolume'
      ? volumeLostByReclaiming(step.live, valueAfter(step, RECLAIM_POLICY))
      : claimsLostByScaling(scalingBy(checked), plannedCluster.cluster);
  if (!loss) return [];
  return checked.mode.evenIfInUse
    ? [warning('would-delete-volumes', loss.fault, loss.remedy)]
    : [error('would-delete-volumes', loss.fault, `${loss.remedy} To go ahead, pass --even-if-in-use.`)];
};

/**
 * The same for a write that replaces all of an object.
 * @param others With the StatefulSet that it scales, if it is an autoscaler.
 */
export function volumesLostByReplacing(
  live: KubeObject | undefined,
  next: KubeObject,
  others: ReadonlyMap<ObjectKey, KubeObject>,
  cluster: Cluster,
): Loss | undefined {
  const kind = kindOf(next);
  if (kind === 'PersistentVolume') return volumeLostByReclaiming(live, at(next, ...RECLAIM_POLICY));
  if (kind === STATEFUL_SET)
    return claimsLostByScaling({ set: next, before: live && scaleOf(live), after: scaleOf(next) }, cluster);
  const set = kind === AUTOSCALER ? others.get(targetOf(next) ?? '') : undefined;
  if (!set) return undefined;
  const before = scaleOf(set);
  const replicas = Math.min(Number(at(next, 'spec', 'maxReplicas')), before.replicas);
  return claimsLostByScaling({ set, before, after: { ...before, replicas } }, cluster);
}

/** The namespaces whose claims and pods the check needs. Most plans have none. */
export function namespacesScaledDown(declarations: readonly Declaration[], cluster: Cluster): string[] {
  const liveSet = (key: ObjectKey | undefined): KubeObject | undefined =>
    cluster.listKnown(STATEFUL_SET).find((one) => keyOf(one) === key);
  const mayScaleDown = (object: KubeObject): boolean => {
    if (kindOf(object) === AUTOSCALER) {
      const target = liveSet(targetOf(object));
      return target !== undefined && Number(at(object, 'spec', 'maxReplicas')) < scaleOf(target).replicas;
    }
    if (kindOf(object) !== STATEFUL_SET) return false;
    const live = liveSet(keyOf(object));
    const [now, declared] = [live && scaleOf(live), scaleOf(object)];
    return (declared.deletesClaims || now?.deletesClaims === true) && !isSameScale(now, declared);
  };
  return unique(declarations.flatMap(({ object }) => (mayScaleDown(object) ? (object.metadata.namespace ?? []) : [])));
}

function claimsLostByScaling(scaling: Scaling | undefined, cluster: Cluster): Loss | undefined {
  const { set, before, after } = scaling ?? {};
  if (!set || !after?.deletesClaims || isSameScale(before, after)) return undefined;
  const { name, namespace } = set.metadata;
  const stems = claimStemsOf(set);
  // The controller deletes the claims of each pod that it removes. Those of an earlier scale-down have no pod.
  const pods = (namesOf('Pod', namespace, cluster) ?? []).flatMap((pod) =>
    /^(.+)-\d+$/.exec(pod)?.[1] === name ? Number(pod.slice(name.length + 1)) : [],
  );
  const running = Array.from({ length: before?.replicas ?? 0 }, (_, index) => (before?.first ?? 0) + index);
  const isAlreadyGoing = (ordinal: number): boolean => before?.deletesClaims === true && !keeps(before, ordinal);
  const removed = unique([...running, ...pods]).filter((one) => !keeps(after, one) && !isAlreadyGoing(one));
  const existing = namesOf(CLAIM, namespace, cluster);
  const claims = removed
    .flatMap((ordinal) => stems.map((stem) => `${stem}-${ordinal}`))
    .filter((claim) => existing?.includes(claim) ?? true)
    .map((claim) => formatKey({ kind: CLAIM, namespace, name: claim }));
  if (claims.length === 0) return undefined;
  return {
    fault: `this change removes pods of a StatefulSet with "whenScaled: Delete", so Kubernetes would delete ${listKeys(claims)}`,
    remedy: `To keep the claims, set ${formatPath(WHEN_SCALED)} of ${name} to Retain, or keep its pods.`,
  };
}

/** The StatefulSet that the step writes, or whose autoscaler it writes. */
function scalingBy({ kind, object, step, plannedCluster }: Checked): Scaling | undefined {
  if (kind === STATEFUL_SET)
    return { set: object, before: step.live && scaleOf(step.live), after: scaleIn((path) => valueAfter(step, path)) };
  const key = kind === AUTOSCALER && step.action !== 'unchanged' ? targetOf(object) : undefined;
  const set = key && plannedCluster.cluster.listKnown(STATEFUL_SET).find((one) => keyOf(one) === key);
  const most = valueAfter(step, ['spec', 'maxReplicas']);
  if (!set || typeof most !== 'number') return undefined;
  const before = scaleOf(set);
  const policy = at(plannedCluster.get(key), ...WHEN_SCALED) ?? at(set, ...WHEN_SCALED);
  const replicas = Math.min(most, before.replicas);
  return { set, before, after: { ...before, replicas, deletesClaims: policy === 'Delete' } };
}

function volumeLostByReclaiming(live: KubeObject | undefined, policy: unknown): Loss | undefined {
  if (textAt(live, 'status', 'phase') !== 'Released') return undefined;
  if (at(live, ...RECLAIM_POLICY) !== 'Retain' || (policy !== 'Delete' && policy !== 'Recycle')) return undefined;
  return {
    fault: `its claim is gone, so with the reclaim policy ${policy} Kubernetes would erase it at once`,
    remedy: `To keep the volume, set ${formatPath(RECLAIM_POLICY)} to Retain.`,
  };
}

function scaleOf(set: KubeObject): Scale {
  return scaleIn((path) => at(set, ...path));
}

function scaleIn(valueAt: (path: FieldPath) => unknown): Scale {
  return {
    first: Number(valueAt(FIRST_ORDINAL) ?? 0),
    replicas: Number(valueAt(REPLICAS) ?? 1),
    deletesClaims: valueAt(WHEN_SCALED) === 'Delete',
  };
}

function isSameScale(left: Scale | undefined, right: Scale): boolean {
  return left?.first === right.first && left.replicas === right.replicas && left.deletesClaims === right.deletesClaims;
}

/** A number that only Terraform knows keeps none for certain. */
function keeps({ first, replicas }: Scale, ordinal: number): boolean {
  return ordinal >= first && ordinal < first + replicas;
}

/** Undefined unless it scales a StatefulSet. */
export function targetOf(autoscaler: KubeObject): ObjectKey | undefined {
  const [kind, name] = ['kind', 'name'].map((field) => textAt(autoscaler, 'spec', 'scaleTargetRef', field));
  return kind === 'StatefulSet' && name !== undefined
    ? formatKey({ kind: STATEFUL_SET, namespace: autoscaler.metadata.namespace, name })
    : undefined;
}

/** Undefined if the kind was not read there. */
function namesOf(kind: KindId, namespace: string | undefined, { snapshot }: Cluster): string[] | undefined {
  const where = snapshot.survey?.read[kind];
  if (where !== 'everywhere' && !where?.includes(namespace ?? '')) return undefined;
  return snapshot.survey?.ties.flatMap(({ key, isBeingDeleted }) => {
    const one = parseKey(key);
    return one.kind === kind && one.namespace === namespace && !isBeingDeleted ? one.name : [];
  });
}
