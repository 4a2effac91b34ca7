import type { PlanReport } from '../../plan/report';
import { describeDifference, printable, problemGroups, sectionsOf, summaryOf } from './rows';
import { atMost, type FormatOptions, MOST_LISTED } from './text';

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
  const sections = sectionsOf(report, !verbose).map(({ name, addon, rows }) => {
    const table = rows.map(({ action, subject, owner = '', reason, differences }) =>
      [action, subject, owner, [reason, ...atMost(differences.map(describeDifference), most)].join('\n')].map(
        escapeMarkdown,
      ),
    );
    return [
      `### ${escapeMarkdown(name)}${addon ? `: ${addon.action}` : ''}`,
      ...(addon && addon.reason !== 'declared' ? [`${escapeMarkdown(addon.reason)}.`] : []),
      ...(table.length > 0 ? [markdownTable([['Action', 'Object', 'Owner', 'Why'], ...table])] : []),
    ].join('\n\n');
  });
  return `${[`## Plan for ${report.platform}`, `**${summaryOf(report)}**`, ...problems, ...graphOf(report), ...sections].join('\n\n')}\n`;
}

/** Addons, what they require, and what provides it. */
function graphOf({ addons, capabilities }: PlanReport): string[] {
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
    ...addons.map(({ name, action }) => `${ids.get(name) ?? ''}[${label(`${name}: ${action}`)}]`),
    ...[...outside].map(([text, id]) => `${id}([${label(text)}])`),
  ];
  return [['```mermaid', 'flowchart LR', ...[...nodes, ...edges].map((line) => `  ${line}`), '```'].join('\n')];
}
