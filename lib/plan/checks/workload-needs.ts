import { formatKey } from '../../kubernetes/objects/identity';
import { INGRESS_CLASS, isDefaultClass, podSpecPath, STORAGE_CLASS } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import { hasReference } from '../../kubernetes/objects/reference';
import { CLAIM } from '../../kubernetes/objects/uses';
import type { Ingress, Service } from '../../kubernetes/views/network';
import type { ClaimSpec, PersistentVolume, PersistentVolumeClaim } from '../../kubernetes/views/storage';
import { asList, asText, items } from '../../kubernetes/views/tolerant';
import { type HorizontalPodAutoscaler, podSpecOf, type Workload } from '../../kubernetes/views/workloads';
import { error, type Problem, warning } from '../../model/problem';
import type { WarningCode } from '../../model/problem-codes';
import { findCapability, remedyForMissing } from '../capabilities';
import { controllerOfClass } from '../capabilities/ingress';
import type { Provision } from '../capabilities/provision';
import { provisionerOf, whyNoDefaultStorage } from '../capabilities/storage';
import type { PlannedCluster } from '../planned-cluster';
import { type Check, type Checked, unlessApplied } from './check';

/** The specs of the volume claims that an object is, or makes. */
export function claimsOf(object: KubeObject, kind: string): (ClaimSpec | undefined)[] {
  if (kind === CLAIM) return [(object as PersistentVolumeClaim).spec];
  if (!podSpecPath(kind)) return [];
  const { spec }: Workload = object;
  const ephemeral = items(podSpecOf(object)?.volumes).flatMap((volume) => volume.ephemeral?.volumeClaimTemplate ?? []);
  return items([...asList(spec?.volumeClaimTemplates), ...ephemeral]).map((template) => template.spec);
}

function warnIfDoubtful(need: string, { provider, doubt }: Provision): Problem[] {
  return doubt
    ? [warning('uncertain-capability', `${need} relies on ${provider}, but ${doubt}`, 'Check that it works.')]
    : [];
}

export const claimsBind: Check = unlessApplied((checked) =>
  claimsOf(checked.object, checked.kind).flatMap((claim) => {
    const problems = claimProblems(claim, checked);
    return problems.length > 0 && isBound(claim, checked) ? [] : problems;
  }),
);

/** Whether each claim that is made from this spec has its volume already. A StatefulSet's claims outlive it. */
function isBound(claim: ClaimSpec | undefined, { object, kind, step, plannedCluster }: Checked): boolean {
  if (kind === CLAIM) return (step.live as PersistentVolumeClaim | undefined)?.spec?.volumeName !== undefined;
  const { metadata, spec }: Workload = object;
  const template = items(spec?.volumeClaimTemplates).find((one) => one.spec === claim);
  if (!template) return false;
  const bound = plannedCluster
    .list('PersistentVolume')
    // A volume goes on naming a claim that has been deleted.
    .filter(({ status }: PersistentVolume) => status?.phase !== 'Released' && status?.phase !== 'Failed')
    .flatMap((volume: PersistentVolume) => volume.spec?.claimRef ?? [])
    .filter(({ namespace }) => namespace === metadata.namespace)
    .map(({ name }) => asText(name)?.replace(/-\d+$/, ''));
  // A StatefulSet names its claims TEMPLATE-SET-ORDINAL.
  const stem = `${asText(template.metadata?.name) ?? ''}-${metadata.name}`;
  return bound.filter((name) => name === stem).length >= Math.max(spec?.replicas ?? 1, step.live ? 0 : 1);
}

function claimProblems(claim: ClaimSpec | undefined, { plannedCluster }: Checked): Problem[] {
  const className = asText(claim?.storageClassName);
  if (className === '' || hasReference(className ?? '') || claim?.volumeName !== undefined) return [];
  return className === undefined ? defaultClassProblems(plannedCluster) : namedClassProblems(className, plannedCluster);
}

function defaultClassProblems(plannedCluster: PlannedCluster): Problem[] {
  const provision = findCapability('default-storage', plannedCluster);
  if (provision) return warnIfDoubtful('its claim', provision);
  const fault = `its claim names no class, and ${whyNoDefaultStorage(plannedCluster)}`;
  const mayBind = hasFreeVolume(undefined, plannedCluster);
  return plannedCluster.provided.has('default-storage') ? [] : [unboundClaim(fault, mayBind, plannedCluster)];
}

