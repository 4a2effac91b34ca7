import type { LiveOptions } from '../cluster/inspect';
import type { Inspected } from '../cluster/saving';
import { emptyCluster, type Snapshot } from '../cluster/snapshot';
import { type ClusterSource, snapshotSource } from '../cluster/source';
import type { PlatformRoot } from '../constructs/platform-root';
import { withSecretsOf } from '../constructs/platform-secrets';
import { writeOutput } from '../emit/output';
import { encryptedFor, yamlOutput } from '../emit/yaml';
import type { Delivery } from '../emit/yaml/delivery';
import { withDeliveryProblems } from '../emit/yaml/delivery-problems';
import { BrownfieldError } from '../errors';
import type { OutputTarget } from '../plan/declaration';
import {
  appliedAs,
  type DeletionOptions,
  emittedAs,
  isBlocked,
  overruling,
  type Plan,
  type PlanMode,
} from '../plan/plan';
import { isError } from '../plan/problem';
import { type PlanReport, reportOf } from '../plan/report';
import { isWritingStep } from '../plan/step';
import { redactError } from '../redaction';
import { inScope, newScope } from '../redaction/scope';
import { afterOtherStacks } from './created-elsewhere';
import { LastOutput } from './last-output';
import { resolve, type ResolvedTree } from './resolve';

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

export interface SynthYamlOptions extends ClusterOptions {
  /** @default where `cdk8s synth` expects it: CDK8S_OUTDIR, else "dist" */
  readonly outdir?: string;
  /** What to add for Flux or Argo CD. */
  readonly delivery?: Delivery;
}

/** The plan has errors, so nothing was written. */
export class BlockedError extends BrownfieldError {
  readonly plan: PlanReport;

  constructor(report: PlanReport) {
    const errors = report.problems.filter(isError).map(({ message, remedy }) => `\n- ${message}\n  ${remedy}`);
    super(`The plan of ${report.platform} is blocked:${errors.join('')}`, 'Nothing was written.');
    this.plan = report;
  }
}

/** Takes a snapshot of the kubeconfig's cluster that covers whatever the platform declares. It only reads. */
export async function inspect(platform?: PlatformRoot, options: LiveOptions = {}): Promise<Snapshot> {
  const { takeSnapshot } = await import('../cluster/inspect.js');
  if (!platform) return inScope(newScope(), () => takeSnapshot(options));
  return withSecretsOf(platform, () => takeSnapshot(options, (source) => inspectFor(platform, source)));
}

/** Reads all that the platform's plan needs. */
async function inspectFor(platform: PlatformRoot, source: ClusterSource): Promise<Inspected> {
  const {
    cluster,
    declarations,
    plan: made,
  } = await resolve(platform, source, emittedAs('yaml')).catch(rethrowRedacted);
  return {
    snapshot: cluster.snapshot,
    declared: declarations.filter(({ skip }) => skip === undefined).map(({ object }) => object),
    shared: new Set(made.steps.filter((step) => isWritingStep(step) && step.write.preserved).map(({ key }) => key)),
  };
}

/** @internal */
export async function planFor(
  platform: PlatformRoot,
  options: ClusterOptions,
  mode: PlanMode,
  lastOutput?: LastOutput,
): Promise<Plan> {
  return (await resolveFor(platform, options, mode, lastOutput)).plan;
}

/** @internal */
export async function resolveFor(
  platform: PlatformRoot,
  options: ClusterOptions,
  mode: PlanMode,
  lastOutput?: LastOutput,
): Promise<ResolvedTree> {
  const from = (source: ClusterSource): Promise<ResolvedTree> =>
    resolve(platform, afterOtherStacks(source, mode), overruling(mode, options), undefined, lastOutput).catch(
      rethrowRedacted,
    );
  const snapshot = mode.portable ? emptyCluster() : options.cluster;
  if (snapshot) return from(snapshotSource(snapshot));
  // Loaded late, so that an offline run starts without the HTTP client.
  const { inspecting } = await import('../cluster/inspect.js');
  return inspecting(options, from);
}

function rethrowRedacted(error: unknown): never {
  throw BrownfieldError.is(error) ? error : redactError(error);
}

/** @internal */
export function unlessBlocked(made: Plan): Plan {
  if (isBlocked(made)) throw new BlockedError(reportOf(made));
  return made;
}

/** Compares a platform with a cluster. A blocked plan is returned, not thrown. */
export async function plan(platform: PlatformRoot, options: PlanOptions = {}): Promise<PlanReport> {
  return reportOf(await planFor(platform, options, appliedAs(options.target ?? 'yaml', options.addons)));
}

/**
 * Plans, and writes a folder of manifests for each stage.
 * @throws BlockedError
 */
export function synthYaml(platform: PlatformRoot, options: SynthYamlOptions = {}): Promise<PlanReport> {
  const { delivery, outdir = process.env.CDK8S_OUTDIR ?? 'dist' } = options;
  return withSecretsOf(platform, async () => {
    const mode = emittedAs('yaml');
    const lastOutput = new LastOutput(platform.name, outdir, mode);
    const made = unlessBlocked(withDeliveryProblems(await planFor(platform, options, mode, lastOutput), delivery));
    if (delivery) lastOutput.refuseAnotherCluster(made);
    const encrypted = await encryptedFor(made, delivery, outdir, platform.directory);
    writeOutput(outdir, yamlOutput(made, delivery, { encrypted }));
    lastOutput.remember(made, encrypted);
    return reportOf(made);
  });
}
