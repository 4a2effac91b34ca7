import { deployingOptions, massDeleteOption } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const destroyUsage: Usage = {
  syntax: 'destroy',
  summary: 'Remove what the platform created, and leave everything else.',
  options: [...deployingOptions(), massDeleteOption()],
  examples: ['destroy --context staging'],
  access: 'write',
  load: () => import('./cli.js'),
};
