import { Option } from 'commander';
import { configOption, connectionOptions, jsonOption, onlyOption, snapshotOption } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const outdatedUsage: Usage = {
  syntax: 'outdated',
  summary: 'List the charts that have newer versions, and update the config to them.',
  options: [
    configOption(),
    new Option('--update [addon...]', 'change the config and the lock, for all addons or for these'),
    jsonOption('the list'),
    onlyOption(),
    new Option('--kubernetes-version <version>', 'go by this version instead of the live cluster').conflicts('cluster'),
    snapshotOption(),
    ...connectionOptions(),
  ],
  examples: ['outdated', 'outdated --update', 'outdated --update grafana --only staging'],
  load: () => import('./cli.js'),
};
