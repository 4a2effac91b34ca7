import { inspect, type Platform, readSnapshot, type Snapshot } from 'brownfield';

export const EXAMPLE_SNAPSHOT = 'apps/k3s/snapshot.json';

/** The cluster of KUBECONFIG if that is set, and otherwise the example one, to which Terraform will deploy nothing. */
export async function clusterFor(platform: Platform): Promise<Snapshot> {
  const kubeconfig = process.env.KUBECONFIG ? undefined : process.env.KUBE_CONFIG_PATH;
  if (process.env.KUBECONFIG ?? kubeconfig) return inspect(platform, { kubeconfig, onProgress: console.error });
  console.error(`KUBECONFIG is not set, so this plans against ${EXAMPLE_SNAPSHOT}.`);
  return readSnapshot(EXAMPLE_SNAPSHOT);
}
