import { inLockedSession } from '../../apply/locked-session';
import { forget, type Forgetting } from '../../commands/forget';
import { AddonPlatform, identityOf } from '../../constructs/platform-root';
import { BrownfieldError } from '../../support/errors';
import { confirm, type DeployFlags, deploymentOf, loadDeployment } from '../deploying';
import { EXIT, type Terminal } from '../terminal';

interface ForgetFlags extends DeployFlags {
  readonly platform?: string;
}

export async function run(given: ForgetFlags, terminal: Terminal, objects: readonly string[]): Promise<number> {
  const addons = given.addon ?? [];
  if (objects.length + addons.length === 0)
    throw new BrownfieldError(
      'Nothing was named to forget.',
      'Name objects, such as Namespace/team-1, or give --addon NAME.',
    );
  // Whatever the target, any stacks that are there must forget too.
  const flags = { ...given, target: 'terraform' } as const;
  const { platform, options } =
    flags.platform === undefined
      ? await loadDeployment(flags, terminal)
      : deploymentOf({ platform: new AddonPlatform(flags.platform) }, flags, terminal);
  const identity = identityOf(platform);
  const config = flags.platform === undefined ? platform : undefined;
  const keys = await inLockedSession(platform, 'forget', options, (session) =>
    forget(identity, { objects, addons, config, confirm: (what) => showAndAsk(what, flags, terminal) }, session),
  );
  terminal.out(
    `${keys.map((key) => `Forgot ${key}.\n`).join('')}Nothing was deleted. Run synth again before you next apply the output with kubectl or Terraform.\n`,
  );
  return EXIT.fine;
}

/** It deletes nothing, so without a terminal it goes ahead. */
async function showAndAsk({ items, charts }: Forgetting, flags: ForgetFlags, terminal: Terminal): Promise<void> {
  const lines = [
    "These stay in the cluster, without brownfield's labels and annotations, and are no longer managed:",
    ...items.map((item) => `  ${item}`),
    ...charts.map(
      (addon) =>
        `The addon ${addon} is a chart, and Helm will not manage it either. To give it to Helm, or to move it to another config, run this instead: brownfield eject ${addon}`,
    ),
  ];
  terminal.out(`${lines.join('\n')}\n`);
  const ask = async (question: string): Promise<string> => (await terminal.ask(question)) ?? 'yes';
  await confirm('Forget them?', flags, { ...terminal, ask });
}
