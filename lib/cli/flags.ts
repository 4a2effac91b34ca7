import { InvalidArgumentError, Option } from 'commander';

export interface ConnectionFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly requestTimeout?: number;
}

export interface JsonFlag {
  readonly json?: boolean;
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1.');
  return Number(text);
}

/** An unset shell variable must not stand for whatever cluster is current. */
function notBlank(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is blank. Give a value, or leave the flag out.');
  return text;
}

function seconds(text: string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)(s|m|)$/.exec(text) ?? [];
  const total = Number(amount) * (unit === 'm' ? 60 : 1);
  if (!(total > 0 && total <= 86_400))
    throw new InvalidArgumentError('Give a time of up to a day, such as 90, 90s or 5m.');
  return total;
}

export const configOption = (): Option =>
  new Option(
    '-f, --file <config>',
    'a config, a fleet, or a module that exports a Platform (default: brownfield.yaml)',
  );

export const platformOption = (): Option =>
  new Option('--platform <name>', 'the platform, where there is no config').conflicts(['file', 'only']);

export const targetOption = (): Option =>
  new Option('--target <output>', 'the output').choices(['yaml', 'terraform']).default('yaml');

export const connectionOptions = (): Option[] => [
  new Option('--kubeconfig <file>', 'the kubeconfig (default: KUBECONFIG, else ~/.kube/config)').argParser(notBlank),
  new Option('--context <name>', "the context (default: the kubeconfig's current one)").argParser(notBlank),
  new Option('--request-timeout <seconds>', 'how long one request may take (default: 30)').argParser(seconds),
];

export const jsonOption = (what: string): Option => new Option('--json', `print ${what} as JSON`);

const verboseOption = (): Option => new Option('-v, --verbose', 'list every object and difference');

export const addonOption = (description: string): Option => new Option('--addon <name...>', description);

const inUseOption = (): Option =>
  new Option('--even-if-in-use', 'delete an object even if something outside the platform uses it');

export const massDeleteOption = (): Option =>
  new Option('--allow-mass-delete', "delete objects even if the config looks incomplete, outdated or another team's");

function codes(text: string, earlier: readonly string[] = []): string[] {
  const all = [...new Set([...earlier, ...notBlank(text).split(/[\s,]+/)])].filter(Boolean);
  if (all.length === 0) throw new InvalidArgumentError('Give the code of a warning.');
  return all;
}

export const failOnOption = (): Option =>
  new Option('--fail-on <code...>', 'count a warning with one of these codes as an error').argParser(codes);

export const onlyOption = (description: string = 'in a fleet: these clusters, separated by commas'): Option =>
  new Option('--only <clusters>', description).argParser((names, earlier: string[] | undefined) => [
    ...(earlier ?? []),
    ...names.split(','),
  ]);

export const fleetOptions = (): Option[] => [
  onlyOption(),
  new Option('--concurrency <count>', 'in a fleet: how many clusters at once (default: 8)').argParser(count),
];

export const snapshotOption = (): Option =>
  new Option('--cluster <snapshot>', 'use a snapshot from "inspect" instead of the live cluster').conflicts([
    'assumeEmpty',
    'context',
    'kubeconfig',
  ]);

export const sourceOptions = (): Option[] => [
  snapshotOption(),
  new Option('--assume-empty', 'assume that the cluster is new and empty').conflicts(['context', 'kubeconfig']),
  new Option('--distribution <name>', 'with --assume-empty: the distribution it will be, such as eks'),
  new Option('--kubernetes-version <version>', 'with --assume-empty: the version it will have'),
  ...connectionOptions(),
];

export const deployingOptions = (): Option[] => [
  configOption(),
  targetOption(),
  verboseOption(),
  onlyOption(),
  inUseOption(),
  new Option('--even-if-delivered', 'write even to objects that Flux or Argo CD seems to deliver'),
  new Option('-y, --yes', 'do not ask'),
  new Option('--no-wait', 'do not wait for rollouts or deletions'),
  new Option('--no-history', 'store no revision, so that this run cannot be undone'),
  new Option('--timeout <seconds>', 'how long each wait may take (default: 300)').argParser(seconds),
  new Option(
    '-o, --output <folder>',
    'where stacks, state and side files go (default: dist, or cdktf.out for Terraform)',
  ),
  ...connectionOptions(),
];

export const planningOptions = (): Option[] => [
  configOption(),
  targetOption(),
  verboseOption(),
  inUseOption(),
  massDeleteOption(),
  failOnOption(),
  ...sourceOptions(),
  ...fleetOptions(),
];
