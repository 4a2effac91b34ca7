import type { ApiClient } from '../../cluster/client/api';
import { Evidence } from '../../cluster/snapshot/evidence';
import { conditionOf } from '../../kubernetes/health';
import { kindOf } from '../../kubernetes/objects/identity';
import { at, type KubeObject, textAt } from '../../kubernetes/objects/object';
import type { Pod } from '../../kubernetes/views/pods';

/**
 * Whether a StatefulSet's pod is left from a rollout that was given up. Its controller waits for it to become ready
 * before it replaces it, and so for good: kubernetes/kubernetes#67250.
 */
export function isStuck(pod: Pod, workload: KubeObject): boolean {
  const revision = pod.metadata.labels?.['controller-revision-hash'];
  const wanted = ['currentRevision', 'updateRevision'].map((field) => textAt(workload, 'status', field));
  return (
    rollsOutPodByPod(workload) &&
    at(workload, 'status', 'observedGeneration') === at(workload, 'metadata', 'generation') &&
    revision !== undefined &&
    !wanted.includes(revision) &&
    pod.metadata.deletionTimestamp === undefined &&
    conditionOf(pod, 'Ready')?.status !== 'True'
  );
}

export async function stuckPodsOf(workload: KubeObject, api: ApiClient): Promise<KubeObject[]> {
  if (!rollsOutPodByPod(workload)) return [];
  const pods = await new Evidence(api, workload.metadata.namespace).podsOf(workload);
  const stuck = pods.filter((pod) => isStuck(pod, workload));
  return stuck.map(({ metadata }) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata } }));
}

function rollsOutPodByPod(workload: KubeObject): boolean {
  return kindOf(workload) === 'StatefulSet.apps' && textAt(workload, 'spec', 'updateStrategy', 'type') !== 'OnDelete';
}
