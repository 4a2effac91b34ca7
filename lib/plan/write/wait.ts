import { reportsHealth } from '../../kubernetes/health';
import { CRD, parseKey } from '../../kubernetes/objects/identity';
import { isDefaultClass, STORAGE_CLASS } from '../../kubernetes/objects/kinds';
import { type KubeObject, textAt } from '../../kubernetes/objects/object';
import { awaitsCaBundle } from '../../kubernetes/objects/webhooks';
import type { ManagedStep, Wait } from '../../model/step';
import type { PlannedCluster } from '../planned-cluster';

/** Whether a run waits for a managed object to be ready. */
export function waitFor(step: ManagedStep, plannedCluster: PlannedCluster): Wait {
  const { key, write, live, declaration } = step;
  const { body, method } = write;
  const { kind } = parseKey(key);
  if (declaration.handling.hook?.isRun) return 'always';
  // Custom resources cannot be written before their CRD is established, but its operator may have to run first.
  if (kind === CRD) return awaitsCaBundle(method === 'none' && live ? live : body) ? 'by-default' : 'always';
  if (kind === 'PersistentVolumeClaim' && bindsOnFirstUse(body, plannedCluster)) return 'never';
  return reportsHealth(kind) ? 'by-default' : 'never';
}

/** Such a claim stays Pending until a pod uses it, which may be never. That pod's wait covers it. */
function bindsOnFirstUse(claim: KubeObject, plannedCluster: PlannedCluster): boolean {
  if (plannedCluster.cluster.isForbidden(STORAGE_CLASS)) return true;
  const className = textAt(claim, 'spec', 'storageClassName');
  return plannedCluster
    .listKnown(STORAGE_CLASS)
    .filter((storageClass) =>
      className === undefined ? isDefaultClass(storageClass) : storageClass.metadata.name === className,
    )
    .some(({ volumeBindingMode }) => volumeBindingMode === 'WaitForFirstConsumer');
}
