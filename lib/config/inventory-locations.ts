import { identityOf } from '../constructs/platform-root';
import { at, type StringMap } from '../kubernetes/objects/object';
import type { FleetEntry, PlatformIdentity } from '../model/inventory';
import { DEFAULT_CONFIG } from './default-path';
import { beside, type ConfigFile, isModule, openConfig } from './file';
import { fleet, type FleetConfig } from './fleet-schema';
import { config, SEE_THE_MANUAL } from './schema';

/** One cluster of a fleet, and how it is reached. */
export interface FleetCluster {
  readonly name: string;
  readonly labels: StringMap;
  readonly context?: string;
  readonly kubeconfig?: string;
  readonly snapshot?: string;
  readonly entry: FleetEntry;
}

/** Where a platform's inventories are. */
export interface InventoryLocations {
  readonly platform: PlatformIdentity;
  /** Only a fleet has them. */
  readonly members?: readonly FleetCluster[];
}

/** It loads no addon of a config, so it needs none of their packages or files. A module is run. */
export async function readInventoryLocations(path: string = DEFAULT_CONFIG): Promise<InventoryLocations> {
  if (isModule(path)) return { platform: identityOf(await (await import('./load.js')).importPlatform(path)) };
  const file = openConfig(path);
  const parsed = file.parse(at(file.value, 'clusters') === undefined ? config : fleet, SEE_THE_MANUAL);
  const { name, id, inventoryNamespace } = parsed;
  const members =
    'clusters' in parsed ? parsed.clusters.map((cluster) => fleetClusterOf(cluster, parsed, file)) : undefined;
  return { platform: { name, id, inventoryNamespace }, members };
}

export function fleetClusterOf(
  cluster: FleetConfig['clusters'][number],
  { clusters }: FleetConfig,
  file: ConfigFile,
): FleetCluster {
  const { name, renamedFrom, context, kubeconfig, snapshot } = cluster;
  const twins = clusters.filter(
    (other) =>
      other !== cluster && snapshot === undefined && other.context === context && other.kubeconfig === kubeconfig,
  );
  return {
    name,
    entry: { name, renamedFrom, twins: twins.map((twin) => twin.name) },
    labels: cluster.labels,
    context,
    kubeconfig: kubeconfig && beside(file, kubeconfig),
    snapshot: snapshot && beside(file, snapshot),
  };
}
