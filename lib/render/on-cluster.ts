import type { LiveOptions } from '../cluster/snapshot/inspect';
import { type ClusterSource, snapshotSource } from '../cluster/snapshot/source';
import type { PlatformRoot } from '../constructs/platform-root';
import type { OutputTarget } from '../model/declaration';
import { type DeletionOptions, overruling, type PlanMode } from '../model/plan';
import { emptyCluster, type Snapshot } from '../model/snapshot';
import { redactError } from '../secrets/text/mask';
import { BrownfieldError } from '../support/errors';
import { type PlannedPlatform, planPlatform } from './flow';
import { afterOtherStacks } from './objects/created-elsewhere';
import type { RenderOptions } from './render';

export interface ClusterOptions extends LiveOptions, DeletionOptions {
  /**
   * From `inspect`, `readSnapshot` or `emptyCluster`.
   * @default the kubeconfig's cluster is read
   */
  readonly cluster?: Snapshot;
}

export interface PlanOptions extends ClusterOptions {
  /**
   * Some addons declare more for Terraform, such as an IAM role.
   * @default "yaml"
   */
  readonly target?: OutputTarget;
  /**
   * Plan for these addons alone, by name.
   * @default all
   */
  readonly addons?: readonly string[];
}

/**
 * Plans against the snapshot that the options give, or else the kubeconfig's cluster.
 * @internal
 */
export async function planOnCluster(
  platform: PlatformRoot,
  options: ClusterOptions,
  mode: PlanMode,
  rendering: RenderOptions = {},
): Promise<PlannedPlatform> {
  const from = (source: ClusterSource): Promise<PlannedPlatform> =>
    planPlatform(
      platform,
      afterOtherStacks(source, rendering.createdElsewhere),
      overruling(mode, options),
      rendering,
    ).catch(rethrowRedacted);
  // From JavaScript, it may be what `inspect` returned, with no "await".
  const snapshot = mode.consumer.knowsCluster ? await Promise.resolve(options.cluster) : emptyCluster();
  if (snapshot) return from(snapshotSource(snapshot));
  // Loaded late, so that an offline run starts without the HTTP client.
  const { inspecting } = await import('../cluster/snapshot/inspect.js');
  return inspecting(options, from);
}

/** @internal */
export function rethrowRedacted(error: unknown): never {
  throw BrownfieldError.is(error) ? error : redactError(error);
}
