import { Option } from 'commander';
import { planningOptions } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const synthUsage: Usage = {
  syntax: 'synth',
  summary: 'Plan, and write manifests or Terraform JSON.',
  options: [
    ...planningOptions(),
    new Option('--portable', 'write Terraform for any cluster, which decides while it plans')
      .conflicts(['cluster', 'assumeEmpty', 'context', 'kubeconfig'])
      .implies({ target: 'terraform' }),
    new Option('-o, --output <folder>', 'where to write (default: dist, or cdktf.out for Terraform)'),
  ],
  examples: ['synth --cluster prod.json', 'synth --target terraform -o infra', 'synth --portable'],
  access: 'read',
  load: () => import('./cli.js'),
};
