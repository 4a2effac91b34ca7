import { Option } from 'commander';
import { connectionOptions, jsonOption } from '../../cli/flags';
import type { Usage } from '../../cli/usage';
import { ON_EXISTING } from '../../model/declaration';

const repeatable = (flags: string, description: string): Option =>
  new Option(flags, `${description} (repeatable)`).argParser((value, earlier: string[] | undefined) => [
    ...(earlier ?? []),
    value,
  ]);

export const adoptUsage: Usage = {
  syntax: 'adopt <folder>',
  summary: 'Make a Terraform root module import or reuse what exists. It only adds files.',
  options: [
    new Option('--portable', 'write files for every cluster, reading none: Terraform decides while it plans').conflicts(
      ['var', 'varFile', 'onExisting', 'reuse', 'adopt'],
    ),
    repeatable('--var <name=value>', 'set a Terraform variable'),
    repeatable('--var-file <file>', 'set Terraform variables from a file'),
    new Option('--on-existing <policy>', 'what to do about objects that exist (default: auto)').choices(ON_EXISTING),
    repeatable('--reuse <object>', 'use this Kind/name or Kind/namespace/name as it is'),
    repeatable('--adopt <object>', 'take this object over'),
    new Option('--check', 'write nothing, and exit with 3 if the files are out of date'),
    jsonOption('the decisions'),
    ...connectionOptions(),
  ],
  examples: [
    'adopt infra',
    'adopt infra --portable',
    'adopt infra --var-file prod.tfvars --reuse ConfigMap/shop/settings',
  ],
  load: () => import('./cli.js'),
};
