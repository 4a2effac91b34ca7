import { problemGroups, summaryOf } from '../../cli/format/rows';
import { DETAIL_INDENT, type FormatOptions, formatProblems, formatRow, painter } from '../../cli/format/text';
import { describeKey, parseKey, splitKindId } from '../../kubernetes/objects/identity';
import { listOf, printable } from '../../support/text';
import type { RestoreResult } from '.';
import type { RestoreReport } from './report';

export function formatRestoring(report: RestoreReport, { colour = false, verbose = false }: FormatOptions): string {
  const paint = painter(colour);
  const lines = report.objects.flatMap(({ key, notes, nextApply, ...object }) => {
    const { kind } = splitKindId(parseKey(key).kind);
    // A new object's reason is shown only if it is missing.
    const row = { ...object, kind, subject: describeKey(key), missing: true, created: [] };
    const remarks = [...notes, ...(nextApply === undefined ? [] : [nextApply])];
    return [...formatRow(row, paint, verbose), ...remarks.map((remark) => `${DETAIL_INDENT}${printable(remark)}`)];
  });
  const problems = problemGroups(report.problems).map((group) =>
    formatProblems(group, paint, verbose ? Infinity : undefined),
  );
  const section = [paint('bold', report.platform), ...lines].join('\n');
  return `${[section, ...problems, paint('bold', summaryOf(report))].join('\n\n')}\n`;
}

export function formatOutcome({ report: { objects }, revision }: RestoreResult): string {
  const written = objects.filter(({ action }) => action !== 'unchanged');
  const readByPods = written.filter(({ key }) => ['Secret', 'ConfigMap'].includes(parseKey(key).kind));
  const overwritten = written.filter(({ action }) => action === 'update').map(({ key }) => key);
  const lines = ['Restored.'];
  if (readByPods.length > 0) {
    const subjects = readByPods.map(({ key }) => describeKey(key));
    lines.push(
      `Pods do not restart by themselves. Run "kubectl rollout restart" on what reads ${listOf(subjects, 3)}.`,
    );
  }
  if (overwritten.length > 0 && revision !== undefined)
    lines.push(`To get back what was overwritten, run restore again with: ${overwritten.join(' ')} --from ${revision}`);
  return `${lines.map(printable).join('\n')}\n`;
}
