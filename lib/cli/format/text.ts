import { styleText } from 'node:util';
import type { Difference } from '../../model/decision';
import type { Problem } from '../../model/problem';
import type { PlanReport } from '../../plan/report';
import { groupBy, unique } from '../../support/collections';
import { countOf, listOf, printable } from '../../support/text';
import { atMost, describeDifference, linesOf, listedOf, MOST_LISTED } from './differences';
import { problemGroups, rolloutsOf, type Row, sectionsOf, summaryOf } from './rows';

export interface FormatOptions {
  /** @default false */
  readonly colour?: boolean;
  /**
   * List every object and every difference, instead of folding repeats.
   * @default false
   */
  readonly verbose?: boolean;
}

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
type Paint = (style: Style, text: string) => string;

const LOOKS: Readonly<Record<Row['action'], readonly [sign: string, style: Style]>> = {
  create: ['+', 'green'],
  update: ['~', 'yellow'],
  patch: ['~', 'yellow'],
  adopt: ['<', 'cyan'],
  import: ['<', 'cyan'],
  release: ['>', 'cyan'],
  reuse: ['=', 'dim'],
  unchanged: [' ', 'dim'],
  skip: [' ', 'dim'],
  delete: ['-', 'red'],
  destroy: ['-', 'red'],
  blocked: ['!', 'red'],
};

const LINE_STYLES: Readonly<Record<string, Style>> = { '+': 'green', '-': 'red', '@': 'cyan' };
export const DETAIL_INDENT = ' '.repeat(14);

export function painter(colour: boolean): Paint {
  return (style, text) => (colour ? styleText(style, printable(text), { validateStream: false }) : printable(text));
}

/** A plan for people: grouped by addon, with repeats folded, and then its problems. */
export function formatPlan(report: PlanReport, { colour = false, verbose = false }: FormatOptions = {}): string {
  const paint = painter(colour);
  const most = verbose ? Infinity : MOST_LISTED;
  const sections = sectionsOf(report, !verbose).map(({ name, addon, happening, repeats, rows }) => {
    const why = addon && !addon.onlyDeclared ? `: ${addon.reason}` : '';
    const heading = `${paint('bold', name)}${happening ? printable(` (${happening})${why}`) : ''}`;
    return [
      heading,
      ...[...groupBy(repeats, ({ where }) => where)].flatMap(([where, group]) => [
        `  ${paint('yellow', '* repeated ')} ${printable(`in ${where}`)}`,
        ...group.flatMap(({ difference }) => formatDifference(difference, paint, verbose)),
      ]),
      ...rows.flatMap((row) => formatRow(verbose ? row : { ...row, wave: undefined }, paint, verbose)),
    ].join('\n');
  });
  const rollouts = rolloutsOf(report).map(({ heading, lines }) =>
    [paint('bold', heading), ...lines.map((line) => `  ${printable(line)}`)].join('\n'),
  );
  const problems = problemGroups(report.problems).map((group) => formatProblems(group, paint, most));
  return `${[...sections, ...(verbose ? formatWaves(report, paint) : []), ...rollouts, ...problems, paint('bold', summaryOf(report))].join('\n\n')}\n`;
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

export function formatRow(row: Row, paint: Paint, verbose: boolean): string[] {
  const { action, subject, reason, owner, ownerInReason, wave, missing, created } = row;
  const { listed, rest } = listedOf(row, verbose);
  const [sign, style] = LOOKS[action];
  const details = [
    ...(action === 'create' && !missing ? [] : [reason]),
    ...(owner && !ownerInReason ? [`owner: ${owner}`] : []),
  ].join('; ');
  return [
    `  ${paint(style, `${sign} ${action.padEnd(9)}`)} ${printable(subject)}${details ? paint('dim', `: ${details}`) : ''}${wave ? paint('dim', ` (wave ${wave})`) : ''}`,
    ...listed.flatMap((difference) => formatDifference(difference, paint, verbose)),
    ...rest.map((line) => `${DETAIL_INDENT}  ${line}`),
    ...created.map(({ yaml }, index) =>
      printable(index > 0 ? `---\n${yaml}` : yaml).replace(/^(?=.)/gm, `${DETAIL_INDENT}  `),
    ),
  ];
}

function formatDifference(difference: Difference, paint: Paint, verbose: boolean): string[] {
  return [
    `${DETAIL_INDENT}  ${printable(describeDifference(difference))}${difference.lines ? ':' : ''}`,
    ...linesOf(difference, verbose).map(
      (line) => `${DETAIL_INDENT}    ${paint(LINE_STYLES[line.charAt(0)] ?? 'dim', line)}`,
    ),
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
