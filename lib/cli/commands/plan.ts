import type { PlatformRoot } from '../../constructs/platform-root';
import { type PlanReport, reportOf } from '../../plan/report';
import { plan, type PlanOptions } from '../../render/plan-platform';
import { BrownfieldError } from '../../support/errors';
import type { FleetFlags, SourceFlags } from '../flags';
import { fleetStatus, forEachMember, isFleet, loadFor, memberPlanOptions } from '../fleet';
import { formatFleet, formatFleetAsMarkdown } from '../format/fleet';
import { formatMarkdown } from '../format/markdown';
import { formatPlan } from '../format/text';
import { planOptions } from '../source';
import { EXIT, type Terminal } from '../terminal';

interface PlanFlags extends SourceFlags, FleetFlags {
  readonly format: 'text' | 'markdown' | 'json';
  readonly verbose?: boolean;
  readonly detailedExitcode?: boolean;
  readonly serverDryRun?: boolean;
}

export async function run(flags: PlanFlags, terminal: Terminal): Promise<number> {
  const loaded = await loadFor(flags);
  const options = { colour: terminal.hasColour(), verbose: flags.verbose };
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  const unblocked = (hasChanges: boolean): number => (flags.detailedExitcode && hasChanges ? EXIT.changes : EXIT.fine);
  const planOne = flags.serverDryRun ? planWithDryRun : plan;

  if (!isFleet(loaded)) {
    const report = await planOne(loaded.platform, planOptions(flags, terminal));
    terminal.out({ text: formatPlan, markdown: formatMarkdown, json }[flags.format](report, options));
    return report.blocked ? EXIT.blocked : unblocked(report.hasChanges);
  }
  const clusters = await forEachMember(loaded, flags, terminal, (member, own) =>
    planOne(member.platform, memberPlanOptions(member, flags, own)),
  );
  const formats = {
    text: formatFleet,
    markdown: formatFleetAsMarkdown,
    json: (): string => json({ version: 1, clusters }),
  };
  terminal.out(formats[flags.format](clusters, options));
  return fleetStatus(clusters) || unblocked(clusters.some((outcome) => outcome.plan?.hasChanges));
}

async function planWithDryRun(platform: PlatformRoot, options: PlanOptions): Promise<PlanReport> {
  if (options.cluster) {
    throw new BrownfieldError(
      '--server-dry-run needs a cluster to reach, and the fleet gives this one a snapshot.',
      'Give it a "context", or leave it out with --only.',
    );
  }
  // Loaded late, so that an offline run starts without the HTTP client.
  const { planOnServer } = await import('../../apply/dry-run/index.js');
  return reportOf(await planOnServer(platform, options));
}
