import assert from 'node:assert/strict';
import { unique } from '../lib/support/collections';
import { ControlPlane } from '../test/e2e/support/control-plane';
import { corpusChart } from '../test/e2e/support/corpus-files';
import { scratch } from '../test/support/scratch';
import { envOf } from './clusters';
import { brownfield, prepare, type Comparison } from './measure';

/** The corpus's entry with the most objects. */
const NAME = 'kube-prometheus-stack';

export async function status(): Promise<Comparison> {
  const cluster = await ControlPlane.start();
  const addons = [{ use: 'helm', name: NAME, with: { chart: './chart', release: NAME, namespace: 'monitoring' } }];
  const cwd = scratch({ 'brownfield.yaml': { name: 'largest', addons }, ...corpusChart(NAME, 'new', 'chart') });
  const where = { cwd, env: envOf(cluster) };
  await prepare({ ...where, argv: brownfield('apply', '--yes', '--no-wait') });
  const listed = await cluster.kubectl(
    'get',
    'configmap',
    'brownfield-largest',
    '-n',
    'kube-system',
    '-o',
    'jsonpath={.data.objects}',
  );
  const keys = Object.values(JSON.parse(listed) as Record<string, object>).flatMap((entries) => Object.keys(entries));
  const kinds = unique(keys.map((key) => key.slice(0, key.indexOf('/'))));
  const ours = (stdout: string): void => assert.match(stdout, new RegExp(`${NAME} +installed .* ready`));
  const theirs = (stdout: string): void =>
    assert.ok((JSON.parse(stdout) as { items: unknown[] }).items.length >= keys.length);
  return {
    work: `\`status\` of ${NAME}, ${keys.length} objects`,
    peer: '`kubectl get -o json` of its kinds',
    ours: [{ ...where, argv: brownfield('status'), check: ours }],
    theirs: [{ ...where, argv: ['kubectl', 'get', kinds.join(','), '-A', '-o', 'json'], check: theirs }],
    maxRatio: 1,
  };
}
