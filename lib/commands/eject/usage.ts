import { Option } from 'commander';
import { configOption, connectionOptions, onlyOption, targetOption } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const ejectUsage: Usage = {
  syntax: 'eject <addon>',
  summary: 'Give a chart to Helm as a release, and stop managing it. Nothing restarts.',
  options: [
    configOption(),
    targetOption(),
    onlyOption(),
    new Option('-y, --yes', 'do not ask'),
    new Option('--no-history', 'store no revision, so that this run cannot be undone'),
    new Option('-o, --output <folder>', 'where the stacks are (default: cdktf.out)'),
    ...connectionOptions(),
  ],
  examples: ['eject grafana', 'eject grafana --target terraform --yes'],
  load: () => import('./cli.js'),
};
