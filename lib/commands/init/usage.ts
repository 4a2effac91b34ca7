import { Option } from 'commander';
import { sourceOptions } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const initUsage: Usage = {
  syntax: 'init [folder]',
  summary: 'Look at the cluster, and start a project for it.',
  options: [
    new Option('--template <kind>', 'the kind of project').choices(['yaml', 'cdk8s', 'cdktf']).default('yaml'),
    new Option('--name <name>', "the platform's name (default: the folder's)"),
    ...sourceOptions(),
  ],
  examples: ['init', 'init platform --template cdktf --assume-empty'],
  load: () => import('./cli.js'),
};
