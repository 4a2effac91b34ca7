import { servedBy } from '../../cluster/snapshot/cluster';
import { NAMESPACE, parseKey, splitKindId } from '../../kubernetes/objects/identity';
import { WEBHOOKS } from '../../kubernetes/objects/kinds';
import { hasFinalizers, type KubeObject } from '../../kubernetes/objects/object';
import { type AdmissionRequest, failsClosedOn } from '../../kubernetes/objects/webhooks';
import { type DeleteStep, isDeleteStep, type Step, type WritingStep } from '../../model/step';
import type { PlannedCluster } from '../planned-cluster';
import { tierOf } from './tiers';

export function isWebhookStep({ key }: Step): boolean {
  return WEBHOOKS.includes(parseKey(key).kind);
}

/** Tells which steps a webhook configuration would refuse while its server does not answer. */
export class Guards {
  private readonly plannedCluster: PlannedCluster;
  private readonly requests = new Map<Step, Omit<AdmissionRequest, 'operations'>>();

  constructor(plannedCluster: PlannedCluster) {
    this.plannedCluster = plannedCluster;
  }

  /** Whether it would refuse the step's own request. */
  blocks(configuration: KubeObject, step: WritingStep | DeleteStep): boolean {
    if (!isDeleteStep(step)) return this.blocksWriting(configuration, step);
    // Removing a finalizer is an update.
    return this.refuses(configuration, step, hasFinalizers(step.live) ? ['DELETE', 'UPDATE'] : ['DELETE']);
  }

  blocksWriting(configuration: KubeObject, step: WritingStep | DeleteStep): boolean {
    return this.refuses(configuration, step, ['CREATE', 'UPDATE']);
  }

  private refuses(
    configuration: KubeObject,
    step: WritingStep | DeleteStep,
    operations: AdmissionRequest['operations'],
  ): boolean {
    // Kubernetes calls no webhook on its own admission configuration.
    if (tierOf(parseKey(step.key).kind) === 'admission') return false;
    const request = this.requests.get(step) ?? requestOf(step, this.plannedCluster);
    this.requests.set(step, request);
    return failsClosedOn(configuration, { ...request, operations });
  }
}

/** What a webhook's rules and selectors see of a step. */
export function requestOf(
  step: WritingStep | DeleteStep,
  plannedCluster: PlannedCluster,
): Omit<AdmissionRequest, 'operations'> {
  const { kind, namespace, name } = parseKey(step.key);
  const crd = plannedCluster.knownCrdOf(kind);
  const versions = [step.live, isDeleteStep(step) ? undefined : step.write.body];
  const namespaces = plannedCluster.remember(
    'namespaces by name',
    () => new Map(plannedCluster.listKnown(NAMESPACE).map((one) => [one.metadata.name, one])),
  );
  const home = namespaces.get(kind === NAMESPACE ? name : (namespace ?? ''));
  return {
    group: splitKindId(kind).group,
    plural: crd ? servedBy(crd).plural : plannedCluster.cluster.snapshot.served[kind]?.plural,
    labels: versions.flatMap((object) => (object ? [object.metadata.labels ?? {}] : [])),
    namespaceLabels: home && { ...home.metadata.labels, 'kubernetes.io/metadata.name': home.metadata.name },
  };
}
