import { kindOf } from '../objects/identity';
import type { KubeObject } from '../objects/object';
import { ownerReferencesOf } from '../views/common';
import type { ContainerExit, ContainerStatus, Pod } from '../views/pods';
import { items } from '../views/tolerant';
import { conditionOf, withReason } from '.';

/** Why a pod is not ready, by its own status. */
export interface PodTrouble {
  /** The pod as a whole, or the container at fault. */
  readonly subject: string;
  /** In the cluster's words, so mask it before it is printed. */
  readonly state: string;
  /** The log that may say more. */
  readonly log?: { readonly container: string; readonly previous: boolean };
}

/** A container that waits for these reasons is only waiting its turn. */
const STARTING = ['PodInitializing', 'ContainerCreating'];

/** Undefined if nothing is wrong with the pod, or it is on its way out. */
export function troubleOf(pod: Pod): PodTrouble | undefined {
  const { metadata, spec, status } = pod;
  const phase = status?.phase ?? 'Pending';
  if (phase === 'Succeeded' || (metadata.deletionTimestamp && phase !== 'Failed')) return undefined;
  const subject = `Pod ${metadata.name}`;
  const scheduled = conditionOf(pod, 'PodScheduled');
  if (scheduled?.status === 'False') return { subject, state: withReason('not scheduled', scheduled) };

  const troublesIn = (statuses: readonly ContainerStatus[] | undefined, noun: string): PodTrouble[] =>
    items(statuses).flatMap((one) => containerTrouble(one, `${subject}, ${noun}`) ?? []);
  const [container] = [
    ...troublesIn(status?.initContainerStatuses, 'init container'),
    ...troublesIn(status?.containerStatuses, 'container'),
  ];
  // An eviction or a deadline is the cause, and the containers' end only its effect.
  if (status?.reason) return { ...container, subject, state: withReason(phase, status) };
  if (container) return container;
  if (conditionOf(pod, 'Ready')?.status !== 'True') return { subject, state: `${phase}, not ready` };

  const [name] = items(spec?.containers).flatMap((one) => one.name ?? []);
  const runsToCompletion = spec?.restartPolicy === 'Never' || spec?.restartPolicy === 'OnFailure';
  if (!runsToCompletion || name === undefined) return undefined;
  return { subject, state: 'still running', log: { container: name, previous: false } };
}

function containerTrouble(status: ContainerStatus, noun: string): PodTrouble | undefined {
  const container = status.name ?? '';
  const subject = `${noun} ${container}`;
  const { waiting, terminated } = status.state ?? {};
  const lastExit = status.lastState?.terminated;
  if (status.ready === true || terminated?.exitCode === 0) return undefined;
  if (terminated) return { subject, state: describeExit(terminated), log: { container, previous: false } };
  if (STARTING.includes(waiting?.reason ?? '')) return undefined;

  const state = waiting ? withReason('waiting', waiting) : 'running, not ready';
  if (!lastExit) return { subject, state, log: waiting ? undefined : { container, previous: false } };
  return { subject, state: `${state}; last run ${describeExit(lastExit)}`, log: { container, previous: true } };
}

function describeExit(exit: ContainerExit): string {
  return withReason(`exited with code ${Number(exit.exitCode)}`, exit);
}

/** The node that a DaemonSet's pod is for. Until it is scheduled, only its affinity tells. */
export function nodeOf({ spec }: Pod): string {
  const required = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const pinned = items(required?.nodeSelectorTerms?.[0]?.matchFields).find(({ operator }) => operator === 'In');
  return spec?.nodeName ?? pinned?.values?.[0] ?? '(unknown)';
}

/** Selectors overlap: a chart's Job often carries the labels of its Deployment. */
export function mayBelongTo(pod: Pod, workload: KubeObject): boolean {
  const owner = ownerReferencesOf(pod).find(({ controller }) => controller === true);
  if (!owner) return true;
  if (kindOf(workload) !== 'Deployment.apps') return owner.uid === workload.metadata.uid;
  return owner.kind === 'ReplicaSet' && owner.name?.replace(/-[^-]+$/, '') === workload.metadata.name;
}
