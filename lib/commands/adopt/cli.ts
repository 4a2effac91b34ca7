import { join } from 'node:path';
import { contextOf } from '../../cli/context';
import type { ConnectionFlags, JsonFlag } from '../../cli/flags';
import { formatJson } from '../../cli/format/json';
import { problemGroups } from '../../cli/format/rows';
import { formatProblems, painter } from '../../cli/format/text';
import { failingOnSignals } from '../../cli/signals';
import { EXIT, type Terminal } from '../../cli/terminal';
import { countOf, printable } from '../../support/text';
import type { DirectoryReport } from '../../terraform/adopt/directory';
import type { AdoptedResource } from '../../terraform/adopt/types';
import { adopt, type AdoptRequest } from '.';

interface AdoptFlags extends AdoptRequest, ConnectionFlags, JsonFlag {
  readonly var?: readonly string[];
  readonly varFile?: readonly string[];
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
  const request = { ...flags, variables: flags.var, variableFiles: flags.varFile };
  const report = await failingOnSignals(contextOf(flags, terminal), (context) => adopt(directory, request, context));
  terminal.out(flags.json ? formatJson(report) : format(report, directory, terminal.hasColour(), flags));
  if (report.blocked || wouldFailToApply(report, flags)) return EXIT.blocked;
  return report.outdated?.length ? EXIT.changes : EXIT.fine;
}

/** An object exists, and its resource would still try to create it. The files for the others are written. */
function wouldFailToApply({ problems }: DirectoryReport, { portable }: AdoptFlags): boolean {
  return !portable && problems.some(({ code }) => code === 'cannot-adopt');
}

function format(report: DirectoryReport, directory: string, colour: boolean, flags: AdoptFlags): string {
  const paint = painter(colour);
  const { resources, problems, written, removed, outdated, blocked } = report;
  const files = [
    ...written.map((path) => `Wrote ${join(directory, path)}`),
    ...removed.map((path) => `Removed ${join(directory, path)}`),
    ...(outdated ?? []).map((path) => `Out of date: ${join(directory, path)}`),
  ];
  const manual = resources.filter(({ action }) => action === 'manual').length;
  let outcome = 'No files were written.';
  if (blocked) outcome = 'Blocked. Nothing was written.';
  else if (outdated?.length) outcome = 'Run the same command without --check, and commit the files.';
  else if (wouldFailToApply(report, flags)) outcome = 'An apply would fail with "already exists".';
  else if (outdated) outcome = 'The files are up to date.';
  else if (written.length > 0) outcome = `Commit these files${manual > 0 ? '' : ', then plan and apply as usual'}.`;
  const heading = flags.portable ? 'Left as before' : 'To handle by hand before you apply';
  const left = manual > 0 ? ` ${heading}: ${countOf(manual, 'resource')}, as the warnings say.` : '';
  const sections = [
    resources.map((resource) => printable(formatResource(resource))).join('\n'),
    ...problemGroups(problems).map((group) => formatProblems(group, paint, Infinity)),
    [...files.map(printable), paint('bold', outcome + left)].join('\n'),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

function formatResource({ address, object, action, reason, owner, ownerInReason, treatment }: AdoptedResource): string {
  const details = [reason, owner && !ownerInReason && `owner: ${owner}`, treatment && TREATMENTS[treatment]];
  return `${action.padEnd(9)} ${address}${object ? ` (${object})` : ''}: ${details.filter(Boolean).join('; ')}`;
}
