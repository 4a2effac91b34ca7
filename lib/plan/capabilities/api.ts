import type { KindId } from '../../kubernetes/objects/identity';
import type { PlannedCluster } from '../planned-cluster';
import type { Provision } from './provision';

/** @throws Unknown */
export function findApi(kind: KindId, plannedCluster: PlannedCluster): Provision | undefined {
  const crd = plannedCluster.crdOf(kind);
  if (crd) return { provider: `The CRD ${crd.metadata.name}`, evidence: crd, facts: {} };
  return plannedCluster.cluster.served(kind) && { provider: 'The API server', facts: {} };
}
