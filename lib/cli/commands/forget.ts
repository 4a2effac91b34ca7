import { AddonPlatform } from '../../constructs/platform-root';
import { forget } from '../../deploy/forget';
import { inSession } from '../../deploy/session';
import { type DeployFlags, deploymentOf, loadDeployment } from '../deploying';
import { EXIT, type Terminal } from '../terminal';

interface ForgetFlags extends DeployFlags {
  readonly platform?: string;
}

export async function run(given: ForgetFlags, terminal: Terminal, objects: readonly string[]): Promise<number> {
  // Whatever the target, any stacks that are there must forget too.
  const flags = { ...given, target: 'terraform' } as const;
  const { platform, options } =
    flags.platform === undefined
      ? await loadDeployment(flags, terminal)
      : deploymentOf({ platform: new AddonPlatform(flags.platform) }, flags, terminal);
  const identity = { name: platform.name, inventoryNamespace: platform.settings.inventoryNamespace };
  const keys = await inSession(options, (session) => forget(identity, objects, session));
  terminal.out(
    `${keys.map((key) => `Forgot ${key}.\n`).join('')}Nothing was deleted. Synthesize again before the next bare apply.\n`,
  );
  return EXIT.fine;
}
