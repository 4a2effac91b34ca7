import { InvalidArgumentError, Option } from 'commander';

export interface ConnectionFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly requestTimeout?: number;
}

export interface ConfigFlags {
  readonly file?: string;
}

export interface SourceFlags extends ConfigFlags, ConnectionFlags {
  readonly cluster?: string;
  readonly assumeEmpty?: boolean;
  readonly distribution?: string;
  readonly kubernetesVersion?: string;
  readonly target: 'yaml' | 'terraform';
}

export function seconds(text: string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)(s|m|)$/.exec(text) ?? [];
  const total = Number(amount) * (unit === 'm' ? 60 : 1);
  if (!(total > 0 && total <= 86_400))
    throw new InvalidArgumentError('Give a time of up to a day, such as 90, 90s or 5m.');
  return total;
}

export const configOption = (): Option => new Option('-f, --file <config>', 'the config (default: brownfield.yaml)');

export const targetOption = (): Option =>
  new Option('--target <output>', 'the output').choices(['yaml', 'terraform']).default('yaml');

export const connectionOptions = (): Option[] => [
  new Option('--kubeconfig <file>', 'the kubeconfig (default: KUBECONFIG, else ~/.kube/config)'),
  new Option('--context <name>', "the context (default: the kubeconfig's current one)"),
  new Option('--request-timeout <seconds>', 'how long one request may take (default: 30)').argParser(seconds),
];

export const sourceOptions = (): Option[] => [
  configOption(),
  targetOption(),
  new Option('--cluster <snapshot>', 'use a snapshot from "inspect" instead of the live cluster').conflicts([
    'assumeEmpty',
    'context',
    'kubeconfig',
  ]),
  new Option('--assume-empty', 'take the cluster to be new and empty').conflicts(['context', 'kubeconfig']),
  new Option('--distribution <name>', 'with --assume-empty: the distribution it will be, such as eks'),
  new Option('--kubernetes-version <version>', 'with --assume-empty: the version it will have'),
  ...connectionOptions(),
];

export const deployingOptions = (): Option[] => [
  configOption(),
  targetOption(),
  new Option('-y, --yes', 'do not ask'),
  new Option('--no-wait', 'do not wait for rollouts or deletions'),
  new Option('--timeout <seconds>', 'how long each wait may take (default: 300)').argParser(seconds),
  new Option(
    '-o, --output <folder>',
    'where stacks, state and side files go (default: dist, or cdktf.out for Terraform)',
  ),
  ...connectionOptions(),
];

/** Where cdk8s and cdktf would write. */
export const DEFAULT_OUTPUT = { yaml: 'dist', terraform: 'cdktf.out' } as const;
