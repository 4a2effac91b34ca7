import { Option } from 'commander';
import { addonOption, deployingOptions, failOnOption, jsonOption, massDeleteOption } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const applyUsage: Usage = {
  syntax: 'apply',
  summary: 'Inspect, show the plan, ask, and carry it out. In a fleet, one cluster after another.',
  options: [
    ...deployingOptions(),
    massDeleteOption(),
    addonOption('apply these addons alone, and prune only within them'),
    new Option('--expect <file>', 'apply only if the plan is still the one that plan --json wrote to this file'),
    new Option('--rollback-on-failure', 'if the run fails or times out, go back to the last revision that succeeded'),
    failOnOption(),
    jsonOption('the plan and the result'),
  ],
  examples: ['apply --context prod', 'apply --addon traefik', 'apply --target terraform --yes --timeout 10m'],
  access: 'write',
  load: () => import('./cli.js'),
};
