import assert from 'node:assert/strict';
import { ControlPlane } from '../test/e2e/support/control-plane';
import { corpusChart, corpusEntries } from '../test/e2e/support/corpus-files';
import { scratch } from '../test/support/scratch';
import { envOf } from './clusters';
import { brownfield, prepare, type Command, type Comparison } from './measure';

const NAMES = ['argo-cd', 'cert-manager', 'cloudnative-pg', 'grafana', 'ingress-nginx', 'traefik'];

/** Each side has a cluster of its own, on which it installed the charts itself. */
export async function chartsPlan(): Promise<Comparison> {
  const charts = corpusEntries().filter(({ name }) => NAMES.includes(name));
  const addons = charts.map(({ name, namespace }) => ({ use: 'helm', name, with: { chart: `./${name}`, namespace } }));
  const files = charts.flatMap(({ name }) => Object.entries(corpusChart(name, 'new', name)));
  const cwd = scratch({ 'brownfield.yaml': { name: 'charts', addons }, ...Object.fromEntries(files) });
  const [ourEnv, theirEnv] = [envOf(await ControlPlane.start()), envOf(await ControlPlane.start())];
  await prepare({ cwd, env: ourEnv, argv: brownfield('apply', '--yes', '--no-wait') });
  const theirs: Command[] = [];
  for (const { name, namespace = 'default' } of charts) {
    const release = [name, `./${name}`, '--namespace', namespace];
    await prepare({ cwd, env: theirEnv, argv: ['helm', 'install', ...release, '--create-namespace', '--no-hooks'] });
    const check = (stdout: string): void => assert.match(stdout, /REVISION: 2/);
    theirs.push({ cwd, env: theirEnv, argv: ['helm', 'upgrade', ...release, '--dry-run=server'], check });
  }
  return {
    work: "No-change `plan` of six of the corpus's charts, installed",
    peer: '`helm upgrade --dry-run=server` on each in turn',
    ours: [{ cwd, env: ourEnv, argv: brownfield('plan'), check: (stdout) => assert.match(stdout, /No changes/) }],
    theirs,
    maxRatio: 1,
    pairs: 5,
  };
}
