import { groupBy, unique } from '../../collections';
import type { Problem } from '../../plan/problem';
import type { PlanReport } from '../../plan/report';
import type { Action } from '../../plan/step';
import { countOf, listOf } from '../../text';
import { describeDifference, printable, problemGroups, type Row, sectionsOf, summaryOf } from './rows';

export interface FormatOptions {
  /** @default false */
  readonly colour?: boolean;
  /**
   * List every object and every difference, instead of folding repeats.
   * @default false
   */
  readonly verbose?: boolean;
}

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
type Paint = (style: keyof typeof STYLES, text: string) => string;

const LOOKS: Readonly<Record<Action, readonly [sign: string, style: keyof typeof STYLES]>> = {
  create: ['+', 'green'],
  update: ['~', 'yellow'],
  patch: ['~', 'yellow'],
  adopt: ['<', 'cyan'],
  release: ['>', 'cyan'],
  reuse: ['=', 'dim'],
  unchanged: [' ', 'dim'],
  skip: [' ', 'dim'],
  delete: ['-', 'red'],
  blocked: ['!', 'red'],
};

export const MOST_LISTED = 8;
const DETAIL_INDENT = ' '.repeat(14);

export function painter(colour: boolean): Paint {
  return (style, text) => (colour ? `\u001B[${STYLES[style]}m${printable(text)}\u001B[0m` : printable(text));
}

/** A plan for people: grouped by addon, with repeats folded, and then its problems. */
export function formatPlan(report: PlanReport, { colour = false, verbose = false }: FormatOptions = {}): string {
  const paint = painter(colour);
  const most = verbose ? Infinity : MOST_LISTED;
  const sections = sectionsOf(report, !verbose).map(({ name, addon, rows }) => {
    const why = addon && addon.reason !== 'declared' ? `: ${addon.reason}` : '';
    const heading = `${paint('bold', name)}${addon ? printable(` (${addon.action})${why}`) : ''}`;
    return [
      heading,
      ...rows.flatMap((row) => formatRow(verbose ? row : { ...row, wave: undefined }, paint, most)),
    ].join('\n');
  });
  const problems = problemGroups(report.problems).map((group) => formatProblems(group, paint, most));
  return `${[...sections, ...(verbose ? formatWaves(report, paint) : []), ...problems, paint('bold', summaryOf(report))].join('\n\n')}\n`;
}

function formatWaves({ waves, objects }: PlanReport, paint: Paint): string[] {
  const byWave = groupBy(objects, ({ wave }) => wave);
  const lines = waves.flatMap(({ does, waitsFor, reason }, index) => {
    const members = byWave.get(index + 1) ?? [];
    const what = `${does} ${countOf(members.length, 'object')} of ${listOf(unique(members.map(({ addon }) => addon)))}`;
    return [
      printable(`  Wave ${index + 1}: ${what}${reason ? `, because ${reason}` : ''}`),
      ...waitsFor.map((edge) => paint('dim', `    waits until ${edge.until}: ${edge.reason}`)),
    ];
  });
  return lines.length > 0 ? [[paint('bold', 'Order'), ...lines].join('\n')] : [];
}

function formatRow({ action, subject, reason, owner, differences, wave }: Row, paint: Paint, most: number): string[] {
  const [sign, style] = LOOKS[action];
  const details = [
    ...(action === 'create' ? [] : [reason]),
    ...(owner && !reason.includes(owner) ? [`owner: ${owner}`] : []),
  ].join('; ');
  return [
    `  ${paint(style, `${sign} ${action.padEnd(9)}`)} ${printable(subject)}${details ? paint('dim', `: ${details}`) : ''}${wave ? paint('dim', ` (wave ${wave})`) : ''}`,
    ...atMost(differences.map(describeDifference), most).map((line) => `${DETAIL_INDENT}  ${printable(line)}`),
  ];
}

export function formatProblems(group: readonly Problem[], paint: Paint, most: number = MOST_LISTED): string {
  const { severity = 'error', code = '', remedy = '' } = group[0] ?? {};
  const indented = (text: string): string => `  ${printable(text).replaceAll('\n', '\n    ')}`;
  const messages = atMost(
    group.map(({ message }) => message),
    most,
  );
  return [
    paint(severity === 'error' ? 'red' : 'yellow', `${severity} [${code}]`),
    ...messages.map(indented),
    indented(`Remedy: ${remedy}`),
  ].join('\n');
}

export function atMost(lines: readonly string[], most: number): readonly string[] {
  return lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more (see --verbose)`] : lines;
}
