import { Option } from 'commander';
import {
  addonOption,
  configOption,
  connectionOptions,
  onlyOption,
  platformOption,
  targetOption,
} from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const forgetUsage: Usage = {
  syntax: 'forget [object...]',
  summary: "Take objects or whole addons out of the inventory and Terraform's state, without deleting them.",
  options: [
    configOption(),
    addonOption('forget all that the inventory lists under these addons'),
    platformOption(),
    new Option('-o, --output <folder>', 'where the stacks are (default: cdktf.out)'),
    ...connectionOptions(),
    onlyOption(),
    new Option('-y, --yes', 'do not ask, as when there is no terminal'),
    new Option('--no-history', 'store no revision, so that this run cannot be undone'),
    // Scripts may pass the same flags as to apply.
    targetOption().hideHelp(),
  ],
  examples: ['forget Namespace/team-1', 'forget --addon traefik', 'forget Deployment/shop/web --platform nebari'],
  load: () => import('./cli.js'),
};
