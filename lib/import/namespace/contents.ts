import { fieldSetsIn, kindOfManager } from '../../cluster/owners/managed-fields';
import { managingTool, type Owner } from '../../cluster/owners/owners';
import type { Cluster } from '../../cluster/snapshot/cluster';
import { CONTROL_PLANE, redact } from '../../cluster/snapshot/redact';
import type { Lister } from '../../cluster/snapshot/source';
import { isHelmsOwn } from '../../helm/records/read';
import { type KindId, kindOf } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { ownerReferencesOf } from '../../kubernetes/views/common';
import { INVENTORY_LABEL, PLATFORM_LABEL } from '../../model/marks';

export interface Contents {
  readonly objects: readonly KubeObject[];
  /** Each kind or API group that could not be listed, with the cause. */
  readonly unread: readonly string[];
}

/**
 * - `loose`: nobody manages it.
 * - `derived`: Kubernetes, a controller or Helm made it for itself.
 * - `secret` and `run`: nobody manages it, but it is not to be declared.
 */
export type ImportStatus = 'loose' | 'derived' | 'secret' | 'run' | Owner;

/** For objects that a platform manages. */
export const FORGET_FIRST =
  'To move them to another config, first run "brownfield forget" with that platform\'s config.';

/** Kinds that report or ask something, and that nobody declares. */
const PASSING =
  /^(?:Binding|Event(?:\.events\.k8s\.io)?|Lease\.coordination\.k8s\.io)$|Review\.authorization\.|\.metrics\.k8s\.io$/;
/** What is put into every namespace. */
const IN_EVERY_NAMESPACE =
  /^(?:ServiceAccount\/default|ConfigMap\/(?:kube-root-ca\.crt|openshift-service-ca\.crt|istio-ca-root-cert))$/;
/** Declared, one of these would run again once it is cleaned up. */
const RUNS: readonly KindId[] = ['Pod', 'Job.batch'];

/** All in a namespace, or without one, the metadata of all in every namespace. */
export async function readContents({ snapshot }: Cluster, list: Lister, namespace?: string): Promise<Contents> {
  const kinds = Object.keys(snapshot.served).filter((kind) => snapshot.served[kind]?.namespaced && !PASSING.test(kind));
  const listings = await Promise.all(
    kinds.map(async (kind) => ({
      kind,
      ...(await list({ kind, namespace, isMetadataOnly: namespace === undefined })),
    })),
  );
  const groups = Object.entries(snapshot.unread).filter(([kind]) => kind.startsWith('*.'));
  return {
    objects: listings.flatMap((listing) => ('resources' in listing ? listing.resources : [])),
    unread: [
      ...listings.flatMap((listing) => ('unread' in listing ? `${listing.kind} (${listing.unread})` : [])),
      ...groups.map(([group, cause]) => `${group} (${cause})`),
    ],
  };
}

/** @throws Unknown */
export function importStatusOf(object: KubeObject, cluster: Cluster): ImportStatus {
  const { name, labels = {}, deletionTimestamp } = object.metadata;
  const kind = kindOf(object);
  const isChild = ownerReferencesOf(object).length > 0;
  if (isChild || deletionTimestamp || IN_EVERY_NAMESPACE.test(`${kind}/${name}`) || isHelmsOwn(object))
    return 'derived';
  if (isWrittenByControllers(object)) return managerOf(object, cluster, true) ?? 'derived';
  if (INVENTORY_LABEL in labels) return 'derived';
  const owner = managerOf(object, cluster, false);
  if (owner) return owner;
  if (kind === 'Secret') return 'secret';
  return RUNS.includes(kind) ? 'run' : 'loose';
}

/** @param mayBeCopy Controllers copy labels, as from a Service to its Endpoints. */
function managerOf(object: KubeObject, cluster: Cluster, mayBeCopy: boolean): Owner | undefined {
  const platform = object.metadata.labels?.[PLATFORM_LABEL];
  if (platform === undefined) return managingTool(redact(object, false), cluster);
  return mayBeCopy ? undefined : { tool: 'platform', name: `brownfield platform ${platform}` };
}

function isWrittenByControllers(object: KubeObject): boolean {
  const writers = fieldSetsIn(object);
  const isController = (writer: (typeof writers)[number]): boolean =>
    [...CONTROL_PLANE, 'kubeadm'].includes(writer.manager) || kindOfManager(writer) === 'controller';
  // An autoscaler may be the only manager that an old object has.
  return writers.some(({ subresource }) => !subresource) && writers.every(isController);
}
