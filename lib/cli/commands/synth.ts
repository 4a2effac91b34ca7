import { loadConfig } from '../../config/load';
import { planFor } from '../../constructs/operations';
import { writeOutput } from '../../emit/output';
import { terraformOutput } from '../../emit/terraform';
import { yamlOutput } from '../../emit/yaml';
import { BrownfieldError } from '../../errors';
import { reportOf } from '../../plan/report';
import { countOf } from '../../text';
import { DEFAULT_OUTPUT, type SourceFlags } from '../flags';
import { formatPlan } from '../format/text';
import { planOptions } from '../source';
import { EXIT, type Terminal } from '../terminal';

interface SynthFlags extends SourceFlags {
  readonly portable?: boolean;
  readonly output?: string;
}

export async function run(flags: SynthFlags, terminal: Terminal): Promise<number> {
  const { target, portable = false, output: outdir = DEFAULT_OUTPUT[target] } = flags;
  if (portable && target === 'yaml')
    throw new BrownfieldError('YAML cannot decide anything, so it cannot be portable.', 'Use --target terraform.');
  const { platform, terraform } = await loadConfig(flags.file);
  const plan = await planFor(platform, planOptions(flags, terminal), portable);
  const report = reportOf(plan);
  if (portable && !report.blocked)
    terminal.out('Terraform decides while it plans. On an empty cluster, it would do this:\n\n');
  terminal.out(formatPlan(report, { colour: terminal.hasColour() }));
  if (report.blocked) return EXIT.blocked;

  const output = target === 'yaml' ? yamlOutput(plan) : terraformOutput(plan, portable, terraform);
  writeOutput(outdir, output);
  terminal.err(`Wrote ${countOf(output.files.length, 'file')} to ${outdir}\n`);
  return EXIT.fine;
}
