import { Command, CommanderError, Option } from 'commander';
import { ON_EXISTING } from '../model/declaration';
import {
  addonOption,
  configOption,
  connectionOptions,
  deployingOptions,
  fleetOptions,
  inUseOption,
  massDeleteOption,
  onlyOption,
  sourceOptions,
  targetOption,
  verboseOption,
} from './flags';
import { ownPackage } from './own-package';
import type { Terminal } from './terminal';

interface CommandSpec {
  /** The name, and any arguments. */
  readonly usage: string;
  readonly summary: string;
  readonly options: readonly Option[];
  readonly examples: readonly string[];
}

const json = (what: string): Option => new Option('--json', `print ${what} as JSON`);

const repeatable = (flags: string, description: string): Option =>
  new Option(flags, `${description} (repeatable)`).argParser((value, earlier: string[] | undefined) => [
    ...(earlier ?? []),
    value,
  ]);

const planningOptions = (): Option[] => [
  configOption(),
  targetOption(),
  verboseOption(),
  inUseOption(),
  massDeleteOption(),
  ...sourceOptions(),
  ...fleetOptions(),
];

const commands = (): CommandSpec[] => [
  {
    usage: 'init [folder]',
    summary: 'Look at the cluster, and start a project for it.',
    options: [
      new Option('--template <kind>', 'the kind of project').choices(['yaml', 'cdk8s', 'cdktf']).default('yaml'),
      new Option('--name <name>', "the platform's name (default: the folder's)"),
      ...sourceOptions(),
    ],
    examples: ['init', 'init platform --template cdktf --assume-empty'],
  },
  {
    usage: 'addons [name]',
    summary: 'List the built-in addons, or the options of any one.',
    options: [json('them')],
    examples: ['addons', 'addons traefik'],
  },
  {
    usage: 'inspect',
    summary: 'Take a snapshot of a cluster. It only reads, and keeps no secrets.',
    options: [
      configOption(),
      new Option(
        '-o, --output <file>',
        'where to write it (default: standard output; for a fleet, the folder "snapshots")',
      ),
      ...connectionOptions(),
      ...fleetOptions(),
    ],
    examples: ['inspect --context prod -o prod.json'],
  },
  {
    usage: 'plan',
    summary: 'Show what would be created, adopted or reused, and why.',
    options: [
      ...planningOptions(),
      addonOption('plan for these addons alone'),
      new Option('--format <format>', 'how to print it').choices(['text', 'markdown', 'json']).default('text'),
      json('it').implies({ format: 'json' }),
      new Option('--server-dry-run', 'also have the server dry-run each change, as apply does').conflicts([
        'cluster',
        'assumeEmpty',
      ]),
      new Option('--detailed-exitcode', 'exit 3 if applying would change something'),
    ],
    examples: [
      'plan',
      'plan --cluster prod.json --format markdown',
      'plan --detailed-exitcode',
      'plan --server-dry-run',
    ],
  },
  {
    usage: 'synth',
    summary: 'Plan, and write manifests or Terraform JSON.',
    options: [
      ...planningOptions(),
      new Option('--portable', 'write Terraform for any cluster, which decides while it plans')
        .conflicts(['cluster', 'assumeEmpty', 'context', 'kubeconfig'])
        .implies({ target: 'terraform' }),
      new Option('-o, --output <folder>', 'where to write (default: dist, or cdktf.out for Terraform)'),
    ],
    examples: ['synth --cluster prod.json', 'synth --target terraform -o infra', 'synth --portable'],
  },
  {
    usage: 'apply',
    summary: 'Inspect, show the plan, ask, and carry it out.',
    options: [
      ...deployingOptions(),
      massDeleteOption(),
      addonOption('apply these addons alone, and prune only within them'),
    ],
    examples: ['apply --context prod', 'apply --addon traefik', 'apply --target terraform --yes --timeout 10m'],
  },
  {
    usage: 'status',
    summary: 'Show whether each addon is ready, and why not. It only reads. Exit status: 0 if all is ready, else 3.',
    options: [
      configOption(),
      new Option('--platform <name>', 'the platform, where there is no config').conflicts('file'),
      json('it'),
      ...connectionOptions(),
      ...fleetOptions(),
    ],
    examples: ['status', 'status --platform nebari --context prod --json', 'status -f fleet.yaml --only eu-1'],
  },
  {
    usage: 'destroy',
    summary: 'Remove what the platform created, and leave everything else.',
    options: [...deployingOptions(), massDeleteOption()],
    examples: ['destroy --context staging'],
  },
  {
    usage: 'forget [object...]',
    summary: "Take objects or whole addons out of the inventory and Terraform's state, without deleting them.",
    options: [
      configOption(),
      addonOption('forget all that the inventory lists under these addons'),
      new Option('--platform <name>', 'the platform, where there is no config').conflicts(['file', 'only']),
      new Option('-o, --output <folder>', 'where the stacks are (default: cdktf.out)'),
      ...connectionOptions(),
      onlyOption(),
      new Option('-y, --yes', 'do not ask, as when there is no terminal'),
      // Scripts may pass the same flags as to apply.
      targetOption().hideHelp(),
    ],
    examples: ['forget Namespace/team-1', 'forget --addon traefik', 'forget Deployment/shop/web --platform nebari'],
  },
  {
    usage: 'import [kind] [name]',
    summary: 'List what is installed, or add a Helm release or a namespace to the config. It only writes files.',
    options: [
      new Option('-f, --file <config>', 'the config to add to, or to create (default: brownfield.yaml)'),
      new Option('--chart <source>', "the release's chart: a path, REPOSITORY/CHART, an oci:// reference or a URL"),
      new Option('--plain-http', 'reach the OCI registry without TLS'),
      new Option('--name <name>', "the addon's name (default: the release's or the namespace's)"),
      json('the result'),
      ...connectionOptions(),
    ],
    examples: [
      'import',
      'import helm monitoring/grafana',
      'import helm shop/web --chart ./charts/web',
      'import namespace team-1',
    ],
  },
  {
    usage: 'eject <addon>',
    summary: 'Give a chart to Helm as a release, and stop managing it. Nothing restarts.',
    options: [
      configOption(),
      targetOption(),
      onlyOption(),
      new Option('-y, --yes', 'do not ask'),
      new Option('-o, --output <folder>', 'where the stacks are (default: cdktf.out)'),
      ...connectionOptions(),
    ],
    examples: ['eject grafana', 'eject grafana --target terraform --yes'],
  },
  {
    usage: 'adopt <folder>',
    summary: 'Make an initialised Terraform root module import or reuse what exists. It only adds files.',
    options: [
      repeatable('--var <name=value>', 'set a Terraform variable'),
      repeatable('--var-file <file>', 'set Terraform variables from a file'),
      new Option('--on-existing <policy>', 'what to do about objects that exist (default: auto)').choices(ON_EXISTING),
      repeatable('--reuse <object>', 'use this Kind/name or Kind/namespace/name as it is'),
      repeatable('--adopt <object>', 'take this object over'),
      json('the decisions'),
      ...connectionOptions(),
    ],
    examples: ['adopt infra', 'adopt infra --var-file prod.tfvars --reuse ConfigMap/shop/settings'],
  },
  {
    usage: 'doctor',
    summary: 'Show what a cluster has and lacks, who owns each piece, and what would fix it.',
    options: [
      configOption(),
      new Option('--cluster <snapshot>', 'use a snapshot instead of the live cluster').conflicts([
        'context',
        'kubeconfig',
      ]),
      json('the findings'),
      ...connectionOptions(),
    ],
    examples: ['doctor --context prod'],
  },
  {
    usage: 'vendor <folder>',
    summary: "Download a config's pinned sources into a folder, for BROWNFIELD_MIRROR.",
    options: [configOption()],
    examples: ['vendor ./mirror'],
  },
];

export function createProgram(terminal: Terminal, setStatus: (status: number) => void): Command {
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
  for (const { usage, summary, options, examples } of commands()) {
    const command = program.command(usage).description(summary);
    for (const option of options) command.addOption(option);
    command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  $ brownfield ${example}`).join('\n')}`);
    command.action(async () => {
      // Loaded only now, which keeps "--help" instant.
      const { loadCommand } = await import('./commands/index.js');
      const run = await loadCommand(command.name());
      // Only now, because V8 ignores every code cache, Node's own too, once a flag has changed.
      await tuneForShortRuns();
      setStatus(await run(command.opts<never>(), terminal, command.args));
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
