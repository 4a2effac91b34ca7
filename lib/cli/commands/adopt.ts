import { join } from 'node:path';
import type { OnExisting } from '../../model/declaration';
import type { Problem } from '../../model/problem';
import { countOf } from '../../support/text';
import { adoptDirectory, type DirectoryReport } from '../../terraform/adopt/directory';
import type { AdoptedResource } from '../../terraform/adopt/types';
import { liveOptions } from '../connection';
import type { ConnectionFlags } from '../flags';
import { printable, problemGroups } from '../format/rows';
import { formatProblems, painter } from '../format/text';
import { EXIT, type Terminal } from '../terminal';

interface AdoptFlags extends ConnectionFlags {
  readonly var?: readonly string[];
  readonly varFile?: readonly string[];
  readonly onExisting?: OnExisting;
  readonly reuse?: readonly string[];
  readonly adopt?: readonly string[];
  readonly json?: boolean;
}

const TREATMENTS = {
  off: 'switched off',
  frozen: 'imported, and never changed or destroyed',
  applied: 'imported and applied, and never destroyed',
} as const;

export async function run(
  flags: AdoptFlags,
  terminal: Terminal,
  [directory = '.']: readonly string[],
): Promise<number> {
  const rules = (['adopt', 'reuse'] as const).flatMap((onExisting) =>
    (flags[onExisting] ?? []).map((object) => [object, { onExisting }] as const),
  );
  const made = await adoptDirectory(directory, {
    ...liveOptions(flags, terminal),
    variables: flags.var,
    variableFiles: flags.varFile,
    onExisting: flags.onExisting,
    objects: Object.fromEntries(rules),
  });
  const report = { ...made, problems: made.problems.map(withFlagsInRemedy) };
  terminal.out(flags.json ? `${JSON.stringify(report, null, 2)}\n` : format(report, directory, terminal.hasColour()));
  return report.blocked ? EXIT.blocked : EXIT.fine;
}

/** The planner's remedies speak of a config, and this command has none. */
function withFlagsInRemedy(problem: Problem): Problem {
  const remedy = problem.remedy
    .replace(/objects: \{ "([^"]+)": \{ onExisting: (\w+) \} \}/g, '--$2 $1')
    .replace('with "reuse"', 'with --reuse')
    .replace(/ To adopt it, declare the values.*/, '');
  return { ...problem, remedy };
}

function format(report: DirectoryReport, directory: string, colour: boolean): string {
  const paint = painter(colour);
  const { resources, problems, written, removed, blocked } = report;
  const files = [
    ...written.map((path) => `Wrote ${join(directory, path)}`),
    ...removed.map((path) => `Removed ${join(directory, path)}`),
  ];
  const manual = resources.filter(({ action }) => action === 'manual').length;
  let outcome = 'No files were written.';
  if (blocked) outcome = 'Blocked. Nothing was written.';
  else if (written.length > 0) outcome = `Commit these files${manual > 0 ? '' : ', then plan and apply as usual'}.`;
  const left =
    manual > 0 ? ` To handle by hand before you apply: ${countOf(manual, 'resource')}, as the warnings say.` : '';
  const sections = [
    resources.map((resource) => printable(formatResource(resource))).join('\n'),
    ...problemGroups(problems).map((group) => formatProblems(group, paint, Infinity)),
    [...files.map(printable), paint('bold', outcome + left)].join('\n'),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

function formatResource({ address, object, action, reason, owner, treatment }: AdoptedResource): string {
  const details = [reason, owner && !reason.includes(owner) && `owner: ${owner}`, treatment && TREATMENTS[treatment]];
  return `${action.padEnd(9)} ${address}${object ? ` (${object})` : ''}: ${details.filter(Boolean).join('; ')}`;
}
