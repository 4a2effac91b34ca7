import { contextOf } from '../../cli/context';
import { stoppingOnSignals } from '../../cli/signals';
import { EXIT, type Terminal } from '../../cli/terminal';
import { settingsOf, type WritingFlags } from '../../cli/writing';
import { BrownfieldError } from '../../support/errors';
import { loadDestination } from '../destination';
import { forget, type Forgetting } from '.';

interface ForgetFlags extends WritingFlags {
  readonly platform?: string;
}

export async function run(flags: ForgetFlags, terminal: Terminal, objects: readonly string[]): Promise<number> {
  if (objects.length === 0 && !flags.addon)
    throw new BrownfieldError(
      'Nothing was named to forget.',
      'Name objects, such as Namespace/team-1, or give --addon NAME.',
    );
  // It deletes nothing, so without a terminal it goes ahead.
  const ask = async (question: string): Promise<string> => (await terminal.ask(question)) ?? 'yes';
  const given = {
    // The output folder is that of the stacks.
    settings: settingsOf({ ...flags, target: 'terraform' }),
    context: contextOf(flags, { ...terminal, ask }, describe),
  };
  const { platform, settings, context } =
    flags.platform === undefined
      ? await loadDestination(flags, given.settings, given.context)
      : { ...given, platform: flags.platform };
  const keys = await stoppingOnSignals(context, (own) => forget(platform, objects, settings, own));
  terminal.out(
    `${keys.map((key) => `Forgot ${key}.\n`).join('')}Nothing was deleted. Remove what you forgot from the config, or the next plan finds it again.\nIf another tool applies the output, run synth again first.\n`,
  );
  return EXIT.fine;
}

function describe({ items, charts }: Forgetting): string {
  const lines = [
    "These stay in the cluster, and are no longer managed. Of brownfield's marks, only those against pruning stay:",
    ...items.map((item) => `  ${item}`),
    ...charts.map(
      (addon) =>
        `The addon ${addon} is a chart, and Helm will not manage it either. To give it to Helm, or to move it to another config, run this instead: brownfield eject ${addon}`,
    ),
  ];
  return `${lines.join('\n')}\n`;
}
