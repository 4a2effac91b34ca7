import { unlessUnknown } from '../../cluster/snapshot/cluster';
import { type KindId, kindOf, NAMESPACE, splitKindId } from '../../kubernetes/objects/identity';
import { isBuiltIn, MUTATING_WEBHOOKS } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import { type AdmissionRequest, isCalledOn } from '../../kubernetes/objects/webhooks';
import type { Consumer } from '../../model/consumer';
import type { ManagedStep, Mutation } from '../../model/step';
import type { PlannedCluster } from '../planned-cluster';
import { requestOf } from '../schedule/guards';
import { tierOf } from '../schedule/tiers';

/**
 * Whether a mutating webhook is called on the step's write. Only Terraform needs to know. The platform's own webhooks
 * count before they exist, so that the answer is the same on the next run.
 */
export function mutationOf(
  step: ManagedStep,
  plannedCluster: PlannedCluster,
  consumer: Consumer,
): Mutation | undefined {
  const kind = kindOf(step.write.body);
  // Kubernetes calls no webhook on its own admission configuration.
  if (!consumer.usesTerraform || tierOf(kind) === 'admission') return undefined;
  const configurations = plannedCluster.listKnown(MUTATING_WEBHOOKS);
  if (configurations.length > 0) {
    const request = writeRequest(step, kind, plannedCluster);
    if (configurations.some((one) => isCalledOn(one, request))) return 'matched';
  }
  return !consumer.knowsCluster || !plannedCluster.remember('webhooks were read', () => wereRead(plannedCluster))
    ? 'unknown'
    : undefined;
}

function writeRequest(step: ManagedStep, kind: KindId, plannedCluster: PlannedCluster): AdmissionRequest {
  const request = requestOf(step, plannedCluster);
  // A namespace that we manage keeps the labels that others gave it.
  const liveNamespaces = plannedCluster.remember(
    'live namespaces by name',
    () =>
      new Map<unknown, KubeObject>(plannedCluster.cluster.listKnown(NAMESPACE).map((one) => [one.metadata.name, one])),
  );
  const { name, namespace } = step.write.body.metadata;
  const liveLabels = liveNamespaces.get(kind === NAMESPACE ? name : namespace)?.metadata.labels;
  return {
    ...request,
    operations: ['CREATE', 'UPDATE'],
    plural: request.plural ?? (isBuiltIn(kind) ? builtInPlural(kind) : undefined),
    namespaceLabels: request.namespaceLabels && { ...liveLabels, ...request.namespaceLabels },
  };
}

/** An assumed cluster has no discovery to ask. Kubernetes' own plurals are regular. */
function builtInPlural(id: KindId): string {
  const kind = splitKindId(id).kind.toLowerCase();
  return kind === 'endpoints' ? kind : `${kind.replace(/s$/, 'se').replace(/y$/, 'ie')}s`;
}

function wereRead(plannedCluster: PlannedCluster): boolean {
  return unlessUnknown(() => plannedCluster.list(MUTATING_WEBHOOKS)) !== undefined;
}
