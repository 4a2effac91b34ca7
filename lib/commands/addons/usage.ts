import { jsonOption } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const addonsUsage: Usage = {
  syntax: 'addons [name]',
  summary: 'List the built-in addons, or the options of any one.',
  options: [jsonOption('them')],
  examples: ['addons', 'addons traefik'],
  load: () => import('./cli.js'),
};
