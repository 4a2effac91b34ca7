import { contextOf } from '../../cli/context';
import type { ConnectionFlags } from '../../cli/flags';
import { clusterPlansOf, exitStatusOf, formatOutcomes } from '../../cli/fleet';
import { formatFleet, formatFleetAsMarkdown } from '../../cli/format/fleet';
import { formatJson } from '../../cli/format/json';
import { fittingComment, formatMarkdown } from '../../cli/format/markdown';
import { formatPlan } from '../../cli/format/text';
import { EXIT, type Terminal } from '../../cli/terminal';
import { leavesOutCreated, withoutCreated } from '../../plan/created';
import type { PlanReport } from '../../plan/report';
import type { Outcome } from '../fleet';
import { planFleet, type PlanRequest } from '.';

interface PlanFlags extends PlanRequest, ConnectionFlags {
  readonly addon?: readonly string[];
  readonly format: keyof typeof FORMATS;
  readonly verbose?: boolean;
  readonly detailedExitcode?: boolean;
}

const FORMATS = {
  text: { one: formatPlan, fleet: formatFleet },
  markdown: { one: formatMarkdown, fleet: formatFleetAsMarkdown },
  json: { one: formatJson, fleet: (clusters: unknown): string => formatJson({ version: 1, clusters }) },
};

export async function run(flags: PlanFlags, terminal: Terminal): Promise<number> {
  const showCreated = flags.showCreated ?? (flags.format === 'markdown' && 'if-few');
  const request = { ...flags, addons: flags.addon, showCreated, forReview: flags.format === 'json' };
  const outcomes = await planFleet(request, contextOf(flags, terminal));
  const { one, fleet } = FORMATS[flags.format];
  const options = { colour: terminal.hasColour(), verbose: flags.verbose };
  const pageOf = (shown: readonly Outcome<PlanReport>[]): string =>
    formatOutcomes(
      shown,
      (plan) => one(plan, options),
      (named) => fleet(clusterPlansOf(named), options),
    );
  const shorter = (): string =>
    pageOf(outcomes.map((one) => (one.result ? { ...one, result: withoutCreated(one.result) } : one)));
  const lacksSome = (): boolean => outcomes.some(({ result }) => result && leavesOutCreated(result));
  terminal.out(showCreated === 'if-few' ? fittingComment(pageOf(outcomes), shorter, lacksSome()) : pageOf(outcomes));
  const hasChanges = flags.detailedExitcode && outcomes.some(({ result }) => result?.hasChanges);
  return exitStatusOf(outcomes, ({ blocked }) => blocked && EXIT.blocked) || (hasChanges ? EXIT.changes : EXIT.fine);
}
