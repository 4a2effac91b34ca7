import type { Cluster } from '../../cluster/snapshot/cluster';
import { CRD, NAMESPACE } from '../../kubernetes/objects/identity';
import { type Problem, warning } from '../../model/problem';
import { listOf } from '../../support/text';

/** Only a warning, since Terraform may run with other credentials than those that inspected. */
export function terraformRightsProblems(cluster: Cluster): Problem[] {
  const lacksClusterId = cluster.isForbidden(NAMESPACE) && cluster.snapshot.cluster.id === undefined;
  const missing = [
    ...(cluster.isForbidden(CRD) ? ['"list" on customresourcedefinitions.apiextensions.k8s.io cluster-wide'] : []),
    ...(lacksClusterId ? ['"get" and "list" on the Namespace object kube-system'] : []),
  ];
  if (missing.length === 0) return [];
  const message = `Terraform will fail with these credentials: it needs ${listOf(missing)}.`;
  return [warning('terraform-forbidden', message, 'Have that granted, or use the YAML target, which needs neither.')];
}
