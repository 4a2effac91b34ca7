import { Command, CommanderError, type OptionValues } from 'commander';
import type { Access } from '../cluster/client/proxy';
import { COMMANDS } from '../commands/registry';
import { ownPackage } from '../support/own-package';
import type { Terminal } from './terminal';

/** Called before a command that reaches a cluster is loaded. What it returns is called after the command. */
export type Prepare = (flags: OptionValues, access: Access) => Promise<(() => Promise<void>) | undefined>;

export function createProgram(terminal: Terminal, setStatus: (status: number) => void, prepare?: Prepare): Command {
  const program = new Command('brownfield')
    .description('Installs addons on Kubernetes clusters that already have things in them, and harms nothing.')
    .option('-V, --version', 'print the version')
    .exitOverride()
    .configureOutput({ writeOut: terminal.out, writeErr: terminal.err })
    .addHelpText(
      'after',
      '\nExample:\n  $ brownfield init && brownfield plan\n\nExit status: 0 fine, 1 bad input or a failure, 2 the plan is blocked.',
    );
  program.on('option:version', () => {
    terminal.out(`${ownPackage().version}\n`);
    throw new CommanderError(0, 'commander.version', '');
  });
  for (const { syntax, summary, options, examples, access, load } of COMMANDS) {
    const command = program.command(syntax).description(summary);
    for (const option of options) command.addOption(option);
    command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  $ brownfield ${example}`).join('\n')}`);
    command.action(async () => {
      const stopKubectl = access && (await prepare?.(command.opts(), access));
      try {
        const { run } = await load();
        // Only now, because V8 ignores every code cache, Node's own too, once a flag has changed.
        await tuneForShortRuns();
        setStatus(await run(command.opts<never>(), terminal, command.args));
      } finally {
        await stopKubectl?.();
      }
    });
  }
  return program;
}

async function tuneForShortRuns(): Promise<void> {
  // Later versions have other defaults, and were not measured.
  if (parseInt(process.versions.node) > 22) return;
  const { setFlagsFromString } = await import('node:v8');
  // A plan keeps most of what it allocates, so V8's many small first collections only copy it around.
  setFlagsFromString('--semi-space-growth-factor=16');
  // Inlining makes each optimising compile slow, and the run is over before that pays off.
  setFlagsFromString('--no-turbo-inlining');
}
