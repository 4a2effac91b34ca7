// What `status --json` prints. Fields may be added, and none is removed while `version` is 1.

import type { RollbackMark } from '../model/inventory';

export const STATUS_VERSION = 1;

/** Worst first. `unknown`: it could not be read. */
export const HEALTH_STATES = ['failed', 'missing', 'waiting', 'unknown', 'ready'] as const;
export type HealthState = (typeof HEALTH_STATES)[number];

export interface NodeStatus {
  readonly name: string;
  readonly cause: string;
  /** What the DaemonSet sets up, and has not confirmed on this node. */
  readonly needs?: readonly string[];
}

export interface ObjectStatus {
  /** Such as `Deployment default/app`. */
  readonly object: string;
  readonly key: string;
  /** Someone else manages it. */
  readonly reused: boolean;
  readonly health: HealthState;
  readonly message: string;
  /** Lines on its pods, events and log. */
  readonly details: readonly string[];
  /** For a DaemonSet: the nodes whose pod is not ready. */
  readonly nodes: readonly NodeStatus[];
}

export interface AddonStatus {
  readonly name: string;
  readonly state: 'installed' | 'reused';
  /** Of the software, as its live objects tell it. */
  readonly version?: string;
  /** Such as `traefik-37.1.1`. */
  readonly chart?: string;
  /** That of its worst object. */
  readonly health: HealthState;
  /** How many objects were checked. */
  readonly objects: number;
  /** How many of those someone else manages. */
  readonly reusedObjects: number;
  readonly notReady: readonly ObjectStatus[];
  /** The workloads that count as ready with no replicas, such as `Deployment default/app`. */
  readonly scaledToZero: readonly string[];
}

export interface StatusReport {
  readonly version: typeof STATUS_VERSION;
  readonly platform: string;
  readonly context: string;
  /** It has addons, and all are ready. */
  readonly ready: boolean;
  readonly addons: readonly AddonStatus[];
  /** Set from a rollback until the next apply. */
  readonly rollback?: RollbackMark;
}
