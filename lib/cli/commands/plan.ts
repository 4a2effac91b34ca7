import { plan } from '../../resolve/operations';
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
}

export async function run(flags: PlanFlags, terminal: Terminal): Promise<number> {
  const loaded = await loadFor(flags);
  const options = { colour: terminal.hasColour(), verbose: flags.verbose };
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  const unblocked = (hasChanges: boolean): number => (flags.detailedExitcode && hasChanges ? EXIT.changes : EXIT.fine);

  if (!isFleet(loaded)) {
    const report = await plan(loaded.platform, planOptions(flags, terminal));
    terminal.out({ text: formatPlan, markdown: formatMarkdown, json }[flags.format](report, options));
    return report.blocked ? EXIT.blocked : unblocked(report.hasChanges);
  }
  const clusters = await forEachMember(loaded, flags, terminal, (member, own) =>
    plan(member.platform, memberPlanOptions(member, flags, own)),
  );
  const formats = {
    text: formatFleet,
    markdown: formatFleetAsMarkdown,
    json: (): string => json({ version: 1, clusters }),
  };
  terminal.out(formats[flags.format](clusters, options));
  return fleetStatus(clusters) || unblocked(clusters.some((outcome) => outcome.plan?.hasChanges));
}
