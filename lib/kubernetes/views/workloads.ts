import { kindOf } from '../objects/identity';
import { podSpecPath } from '../objects/kinds';
import { at, type KubeObject, type StringMap } from '../objects/object';
import type { LabelSelector } from '../objects/selector';
import type { ObjectView, Status } from './common';
import type { PodSpec } from './pods';
import type { ClaimTemplate } from './storage';

/** A Deployment, StatefulSet, DaemonSet, ReplicaSet or Job. */
export interface Workload extends ObjectView {
  readonly spec?: {
    readonly replicas?: number;
    readonly paused?: boolean;
    readonly suspend?: boolean;
    readonly selector?: LabelSelector;
    readonly template?: { readonly metadata?: { readonly labels?: StringMap }; readonly spec?: PodSpec };
    readonly updateStrategy?: { readonly type?: string; readonly rollingUpdate?: { readonly partition?: number } };
    readonly volumeClaimTemplates?: readonly ClaimTemplate[];
  };
  readonly status?: Status & PodCounts;
}

export interface PodCounts {
  readonly replicas?: number;
  readonly readyReplicas?: number;
  readonly availableReplicas?: number;
  readonly updatedReplicas?: number;
  readonly desiredNumberScheduled?: number;
  readonly updatedNumberScheduled?: number;
  readonly numberAvailable?: number;
}

export interface HorizontalPodAutoscaler extends ObjectView {
  readonly spec?: { readonly metrics?: readonly { readonly type?: string }[] };
}

/** Of a Pod, a CronJob or a workload; undefined for any other kind. */
export function podSpecOf(object: KubeObject): PodSpec | undefined {
  const path = podSpecPath(kindOf(object));
  return path && (at(object, ...path) as PodSpec | undefined);
}
