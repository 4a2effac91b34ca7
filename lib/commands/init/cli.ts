import { contextOf } from '../../cli/context';
import type { ConnectionFlags } from '../../cli/flags';
import { EXIT, type Terminal } from '../../cli/terminal';
import { SEE_IMPORT } from '../doctor/format';
import { init, type InitRequest } from '.';

export async function run(
  flags: InitRequest & ConnectionFlags,
  terminal: Terminal,
  [folder = '.']: readonly string[],
): Promise<number> {
  const { written, next } = await init(folder, flags, contextOf(flags, terminal));
  terminal.out(`Wrote ${written.join(', ')}. Next:\n${next.map((step) => `  ${step}\n`).join('')}${SEE_IMPORT}\n`);
  return EXIT.fine;
}
