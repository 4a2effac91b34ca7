import { joinKindId, type KindId, splitKindId } from '../../kubernetes/objects/identity';
import type { Snapshot } from '../../model/snapshot';

/** A right as RBAC names it: `"list" on deployments.apps in the namespace shop`. */
export function describePermission({ served }: Snapshot, verb: string, kind: KindId, namespace?: string): string {
  const plural = served[kind]?.plural;
  const resource = plural === undefined ? kind : joinKindId(plural, splitKindId(kind).group);
  return `"${verb}" on ${resource} ${namespace === undefined ? 'cluster-wide' : `in the namespace ${namespace}`}`;
}

export const SET_INVENTORY_NAMESPACE =
  'If you administer only some namespaces, set "inventoryNamespace" in the config to one of them, unless the platform was applied before.';
