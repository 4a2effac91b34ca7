import { Option } from 'commander';
import { configOption, connectionOptions, jsonOption } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const doctorUsage: Usage = {
  syntax: 'doctor',
  summary: 'Show what a cluster has and lacks, who owns each piece, and what would fix it.',
  options: [
    configOption(),
    new Option('--cluster <snapshot>', 'use a snapshot instead of the live cluster').conflicts([
      'context',
      'kubeconfig',
    ]),
    jsonOption('the findings'),
    ...connectionOptions(),
  ],
  examples: ['doctor --context prod'],
  access: 'read',
  load: () => import('./cli.js'),
};
