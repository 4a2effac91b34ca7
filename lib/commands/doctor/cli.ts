import { contextOf } from '../../cli/context';
import type { ConnectionFlags, JsonFlag } from '../../cli/flags';
import { formatJson } from '../../cli/format/json';
import { EXIT, type Terminal } from '../../cli/terminal';
import { doctor, type DoctorRequest } from '.';
import { formatDiagnosis } from './format';

export async function run(flags: DoctorRequest & ConnectionFlags & JsonFlag, terminal: Terminal): Promise<number> {
  const diagnosis = await doctor(flags, contextOf(flags, terminal));
  terminal.out(flags.json ? formatJson(diagnosis) : formatDiagnosis(diagnosis, terminal.hasColour()));
  return EXIT.fine;
}
