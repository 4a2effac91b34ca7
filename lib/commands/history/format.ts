import { alignColumns } from '../../cli/format/table';
import { painter } from '../../cli/format/text';
import { listOf, printable } from '../../support/text';
import type { HistoryReport, ListedAddon, ListedRevision } from './report';

const HEADINGS = ['revision', 'time', 'user', 'commit', 'command', 'result', 'objects', 'addons'];
const MOST_NAMED = 3;

export function formatHistory(report: HistoryReport, colour: boolean): string {
  const { platform, context, revisions } = report;
  if (revisions.length === 0) {
    return printable(
      `Platform ${platform} has no revisions in context ${context}. Each run that changes something stores one; kubectl, GitOps tools, Terraform and cdktf do not.\n`,
    );
  }
  const paint = painter(colour);
  const rows = revisions.map((one) => cellsOf(one).map((cell) => printable(cell).replaceAll('\n', ' ')));
  const table = alignColumns([HEADINGS, ...rows]).map((line, index) => {
    const { result = 'succeeded' } = revisions[index - 1] ?? {};
    return result === 'succeeded' ? line : paint(result === 'failed' ? 'red' : 'yellow', line);
  });
  return `${table.join('\n')}\n\n${notesOn(report).join('\n')}\n`;
}

function cellsOf(one: ListedRevision): string[] {
  const { revision, time, user, commit, dirty, result, counts } = one;
  const objects = Object.entries(counts ?? {}).flatMap(([what, count]) => (count > 0 ? `${count} ${what}` : []));
  return [
    String(revision),
    time?.replace(/T([\d:]+)(?:\.\d+)?Z$/, ' $1 UTC') ?? '-',
    user ?? '-',
    commit === null ? '-' : `${commit.slice(0, 7)}${dirty ? '-dirty' : ''}`,
    commandOf(one),
    result,
    objects.join(', ') || '-',
    addonsOf(one),
  ];
}

function commandOf({ command, rolledBackTo, only, helm }: ListedRevision): string {
  if (helm) return `${command} (Helm's revision ${helm.revision})`;
  const limit = only && (only.length > MOST_NAMED ? `(${only.length} addons)` : `--addon ${only.join(' ')}`);
  return [command, rolledBackTo === undefined ? [] : `to ${rolledBackTo}`, limit ?? []].flat().join(' ');
}

/** Those that changed, and first those that are new, gone or at another version. */
function addonsOf({ addons }: ListedRevision): string {
  const changed = addons.filter(({ change }) => change !== 'unchanged' && change !== 'reuse');
  const isMinor = ({ change }: ListedAddon): number => Number(change === 'update');
  const named = changed
    .toSorted((one, other) => isMinor(one) - isMinor(other))
    .map(({ name, version, change }) =>
      [name, version ?? [], change === undefined ? [] : `(${change})`].flat().join(' '),
    );
  return listOf(named, MOST_NAMED) || '-';
}

function notesOn({ revisions, rollbackTarget }: HistoryReport): string[] {
  const notes: [applies: boolean, text: string][] = [
    [
      revisions.some(({ result, helm }) => result === 'unfinished' && !helm),
      'An unfinished run is still under way, or was stopped. It may have made only some of its changes.',
    ],
    [
      revisions.some(({ result, helm }) => result === 'failed' && !helm),
      'A failed run lists what it set out to do, and may have done only some of it.',
    ],
    [revisions.some(({ dirty }) => dirty), 'A dirty commit had uncommitted changes beside it.'],
    [
      revisions.some(({ helm }) => helm),
      "Helm's revisions are from before the take-over. A rollback to one of them changes only its addon.",
    ],
  ];
  return [...notes.flatMap(([applies, text]) => (applies ? text : [])), wayBackIn(revisions, rollbackTarget ?? 0)];
}

function wayBackIn(revisions: readonly ListedRevision[], target: number): string {
  const own = revisions.filter(({ helm }) => !helm);
  const next = own.find(({ revision }) => revision >= target);
  if (next?.revision === target) return `"brownfield rollback" would go back to revision ${target}.`;
  const caveat = own.slice(0, -1).some(({ result }) => result === 'succeeded')
    ? ''
    : ', if anything was installed then';
  return `"brownfield rollback" would go back to the state before revision ${next?.revision ?? target + 1}${caveat}.`;
}
