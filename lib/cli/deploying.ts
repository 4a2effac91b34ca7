import type { DeployOptions } from '../deploy/session';
import type { TerraformSettings } from '../emit/terraform';
import { BrownfieldError } from '../errors';
import { type ConfigFlags, type ConnectionFlags, DEFAULT_OUTPUT, type SourceFlags } from './flags';
import { liveOptions } from './source';
import { progressTo, type Terminal } from './terminal';

export interface DeployFlags extends ConfigFlags, ConnectionFlags, Pick<SourceFlags, 'target'> {
  readonly output?: string;
  readonly yes?: boolean;
  readonly wait?: boolean;
  readonly timeout?: number;
}

export function deployOptions(flags: DeployFlags, terminal: Terminal, terraform?: TerraformSettings): DeployOptions {
  const { target, output: outdir = DEFAULT_OUTPUT[target], wait = true, timeout: timeoutSeconds = 300 } = flags;
  return {
    ...liveOptions(flags, terminal),
    target,
    outdir,
    terraform,
    wait,
    timeoutSeconds,
    progress: progressTo(terminal),
  };
}

export async function confirm(question: string, { yes }: DeployFlags, terminal: Terminal): Promise<void> {
  if (yes) return;
  const answer = await terminal.ask(`${question} [y/N] `);
  if (answer === undefined)
    throw new BrownfieldError('There is no terminal to ask on, so nothing was changed.', 'Pass --yes to go ahead.');
  if (!/^y(es)?$/i.test(answer.trim())) throw new BrownfieldError('Cancelled.', 'Nothing was changed.');
}
