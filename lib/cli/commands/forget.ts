import { forget, type Forgetting } from '../../commands/forget';
import { AddonPlatform } from '../../constructs/platform-root';
import { BrownfieldError } from '../../support/errors';
import { type DeployFlags, deploymentOf, loadDeployment } from '../deploying';
import { stoppingOnSignals } from '../signals';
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
  // It deletes nothing, so without a terminal it goes ahead.
  const agreeable = {
    ...terminal,
    ask: async (question: string): Promise<string> => (await terminal.ask(question)) ?? 'yes',
  };
  const { platform, settings, context } =
    flags.platform === undefined
      ? await loadDeployment(flags, agreeable)
      : deploymentOf({ platform: new AddonPlatform(flags.platform) }, flags, agreeable);
  const show = (forgetting: Forgetting): void => terminal.out(describe(forgetting));
  const keys = await stoppingOnSignals({ ...context, show }, (own) =>
    forget(flags.platform ?? platform, objects, settings, own),
  );
  terminal.out(
    `${keys.map((key) => `Forgot ${key}.\n`).join('')}Nothing was deleted. Run synth again before you next apply the output with kubectl or Terraform.\n`,
  );
  return EXIT.fine;
}

function describe({ items, charts }: Forgetting): string {
  const lines = [
    "These stay in the cluster, without brownfield's labels and annotations, and are no longer managed:",
    ...items.map((item) => `  ${item}`),
    ...charts.map(
      (addon) =>
        `The addon ${addon} is a chart, and Helm will not manage it either. To give it to Helm, or to move it to another config, run this instead: brownfield eject ${addon}`,
    ),
  ];
  return `${lines.join('\n')}\n`;
}
