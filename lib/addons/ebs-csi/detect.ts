import { type ClusterFacts, type Provision, provisionBy } from '../../addon';
import { DRIVER_IMAGE, SIGN } from './knowledge';
import { AUTO_MODE_DRIVER, CSI_DRIVER, STANDARD_DRIVER } from './names';
import { hasNodesFor } from './nodes';
import type { Context } from './options';
import { ourClass } from './storage-class';

const AUTO_MODE: Provision = { provider: 'EKS Auto Mode', facts: { provisioner: AUTO_MODE_DRIVER } };

export function detect(context: Context): Provision | undefined {
  const { cluster, options } = context;
  if (options.import?.eksAddon) return undefined;
  if (options.driver === 'auto-mode') {
    const isPlausible = cluster.assumed || showsAutoMode(cluster);
    return isPlausible ? AUTO_MODE : { ...AUTO_MODE, doubt: 'no node or CSIDriver shows that it is enabled' };
  }
  const running = runningDriver(cluster);
  if (options.driver !== undefined) return running;

  // A class cannot change its provisioner, so the first choice stands, whichever nodes come and go.
  const chosen = ourClass(context)?.provisioner;
  if (chosen !== undefined) return chosen === AUTO_MODE_DRIVER ? AUTO_MODE : running;
  if (running && hasNodesFor(cluster, STANDARD_DRIVER)) return running;
  return showsAutoMode(cluster) ? AUTO_MODE : running;
}

function showsAutoMode(cluster: ClusterFacts): boolean {
  if (hasNodesFor(cluster, AUTO_MODE_DRIVER)) return true;
  return cluster.get(CSI_DRIVER, AUTO_MODE_DRIVER) !== undefined && !hasNodesFor(cluster, STANDARD_DRIVER);
}

/** Half a driver counts, with a doubt: some providers run the controller outside the cluster. */
function runningDriver(cluster: ClusterFacts): Provision | undefined {
  const parts = cluster.running([DRIVER_IMAGE]);
  const controller = parts.find(({ workload }) => workload.kind !== 'DaemonSet');
  const plugin = parts.find(({ workload }) => workload.kind === 'DaemonSet');
  const found = controller ?? plugin;
  if (!found) return undefined;
  return {
    ...provisionBy(SIGN.product, found),
    facts: { provisioner: STANDARD_DRIVER },
    doubt: controller && plugin ? undefined : `its ${controller ? 'node plugin' : 'controller'} does not run here`,
  };
}
