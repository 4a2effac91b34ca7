import { Option } from 'commander';
import {
  addonOption,
  deployingOptions,
  failOnOption,
  jsonOption,
  massDeleteOption,
  platformOption,
} from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const rollbackUsage: Usage = {
  syntax: 'rollback [revision]',
  summary: 'Go back to a revision, by default the last that succeeded before the newest. It shows the plan and asks.',
  options: [
    ...deployingOptions(),
    platformOption(),
    massDeleteOption(),
    addonOption('roll back these addons alone'),
    new Option('--no-hooks', "do not run the charts' rollback hooks"),
    failOnOption(),
    jsonOption('the plan and the result'),
  ],
  examples: ['rollback', 'rollback 7 --addon wiki', 'rollback --platform shop --context prod'],
  access: 'write',
  load: () => import('./cli.js'),
};
