import { configOption, connectionOptions, fleetOptions, jsonOption, platformOption } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const historyUsage: Usage = {
  syntax: 'history',
  summary:
    'List the runs that changed the platform: when, who, which commit and versions, and the result. It only reads.',
  options: [configOption(), platformOption(), jsonOption('it'), ...connectionOptions(), ...fleetOptions()],
  examples: ['history', 'history --platform nebari --context prod --json', 'history -f fleet.yaml --only eu-1'],
  access: 'read',
  load: () => import('./cli.js'),
};
