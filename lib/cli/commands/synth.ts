import { join } from 'node:path';
import type { Member } from '../../config/fleet';
import type { Project } from '../../config/load';
import { withSecretsOf } from '../../constructs/platform-secrets';
import { DEFAULT_OUTPUT } from '../../model/default-output';
import { emittedAs } from '../../model/plan';
import { writeOutput } from '../../outputs/files/output';
import { argoCdOutput } from '../../outputs/gitops/delivery';
import { withDeliveryProblems } from '../../outputs/gitops/delivery-problems';
import { encryptedFor, yamlOutput } from '../../outputs/yaml';
import { LastOutput } from '../../outputs/yaml/last-output';
import { type PlanReport, reportOf } from '../../plan/report';
import { planFor, type PlanOptions } from '../../render/plan-platform';
import { BrownfieldError } from '../../support/errors';
import { countOf } from '../../support/text';
import type { FleetFlags, SourceFlags } from '../flags';
import { fleetStatus, forEachMember, isFleet, loadFor, memberPlanOptions } from '../fleet';
import { formatFleet } from '../format/fleet';
import { formatPlan } from '../format/text';
import { planOptions } from '../source';
import { EXIT, type Terminal } from '../terminal';

interface SynthFlags extends SourceFlags, FleetFlags {
  readonly portable?: boolean;
  readonly output?: string;
  readonly verbose?: boolean;
}

export async function run(flags: SynthFlags, terminal: Terminal): Promise<number> {
  const { target, portable = false, output: outdir = DEFAULT_OUTPUT[target] } = flags;
  if (portable && target === 'yaml')
    throw new BrownfieldError(
      '--portable needs Terraform, because plain YAML cannot check what a cluster already has.',
      'Use --target terraform.',
    );
  const loaded = await loadFor(flags);
  const format = { colour: terminal.hasColour(), verbose: flags.verbose };
  if (portable) terminal.out('Terraform decides while it plans. On an empty cluster, it would do this:\n\n');

  if (!isFleet(loaded)) {
    const report = await synth(loaded, planOptions(flags, terminal), flags, outdir, terminal);
    terminal.out(formatPlan(report, format));
    return report.blocked ? EXIT.blocked : EXIT.fine;
  }
  const outcomes = await forEachMember(loaded, flags, terminal, (member, own) =>
    synth(member, portable ? { target } : memberPlanOptions(member, flags, own), flags, join(outdir, member.name), own),
  );
  if (target === 'yaml' && outcomes.some(({ status }) => status === 'fine')) {
    // It lists every cluster, whatever came of it today, or Argo CD would drop that cluster's applications.
    writeOutput(
      outdir,
      argoCdOutput(
        loaded.name,
        loaded.argocd,
        loaded.members.map(({ name }) => ({ name, folder: name })),
      ),
    );
  }
  terminal.out(formatFleet(outcomes, format));
  return fleetStatus(outcomes);
}

function synth(...given: Parameters<typeof planAndWrite>): Promise<PlanReport> {
  return withSecretsOf(given[0].platform, () => planAndWrite(...given));
}

async function planAndWrite(
  project: Project | Member,
  options: PlanOptions,
  { portable = false, verbose = false }: SynthFlags,
  outdir: string,
  terminal: Terminal,
): Promise<PlanReport> {
  const { platform, terraform, delivery } = project;
  const mode = emittedAs(options.target ?? 'yaml', portable);
  const lastOutput = new LastOutput(platform.name, outdir, mode);
  const plan = await planFor(platform, options, mode, lastOutput);
  const report = reportOf(withDeliveryProblems(plan, options.target === 'terraform' ? undefined : delivery), verbose);
  if (report.blocked) return report;
  if (delivery && options.target !== 'terraform') lastOutput.refuseAnotherCluster(plan);
  const output =
    options.target === 'terraform'
      ? (await import('../../terraform/emit/index.js')).terraformOutput(plan, portable, terraform)
      : yamlOutput(plan, delivery, {
          isOfFleet: 'labels' in project,
          encrypted: await encryptedFor(plan, delivery, outdir, platform.directory),
        });
  writeOutput(outdir, output);
  lastOutput.remember(plan);
  terminal.err(`Wrote ${countOf(output.files.length, 'file')} to ${outdir}\n`);
  return report;
}
