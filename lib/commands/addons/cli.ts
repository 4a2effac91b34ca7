import type { JsonFlag } from '../../cli/flags';
import { formatJson } from '../../cli/format/json';
import { EXIT, type Terminal } from '../../cli/terminal';
import { type AddonDescription, describeAddons } from '.';
import { formatOptions } from './format';

export async function run(flags: JsonFlag, terminal: Terminal, [use]: readonly string[]): Promise<number> {
  const addons = await describeAddons(use);
  if (flags.json) terminal.out(formatJson({ version: 1, addons }));
  else terminal.out(use === undefined ? formatList(addons) : addons.map(formatAddon).join(''));
  return EXIT.fine;
}

function formatList(addons: readonly AddonDescription[]): string {
  const width = Math.max(...addons.map(({ name }) => name.length));
  const lines = addons.map(({ name, description }) => `${name.padEnd(width)}  ${description}\n`);
  return `${lines.join('')}\n"brownfield addons NAME" lists the options of one.\n`;
}

function formatAddon({ name, description, options }: AddonDescription): string {
  return `${name}: ${description}\n\nOptions, under "with":\n${formatOptions(options, '  ')}`;
}
