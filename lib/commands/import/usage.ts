import { Option } from 'commander';
import { connectionOptions, jsonOption, onlyOption } from '../../cli/flags';
import type { Usage } from '../../cli/usage';

export const importUsage: Usage = {
  syntax: 'import [kind] [name]',
  summary: 'List what is installed, or add a Helm release or a namespace to the config. It only writes files.',
  options: [
    new Option('-f, --file <config>', 'the config to add to, or to create (default: brownfield.yaml)'),
    new Option('--chart <source>', "the release's chart: a path, REPOSITORY/CHART, an oci:// reference or a URL"),
    new Option('--plain-http', 'reach the OCI registry without TLS'),
    new Option('--name <name>', "the addon's name (default: the release's or the namespace's)"),
    onlyOption('in a fleet: the cluster to read, and to add the entry to'),
    jsonOption('the result'),
    ...connectionOptions(),
  ],
  examples: [
    'import',
    'import helm monitoring/grafana',
    'import helm shop/web --chart ./charts/web',
    'import namespace team-1',
  ],
  load: () => import('./cli.js'),
};
