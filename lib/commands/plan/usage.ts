import { Option } from 'commander';
import { addonOption, jsonOption, planningOptions } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const planUsage: Usage = {
  syntax: 'plan',
  summary: 'Show what would be created, adopted or reused, and why.',
  options: [
    ...planningOptions(),
    addonOption('plan for these addons alone'),
    new Option('--format <format>', 'how to print it').choices(['text', 'markdown', 'json']).default('text'),
    jsonOption('it').implies({ format: 'json' }),
    new Option('--show-created', 'also print each new object, with its secrets masked'),
    new Option('--server-dry-run', 'also have the server dry-run each change, as apply does').conflicts([
      'cluster',
      'assumeEmpty',
    ]),
    new Option('--detailed-exitcode', 'exit 3 if applying would change something'),
  ],
  examples: ['plan', 'plan --cluster prod.json --format markdown', 'plan --detailed-exitcode', 'plan --server-dry-run'],
  access: 'read',
  load: () => import('./cli.js'),
};
