import type { LiveOptions } from '../cluster/snapshot/inspect';
import type { Inspected } from '../cluster/snapshot/saving';
import { type ClusterSource, snapshotSource } from '../cluster/snapshot/source';
import type { PlatformRoot } from '../constructs/platform-root';
import { withSecretsOf } from '../constructs/platform-secrets';
import type { OutputTarget } from '../model/declaration';
import { wantedIn } from '../model/desired';
import { appliedAs, type DeletionOptions, emittedAs, overruling, type Plan, type PlanMode } from '../model/plan';
import { emptyCluster, type Snapshot } from '../model/snapshot';
import { isWritingStep } from '../model/step';
import { type PlanReport, reportOf } from '../plan/report';
import { redactError } from '../secrets/text/mask';
import { inScope, newScope } from '../secrets/text/scope';
import { BrownfieldError } from '../support/errors';
import type { EarlierOutput } from './addons/rendering';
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

/** Takes a snapshot of the kubeconfig's cluster that covers whatever the platform declares. It only reads. */
export async function inspect(platform?: PlatformRoot, options: LiveOptions = {}): Promise<Snapshot> {
  const { takeSnapshot } = await import('../cluster/snapshot/inspect.js');
  if (!platform) return inScope(newScope(), () => takeSnapshot(options));
  return withSecretsOf(platform, () => takeSnapshot(options, (source) => inspectFor(platform, source)));
}

/** Reads all that the platform's plan needs. */
async function inspectFor(platform: PlatformRoot, source: ClusterSource): Promise<Inspected> {
  const {
    cluster,
    desired,
    plan: made,
  } = await planPlatform(platform, source, emittedAs('yaml')).catch(rethrowRedacted);
  return {
    snapshot: cluster.snapshot,
    declared: wantedIn(desired).map(({ object }) => object),
    shared: new Set(made.steps.filter((step) => isWritingStep(step) && step.write.preserved).map(({ key }) => key)),
  };
}

/** @internal */
export async function planFor(
  platform: PlatformRoot,
  options: ClusterOptions,
  mode: PlanMode,
  lastOutput?: EarlierOutput,
): Promise<Plan> {
  return (await planOnCluster(platform, options, mode, { lastOutput })).plan;
}

/** @internal */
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
  const snapshot = mode.consumer.knowsCluster ? options.cluster : emptyCluster();
  if (snapshot) return from(snapshotSource(snapshot));
  // Loaded late, so that an offline run starts without the HTTP client.
  const { inspecting } = await import('../cluster/snapshot/inspect.js');
  return inspecting(options, from);
}

function rethrowRedacted(error: unknown): never {
  throw BrownfieldError.is(error) ? error : redactError(error);
}

/** Compares a platform with a cluster. A blocked plan is returned, not thrown. */
export async function plan(platform: PlatformRoot, options: PlanOptions = {}): Promise<PlanReport> {
  return reportOf(await planFor(platform, options, appliedAs(options.target ?? 'yaml', options.addons)));
}
