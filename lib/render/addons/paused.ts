import { unlessUnknown } from '../../cluster/snapshot/cluster';
import type { ClusterFacts } from '../../constructs/contract';
import { describeObject, kindOf } from '../../kubernetes/objects/identity';
import { CONTROLLERS } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import { type Problem, warning } from '../../model/problem';
import { isScaledToZero, midSentence, type Provision, withPausedWorkloads } from '../../plan/capabilities/provision';
import { stateWithoutPlatform } from '../../plan/planned-cluster';
import { factsOf } from './cluster-facts';
import type { Inspection } from './inspection';
import type { Added } from './rendering';

/** What an addon would detect if the workloads that are scaled to zero ran. */
export async function findPaused(
  { cluster, ownership, knownAddons }: Inspection,
  detect: (facts: ClusterFacts) => Promise<Provision | undefined>,
): Promise<Provision | undefined> {
  if (!CONTROLLERS.some((kind) => cluster.listKnown(kind).some(isScaledToZero))) return undefined;
  const state = withPausedWorkloads(stateWithoutPlatform(cluster, knownAddons, ownership));
  // It is only for a warning.
  return unlessUnknown(() => detect(factsOf(cluster, ownership, knownAddons, state)));
}

/** @param added If the addon declares that very workload, there will be no second one. */
export function secondCopyWarnings(
  addon: string,
  { provider, evidence }: Provision,
  added: readonly Added[],
): Problem[] {
  if (evidence && added.some((one) => isSameObject(one, evidence))) return [];
  const workload = evidence && isScaledToZero(evidence) ? describeObject(evidence) : 'its workload';
  return [
    warning(
      'paused-installation',
      `The addon ${addon} installs a second copy beside ${midSentence(provider)}, because ${workload} is scaled to zero.`,
      'To reuse that installation, scale it up and plan again. Otherwise keep it at zero, so that two copies never run at once.',
    ),
  ];
}

function isSameObject({ object, options }: Added, live: KubeObject): boolean {
  const { name, namespace = options.namespace ?? 'default' } = object.metadata;
  return kindOf(object) === kindOf(live) && name === live.metadata.name && namespace === live.metadata.namespace;
}
