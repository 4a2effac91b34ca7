import { InvalidArgumentError, Option } from 'commander';
import { configOption, connectionOptions, onlyOption, platformOption } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

function revision(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a number that "brownfield history" lists.');
  return Number(text);
}

export const restoreUsage: Usage = {
  syntax: 'restore <object...>',
  summary: 'Put single objects back as they were before a run changed or deleted them.',
  options: [
    new Option('--from <revision>', 'as they were before this revision (default: before their last change)').argParser(
      revision,
    ),
    configOption(),
    platformOption(),
    onlyOption(),
    new Option('-v, --verbose', 'list every difference'),
    new Option('-y, --yes', 'do not ask'),
    new Option('--no-history', 'store no revision, so that this run cannot be undone'),
    ...connectionOptions(),
  ],
  examples: ['restore Secret/shop/db', 'restore ConfigMap/shop/settings --from 7 --platform shop'],
  access: 'write',
  load: () => import('./cli.js'),
};
