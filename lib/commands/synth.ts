import type { PlatformRoot } from '../constructs/platform-root';
import { withSecretsOf } from '../constructs/platform-secrets';
import { emittedAs } from '../model/plan';
import { writeOutput } from '../outputs/files/output';
import type { Delivery } from '../outputs/gitops/delivery';
import { withDeliveryProblems } from '../outputs/gitops/delivery-problems';
import { encryptedFor, yamlOutput } from '../outputs/yaml';
import { LastOutput } from '../outputs/yaml/last-output';
import { unlessBlocked } from '../plan/blocked';
import { type PlanReport, reportOf } from '../plan/report';
import { type ClusterOptions, planFor } from '../render/plan-platform';

export interface SynthYamlOptions extends ClusterOptions {
  /** @default where `cdk8s synth` expects it: CDK8S_OUTDIR, else "dist" */
  readonly outdir?: string;
  /** What to add for Flux or Argo CD. */
  readonly delivery?: Delivery;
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
