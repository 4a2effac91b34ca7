// The manual's reference: commands and flags from the command line, and keys and options from the schemas.
import type { Command, Option } from 'commander';
import { BUILT_IN_NAMES } from '../lib/addons/catalogue';
import { fieldsOf, type JsonSchema, notesOn } from '../lib/commands/addons/format';
import { createProgram } from '../lib/cli/program';
import type { Terminal } from '../lib/cli/terminal';
import { fleet } from '../lib/config/fleet-schema';
import { jsonSchemaOf } from '../lib/config/json-schema';
import { addonEntry, config } from '../lib/config/schema';
import { builtIn } from './typings';

const code = (text: string): string => `\`${text}\``;
const escaped = (text: string): string => text.replace(/[<*]/g, '\\$&');

function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `|${cells.map((cell) => cell.replaceAll('|', '\\|')).join('|')}|`;
  return [head, head.map(() => '-'), ...rows].map(line).join('\n');
}

function page(title: string, source: string, blocks: readonly string[]): string {
  return [`# ${title}`, `<!-- Generated from ${source} by "npm run schema". -->`, ...blocks].join('\n\n');
}

function commandsPage(): string {
  const program = createProgram({} as Terminal, () => undefined);
  const help = program.createHelp();
  const flagsOf = (command: Command): Option[] => command.options.filter(({ hidden }) => !hidden);
  const rowOf = (flag: Option): string[] => [code(flag.flags), escaped(help.optionDescription(flag))];

  // A flag is shared if several commands describe it alike.
  const all = program.commands.flatMap(flagsOf);
  const alike = (flag: Option): Option[] => all.filter((other) => String(rowOf(other)) === String(rowOf(flag)));
  const candidates = all.filter((flag) => alike(flag).length > 1);
  const shared = candidates.filter((flag) => candidates.find(({ long }) => long === flag.long) === flag);
  const isShared = (flag: Option): boolean => shared.includes(alike(flag)[0]!);

  const sections = program.commands.flatMap((command) => {
    const own = flagsOf(command).filter((flag) => !isShared(flag));
    const others = flagsOf(command).filter(isShared);
    return [
      `## ${command.name()}`,
      `${code(help.commandUsage(command))}\n\n${command.description()}`,
      ...(own.length > 0 ? [table(['Flag', 'Meaning'], own.map(rowOf))] : []),
      ...(others.length > 0
        ? [`[Shared flags](#shared-flags): ${others.map(({ long }) => code(long!)).join(', ')}.`]
        : []),
    ];
  });
  return page('Commands', 'the command line', [
    '`brownfield COMMAND --help` shows the same, with examples. `brownfield --version` prints the version.',
    ...sections,
    '## Shared flags',
    table(['Flag', 'Meaning'], shared.map(rowOf)),
  ]);
}

/** A row for each key, nested ones too. `[]` stands for any item of a list, and `*` for any key of a map. */
function keyRows(schema: JsonSchema, prefix: string, listedElsewhere: readonly string[]): string[][] {
  return Object.entries(schema.properties ?? {}).flatMap(([name, key]) => {
    const path = prefix + name;
    const row = [
      code(path),
      escaped(notesOn(key, schema.required?.includes(name) ?? false)),
      escaped(key.description ?? ''),
    ];
    const nested = listedElsewhere.includes(name) ? undefined : fieldsOf(key);
    if (!nested) return [row];
    const step = nested === key.items ? '[]' : nested === key.additionalProperties ? '.*' : '';
    return [row, ...keyRows(nested, `${path}${step}.`, listedElsewhere)];
  });
}

function keyTable(schema: JsonSchema, listedElsewhere: readonly string[] = []): string {
  return table(['Key', 'Type', 'Meaning'], keyRows(schema, '', listedElsewhere));
}

const NOTATION = 'In a key, `[]` stands for an item of a list, and `*` for a name that you choose.';

function configPage(): string {
  const { profiles, clusters }: Record<string, JsonSchema> = (jsonSchemaOf(fleet) as JsonSchema).properties!;
  return page('Config keys', 'the schemas in lib/config', [
    `[brownfield.yaml](../config.md) has an example. ${NOTATION}`,
    '## The platform',
    keyTable(jsonSchemaOf(config), ['addons']),
    '## An addon',
    keyTable(jsonSchemaOf(addonEntry), ['patch']),
    '## A fleet',
    'A [fleet](../fleets.md) has these keys too.',
    keyTable({ properties: { profiles: profiles!, clusters: clusters! } }, ['addons', 'overrides', 'objects']),
  ]);
}

async function addonsPage(): Promise<string> {
  const sections: string[] = [];
  for (const name of BUILT_IN_NAMES) {
    const { className, definition } = await builtIn(name);
    const outputs = Object.entries(definition.outputs ?? {}).map(([key, { description }]) => [code(key), description]);
    sections.push(
      `## ${name}`,
      `${definition.description} Its class is ${code(className)}.`,
      keyTable(jsonSchemaOf(definition.options)),
      ...(outputs.length > 0 ? [table(['Output', 'Meaning'], outputs)] : []),
    );
  }
  return page('Addon options', "the addons' schemas", [
    `Options go under \`with\` in a config, and are props in TypeScript. Outputs are properties of the class. ${NOTATION}`,
    ...sections,
  ]);
}

/** The pages by path, before they are formatted. */
export async function referencePages(): Promise<Record<string, string>> {
  return {
    'docs/reference/commands.md': commandsPage(),
    'docs/reference/config.md': configPage(),
    'docs/reference/addons.md': await addonsPage(),
  };
}
