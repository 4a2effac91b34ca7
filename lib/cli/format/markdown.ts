import type { Difference } from '../../model/decision';
import type { PlanReport } from '../../plan/report';
import { printable } from '../../support/text';
import { atMost, describeDifference, linesOf, listedOf, MOST_LISTED } from './differences';
import { happeningsOf, problemGroups, rolloutsOf, type Row, type Section, sectionsOf, summaryOf } from './rows';
import type { FormatOptions } from './text';

/** In bytes. GitHub takes 65,536 characters, and a workflow adds lines of its own. */
const LONGEST_COMMENT = 60_000;

/** Text from a cluster or a file stays text on the page: no markup, no mention, no break in a table. */
export function escapeMarkdown(text: string): string {
  return printable(text)
    .replace(/[\\`*_[\]|~#$]/g, '\\$&')
    .replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)
    .replaceAll('@', '@\u200B')
    .replace(/\n( *)/g, (_, indent: string) => `<br>${'&nbsp;'.repeat(indent.length)}`);
}

export function markdownTable([header = [], ...rows]: readonly (readonly string[])[]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** A plan for a pull request. */
export function formatMarkdown(report: PlanReport, { verbose = false }: FormatOptions = {}): string {
  const most = verbose ? Infinity : MOST_LISTED;
  const problems = problemGroups(report.problems).map((group) => {
    const { severity = 'error', code = '', remedy = '' } = group[0] ?? {};
    const messages = atMost(
      group.map(({ message }) => message),
      most,
    ).map((message) => `> - ${escapeMarkdown(message)}`);
    return [
      `> **${severity}** ${escapeMarkdown(code)}`,
      '>',
      ...messages,
      '>',
      `> Remedy: ${escapeMarkdown(remedy)}`,
    ].join('\n');
  });
  const rollouts = rolloutsOf(report).map(
    ({ heading, lines }) => `**${heading}**\n\n${lines.map((line) => `- ${escapeMarkdown(line)}`).join('\n')}`,
  );
  const sections = sectionsOf(report, !verbose).flatMap((section) => formatSection(section, verbose));
  const title = `## Plan for ${escapeMarkdown(report.platform)}`;
  return `${[title, `**${summaryOf(report)}**`, ...problems, ...rollouts, ...graphOf(report), ...sections].join('\n\n')}\n`;
}

function formatSection({ name, addon, happening, repeats, rows }: Section, verbose: boolean): string[] {
  const describe = (difference: Difference): string =>
    `${describeDifference(difference)}${difference.lines ? ': see below' : ''}`;
  const table = (header: readonly string[], body: readonly string[][]): string[] =>
    body.length > 0 ? [markdownTable([header, ...body.map((cells) => cells.map(escapeMarkdown))])] : [];
  const objects = rows.map((row) => {
    const { listed, rest } = listedOf(row, verbose);
    return [row.action, row.subject, row.owner ?? '', [row.reason, ...listed.map(describe), ...rest].join('\n')];
  });
  return [
    `### ${escapeMarkdown(name)}${happening ? `: ${escapeHappening(happening)}` : ''}`,
    ...(addon && !addon.onlyDeclared ? [`${escapeMarkdown(addon.reason)}.`] : []),
    ...table(
      ['Repeated change', 'In'],
      repeats.map(({ where, difference }) => [describe(difference), where]),
    ),
    ...table(['Action', 'Object', 'Owner', 'Why'], objects),
    ...repeats.flatMap(({ where, difference }) => formatLines(where, difference, verbose)),
    ...rows.flatMap((row) => row.differences.flatMap((difference) => formatLines(row.subject, difference, verbose))),
    ...rows.flatMap(({ created }) => created.map(formatCreated)),
  ];
}

/** Our arrow is no markup, and stays legible in the source. */
export function escapeHappening(happening: string): string {
  return happening.split(' -> ').map(escapeMarkdown).join(' -> ');
}

function formatCreated({ subject, yaml }: Row['created'][number]): string {
  // A summary is HTML, where a backslash escapes nothing.
  const summary = printable(subject)
    .replaceAll('@', '@\u200B')
    .replace(/[^\w ./:@\u200B-]/gu, (character) => `&#${character.codePointAt(0) ?? 0};`);
  return `<details><summary>${summary}</summary>\n\n${fenced('yaml', yaml)}\n\n</details>`;
}

/**
 * The page, without the new objects if they would make it too long for a pull request's comment.
 * @param lacksSome It has left some out already, for their number.
 */
export function fittingComment(page: string, withoutCreated: () => string, lacksSome: boolean): string {
  const fitting = Buffer.byteLength(page) <= LONGEST_COMMENT ? page : withoutCreated();
  if (fitting === page && !lacksSome) return page;
  return `${fitting}\nThe new objects are too ${lacksSome ? 'many' : 'long'} to show here. See \`--show-created\`.\n`;
}

function fenced(language: string, text: string): string {
  // Only a fence at least as long closes the block.
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${printable(text)}\n${fence}`;
}

/** A table cannot hold a code block, so line diffs follow it. */
function formatLines(subject: string, difference: Difference, verbose: boolean): string[] {
  if (!difference.lines) return [];
  return [
    `**${escapeMarkdown(subject)}**: ${escapeMarkdown(describeDifference(difference))}`,
    fenced('diff', linesOf(difference, verbose).join('\n')),
  ];
}

/** Addons, what they require, and what provides it. */
function graphOf(report: PlanReport): string[] {
  const { addons, capabilities } = report;
  const happenings = happeningsOf(report);
  if (addons.length === 0) return [];
  const label = (text: string): string =>
    `"${text.replace(/[^\w .,:/()'-]/gu, (character) => `#${character.codePointAt(0) ?? 0};`)}"`;
  const ids = new Map(addons.map(({ name }, index) => [name, `addon${index}`]));
  const outside = new Map<string, string>();
  const outsideNode = (text: string): string => {
    if (!outside.has(text)) outside.set(text, `cluster${outside.size}`);
    return outside.get(text) ?? '';
  };
  const edges = addons.flatMap(({ name, action, owner, requires }) => [
    ...(action === 'reuse'
      ? [`${ids.get(name) ?? ''} -. reuses .-> ${outsideNode(owner ?? `The cluster's ${name}`)}`]
      : []),
    ...requires.map((capability) => {
      const supply = capabilities.find((one) => one.capability === capability);
      const provider = ids.get(supply?.addon ?? '') ?? outsideNode(supply?.provider ?? 'Nothing provides it');
      return `${ids.get(name) ?? ''} -- ${label(capability)} --> ${provider}`;
    }),
  ]);
  const nodes = [
    ...addons.map(
      ({ name, action }) => `${ids.get(name) ?? ''}[${label(`${name}: ${happenings.get(name) ?? action}`)}]`,
    ),
    ...[...outside].map(([text, id]) => `${id}([${label(text)}])`),
  ];
  return [['```mermaid', 'flowchart LR', ...[...nodes, ...edges].map((line) => `  ${line}`), '```'].join('\n')];
}