function namedClassProblems(className: string, plannedCluster: PlannedCluster): Problem[] {
  const named = plannedCluster.list(STORAGE_CLASS).find(({ metadata }) => metadata.name === className);
  const provision =
    named && plannedCluster.remember(`provisioner ${className}`, () => provisionerOf(plannedCluster, named));
  if (provision) return warnIfDoubtful('its claim', provision);
  const fault = `its claim names the class ${className}, which ${named ? 'has no driver' : 'does not exist'}`;
  const mayBind = (plannedCluster.isNotYetCreated && !named) || hasFreeVolume(className, plannedCluster);
  return [unboundClaim(fault, mayBind, plannedCluster)];
}

function hasFreeVolume(className: string | undefined, plannedCluster: PlannedCluster): boolean {
  return plannedCluster
    .list('PersistentVolume')
    .some(({ spec }: PersistentVolume) => asText(spec?.storageClassName) === className && !spec?.claimRef);
}

function unboundClaim(fault: string, mayBind: boolean, plannedCluster: PlannedCluster): Problem {
  const report = mayBind ? warning : error;
  return report('claim-would-not-bind', fault, remedyForMissing('default-storage', plannedCluster));
}

export const ingressIsServed: Check = unlessApplied(({ object, kind, plannedCluster }) => {
  if (kind !== 'Ingress.networking.k8s.io') return [];
  const className = asText((object as Ingress).spec?.ingressClassName);
  const anyController = findCapability('ingress', plannedCluster);
  const remedy = remedyForMissing('ingress', plannedCluster);
  if (className !== undefined && !hasReference(className)) {
    const named = plannedCluster.get(formatKey({ kind: INGRESS_CLASS, name: className }));
    const provision =
      named && plannedCluster.remember(`controller ${className}`, () => controllerOfClass(plannedCluster, named));
    if (provision) return warnIfDoubtful('it', provision);
    const fault = `its class ${className} ${named ? 'has no running controller' : 'does not exist'}`;
    const other = anyController?.facts.className;
    const report = plannedCluster.isNotYetCreated && anyController ? warning : error;
    return [report('ingress-not-served', fault, typeof other === 'string' ? `Use the class ${other}.` : remedy)];
  }
  if (!anyController)
    return plannedCluster.provided.has('ingress')
      ? []
      : [error('ingress-not-served', 'no ingress controller runs', remedy)];
  const isClassified =
    className !== undefined || object.metadata.annotations?.['kubernetes.io/ingress.class'] !== undefined;
  if (isClassified || plannedCluster.list(INGRESS_CLASS).some(isDefaultClass))
    return warnIfDoubtful('it', anyController);
  return [
    warning(
      'ingress-not-served',
      'it names no class, and none is the default, so controllers may ignore it',
      'Set spec.ingressClassName.',
    ),
  ];
});

/** Load balancers and metrics can come from where we cannot look, so their absence is only a warning. */
export const servicesAreThere: Check = ({ object, kind, plannedCluster }) => {
  const lacks = (capability: string, code: WarningCode, fault: string): Problem[] =>
    plannedCluster.provided.has(capability) || findCapability(capability, plannedCluster)
      ? []
      : [warning(code, fault, remedyForMissing(capability, plannedCluster))];
  if (kind === 'Service' && needsDefaultLoadBalancer(object)) {
    return lacks(
      'load-balancer',
      'no-load-balancer',
      'no controller was found that gives LoadBalancer Services an address',
    );
  }
  if (kind === 'HorizontalPodAutoscaler.autoscaling' && needsResourceMetrics(object)) {
    return lacks('metrics', 'no-metrics', 'the cluster has no metrics API, which autoscaling needs');
  }
  return [];
};

function needsDefaultLoadBalancer({ spec }: Service): boolean {
  return spec?.type === 'LoadBalancer' && !spec.loadBalancerClass;
}

/** One that names no metric scales on CPU. */
function needsResourceMetrics({ spec }: HorizontalPodAutoscaler): boolean {
  const metrics = items(spec?.metrics);
  return metrics.length === 0 || metrics.some(({ type }) => asText(type)?.endsWith('Resource'));
}
