import { printable } from '../../support/text';
import type { LeftHistory } from './left-history';

export function formatDestruction(left: readonly string[], history: LeftHistory | undefined): string {
  const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);
  const lines =
    left.length === 0
      ? [`Destroyed. Nothing is left${history ? ' but its history' : ''}.`]
      : ['Destroyed. Left in place:', ...indented([...left, ...(history ? ['its history'] : [])])];
  if (history?.rollback !== undefined) lines.push('To bring the platform back:', ...indented([history.rollback]));
  if (history)
    lines.push('The history holds the values of its Secrets. To remove it for good:', ...indented(history.removals));
  return printable(`${lines.join('\n')}\n`);
}
