import { loadConfig } from '../../config/load';
import { Platform } from '../../constructs/platform';
import { forget } from '../../deploy/forget';
import { inSession } from '../../deploy/session';
import { type DeployFlags, deployOptions } from '../deploying';
import { EXIT, type Terminal } from '../terminal';

interface ForgetFlags extends Omit<DeployFlags, 'target'> {
  readonly platform?: string;
}

export async function run(flags: ForgetFlags, terminal: Terminal, objects: readonly string[]): Promise<number> {
  const { name, settings } =
    flags.platform === undefined ? (await loadConfig(flags.file)).platform : new Platform(flags.platform);
  const identity = { name, inventoryNamespace: settings.inventoryNamespace };
  const keys = await inSession(deployOptions({ ...flags, target: 'terraform' }, terminal), (session) =>
    forget(identity, objects, session),
  );
  terminal.out(
    `${keys.map((key) => `Forgot ${key}.\n`).join('')}Nothing was deleted. Synthesize again before the next bare apply.\n`,
  );
  return EXIT.fine;
}
