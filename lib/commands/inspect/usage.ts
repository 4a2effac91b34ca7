import { Option } from 'commander';
import { configOption, connectionOptions, fleetOptions } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const inspectUsage: Usage = {
  syntax: 'inspect',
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
  access: 'read',
  load: () => import('./cli.js'),
};
