import type { Member } from '../../config/load';
import type { PlatformRoot } from '../../constructs/platform-root';
import { withSecretsOf } from '../../constructs/platform-secrets';
import type { OutputTarget } from '../../model/declaration';
import { DEFAULT_OUTPUT } from '../../model/default-output';
import { emittedAs, isBlocked, type Plan } from '../../model/plan';
import { writeOutput } from '../../outputs/files/output';
import { type Delivery } from '../../outputs/gitops/delivery';
import { LastOutput } from '../../outputs/yaml/last-output';
import { type Synthesis, yamlSynthesis } from '../../outputs/yaml/synthesis';
import { unlessBlocked } from '../../plan/blocked';
import { type PlanReport, reportOf } from '../../plan/report';
import { type ClusterOptions, planOnCluster } from '../../render/on-cluster';
import { type FailOn, withWarningRules } from '../../render/warnings';
import { during } from '../../support/activity';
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
  const { platform, delivery } = member;
  const { target, portable = false, outdir, failOn } = options;
  const mode = emittedAs(target, portable);
  const lastOutput = new LastOutput(
    platform.name,
    outdir,
    target === 'yaml' ? undefined : stackReader(platform.name, portable),
  );
  const { plan: planned } = await planOnCluster(platform, options, mode, { lastOutput });
  const rules = { failOn, progress };
  const { plan, output }: Synthesis = await during(`Writing ${outdir}`, () =>
    target === 'yaml'
      ? yamlSynthesis(platform, planned, { ...rules, outdir, lastOutput, delivery, isOfFleet: !!member.entry })
      : terraformSynthesis(withWarningRules(planned, platform, rules), portable, member.terraform),
  );
  if (!output) return plan;
  writeOutput(outdir, output);
  if (target !== 'yaml') lastOutput.remember(plan);
  progress?.(`Wrote ${countOf(output.files.length, 'file')} to ${outdir}`);
  return plan;
}

async function terraformSynthesis(plan: Plan, portable: boolean, settings: Member['terraform']): Promise<Synthesis> {
  if (isBlocked(plan)) return { plan };
  return { plan, output: (await import('../../terraform/emit/index.js')).terraformOutput(plan, portable, settings) };
}
