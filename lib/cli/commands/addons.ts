import { BUILT_IN_NAMES } from '../../addons/catalogue';
import { findAddon } from '../../config/addons';
import { jsonSchemaOf } from '../../config/json-schema';
import { formatOptions } from '../format/options';
import { EXIT, type Terminal } from '../terminal';

export async function run(
  flags: { readonly json?: boolean },
  terminal: Terminal,
  [use]: readonly string[],
): Promise<number> {
  const definitions = await Promise.all(
    (use === undefined ? BUILT_IN_NAMES : [use]).map((name) => findAddon(name, '.')),
  );
  const addons = definitions.map(({ name, description, options }) => ({
    name,
    description,
    options: jsonSchemaOf(options),
  }));
  if (flags.json) {
    terminal.out(`${JSON.stringify({ version: 1, addons }, null, 2)}\n`);
  } else if (use === undefined) {
    const width = Math.max(...addons.map(({ name }) => name.length));
    terminal.out(
      `${addons.map(({ name, description }) => `${name.padEnd(width)}  ${description}\n`).join('')}\n"brownfield addons NAME" lists the options of one.\n`,
    );
  } else {
    for (const { name, description, options } of addons)
      terminal.out(`${name}: ${description}\n\nOptions, under "with":\n${formatOptions(options, '  ')}`);
  }
  return EXIT.fine;
}
