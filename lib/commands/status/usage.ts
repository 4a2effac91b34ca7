import { configOption, connectionOptions, fleetOptions, jsonOption, platformOption } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const statusUsage: Usage = {
  syntax: 'status',
  summary: 'Show whether each addon is ready, and why not. It only reads. Exit status: 0 if all is ready, else 3.',
  options: [configOption(), platformOption(), jsonOption('it'), ...connectionOptions(), ...fleetOptions()],
  examples: ['status', 'status --platform nebari --context prod --json', 'status -f fleet.yaml --only eu-1'],
  access: 'read',
  load: () => import('./cli.js'),
};
