import type { Member } from '../../config/load';
import type { PlatformRoot } from '../../constructs/platform-root';
import { withSecretsOf } from '../../constructs/platform-secrets';
import type { OutputTarget } from '../../model/declaration';
import { DEFAULT_OUTPUT } from '../../model/default-output';
import { emittedAs, isBlocked, type Plan } from '../../model/plan';
import { writeOutput } from '../../outputs/files/output';
import { controllersOf, type Delivery } from '../../outputs/gitops/delivery';
import { withDeliveryProblems } from '../../outputs/gitops/delivery-problems';
import { encryptedFor, yamlOutput } from '../../outputs/yaml';
import { LastOutput } from '../../outputs/yaml/last-output';
import { scannedManifestsOf } from '../../outputs/yaml/stages';
import { unlessBlocked } from '../../plan/blocked';
import { type PlanReport, reportOf } from '../../plan/report';
import { type ClusterOptions, planOnCluster } from '../../render/on-cluster';
import { type FailOn, withWarningRules } from '../../render/warnings';
import { countOf } from '../../support/text';
import { stackReader } from '../../terraform/emit/read-back';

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
  const { delivery, outdir = process.env.CDK8S_OUTDIR ?? DEFAULT_OUTPUT.yaml } = options;
  return withSecretsOf(platform, async () =>
    reportOf(unlessBlocked(await synthPlatform({ platform, delivery }, { ...options, outdir, target: 'yaml' }))),
  );
}

interface SynthOptions extends ClusterOptions, FailOn {
  readonly target: OutputTarget;
  readonly portable?: boolean;
  readonly outdir: string;
}

/**
 * Plans, and writes the output unless the plan is blocked. Call it within `withSecretsOf` the platform.
 * @internal
 */
export async function synthPlatform(
  member: Pick<Member, 'platform' | 'entry' | 'terraform' | 'delivery'>,
  options: SynthOptions,
  progress?: (message: string) => void,
): Promise<Plan> {
  const { platform } = member;
  const { target, portable = false, outdir, failOn } = options;
  const delivery = target === 'yaml' ? member.delivery : undefined;
  const mode = emittedAs(target, portable);
  const lastOutput = new LastOutput(
    platform.name,
    outdir,
    target === 'yaml' ? undefined : stackReader(platform.name, portable),
  );
  const { plan: planned } = await planOnCluster(platform, options, mode, { lastOutput });
  const manifests =
    target === 'yaml' && !isBlocked(planned) ? scannedManifestsOf(planned, controllersOf(delivery)) : [];
  const plan = withWarningRules(withDeliveryProblems(planned, manifests, delivery), platform, { failOn, progress });
  if (isBlocked(plan)) return plan;

  if (delivery) lastOutput.refuseAnotherCluster(plan);
  const encrypted = await encryptedFor(plan, manifests, delivery, outdir, platform.directory);
  const output =
    target === 'yaml'
      ? yamlOutput(plan, delivery, { isOfFleet: member.entry !== undefined, manifests, encrypted })
      : (await import('../../terraform/emit/index.js')).terraformOutput(plan, portable, member.terraform);
  writeOutput(outdir, output);
  lastOutput.remember(plan, encrypted);
  progress?.(`Wrote ${countOf(output.files.length, 'file')} to ${outdir}`);
  return plan;
}
