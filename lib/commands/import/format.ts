import { painter } from '../../cli/format/text';
import type { Installed, WayIn } from '../../import/project/installed';
import type { ImportReport } from '../../import/project/project';
import { countOf, listOf, printable } from '../../support/text';

export function formatInstalled(
  { releases, namespaces, others, unread }: Installed,
  colour: boolean,
  flags: NextFlags,
): string {
  const paint = painter(colour);
  const item = (heading: string, { command, reason = '', remedy }: WayIn): string =>
    printable(
      [
        `  ${heading}`,
        command ? command + flags.config + flags.connection : `Cannot be imported: ${reason}.`,
        ...(remedy ? [remedy] : []),
      ].join('\n      '),
    );
  const section = (title: string, items: readonly string[]): string[] =>
    items.length > 0 ? [[paint('bold', title), ...items].join('\n')] : [];
  const sections = [
    ...section(
      'Helm releases',
      releases.map((one) => {
        const chart = one.chart === undefined ? '' : `${one.chart} ${one.version ?? ''}, `;
        return item(`${one.namespace}/${one.name}: ${chart}revision ${one.revision ?? 0}, ${one.status ?? ''}`, one);
      }),
    ),
    ...section(
      'Objects that nobody manages',
      namespaces.map((one) => item(`${one.namespace}: ${listOf(one.objects, 4)}`, one)),
    ),
    ...section(
      'Managed by others',
      others.map((one) => item(`${one.owner}: ${countOf(one.count, 'object')} in ${listOf(one.namespaces, 4)}`, one)),
    ),
    ...section('Could not be read', unread.length > 0 ? [printable(`  ${listOf(unread, 8)}`)] : []),
  ];
  return `${sections.join('\n\n') || 'Nothing is installed but Kubernetes itself.'}\n`;
}

/** The flags that the next commands need too. */
export interface NextFlags {
  readonly config: string;
  readonly connection: string;
}

export function formatImport(report: ImportReport, flags: NextFlags): string {
  const { addon, config, written, privateFiles, notes, runFirst, isUpdate } = report;
  const commands = [
    ...(runFirst === undefined ? [] : [runFirst]),
    `brownfield plan${flags.config}`,
    `brownfield apply${flags.config}`,
  ].map((command) => `  ${command}${flags.connection}`);
  const text = (lines: readonly string[]): string => printable(`${lines.join('\n')}\n`);
  if (written.length === 0)
    return text([...notes, ...(runFirst ? ['Nothing was written. Next:', ...commands] : ['Nothing was written.'])]);

  const open = written.filter((path) => !privateFiles.includes(path));
  const hasPrivate = privateFiles.length > 0;
  return text([
    isUpdate
      ? `Wrote ${listOf(written, 6)} again, for the addon ${addon}.`
      : `Added the addon ${addon} to ${config}, and wrote ${listOf(open, 3)}.`,
    ...(hasPrivate
      ? ['Passwords are in these files, which Git ignores. Keep a copy of each, since a clone lacks them:']
      : []),
    ...privateFiles.map((path) => `  ${path}`),
    ...notes,
    `Not every password can be recognised, so read the ${hasPrivate ? 'other ' : ''}files before you commit them.`,
    '',
    'The cluster is unchanged. Next:',
    ...commands,
  ]);
}
