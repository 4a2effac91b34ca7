import { problemGroups } from '../../cli/format/rows';
import { formatProblems, painter } from '../../cli/format/text';
import type { Diagnosis } from '../../plan/capabilities/diagnosis';
import { groupBy } from '../../support/collections';
import { countOf, printable } from '../../support/text';

const STYLE = { present: 'green', uncertain: 'yellow', missing: 'red', unknown: 'yellow' } as const;

export const SEE_IMPORT = '"brownfield import" lists what is installed already, and how to bring each in.';

export function formatDiagnosis(
  { kubernetes, distribution, nodes, capabilities, problems }: Diagnosis,
  colour: boolean,
): string {
  const paint = painter(colour);
  const systems = [...groupBy(nodes, ({ os }) => os ?? 'unknown')].map(
    ([os, { length }]) => `\n  ${length} x ${printable(os)}`,
  );
  const heading = `Kubernetes ${kubernetes ?? '(version unknown)'}${distribution ? `, ${distribution}` : ''}, ${countOf(nodes.length, 'node')}`;
  const width = Math.max(...capabilities.map(({ name }) => name.length));
  const lines = capabilities.map(({ name, status, provider, owner, reason, remedy }) => {
    const details = [provider, owner && `owner: ${owner}`, reason, remedy]
      .filter(Boolean)
      .join(`\n${' '.repeat(width + 13)}`);
    return `${name.padEnd(width)}  ${paint(STYLE[status], status.padEnd(9))}  ${printable(details)}`;
  });
  const sections = [
    paint('bold', heading) + systems.join(''),
    lines.join('\n'),
    ...problemGroups(problems).map((group) => formatProblems(group, paint)),
    SEE_IMPORT,
  ];
  return `${sections.join('\n\n')}\n`;
}
