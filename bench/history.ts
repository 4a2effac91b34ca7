import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { ControlPlane } from '../test/e2e/support/control-plane';
import { corpusChart, textOf } from '../test/e2e/support/corpus-files';
import { listOf, scratch, writeFiles } from '../test/support/scratch';
import { chainedProject, manifestsIn } from './inputs';
import { envOf } from './clusters';
import { brownfield, prepare, type Command, type Comparison, type Side, time } from './measure';

const APPLY = brownfield('apply', '--yes', '--no-wait');
const WITHOUT_HISTORY = [...APPLY, '--no-history'];
const STORING = { peer: 'The same with `--no-history`', maxRatio: 1.1 };

/** A revision names its commit. */
async function committed(cwd: string): Promise<string> {
  const author = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Start']])
    await prepare({ cwd, argv: ['git', ...args] });
  return cwd;
}

/** 5,000 objects, and the ten largest CRDs of the corpus. */
async function largeProject(): Promise<string> {
  const { folder } = chainedProject(25);
  const crds = ['kube-prometheus', 'kyverno']
    .flatMap((name) => manifestsIn(textOf(name, 'new')))
    .filter(({ kind }) => kind === 'CustomResourceDefinition')
    .sort((one, other) => JSON.stringify(other).length - JSON.stringify(one).length)
    .slice(0, 10);
  const config = load(readFileSync(join(folder, 'brownfield.yaml'), 'utf8')) as { addons: object[] };
  config.addons.push({ use: 'manifests', name: 'crds', with: { paths: ['crds.json'] } });
  writeFiles(folder, { 'brownfield.yaml': config, 'crds.json': listOf(...crds) });
  return await committed(folder);
}

/** The number of the last revision that succeeded, or 0. A run that stores none exits with 0 too. */
async function lastSuccess(where: Pick<Command, 'cwd' | 'env'>): Promise<number> {
  let revision = 0;
  const check = (stdout: string): void => {
    const { revisions } = JSON.parse(stdout) as { revisions: { revision: number; result: string }[] };
    revision = revisions.findLast(({ result }) => result === 'succeeded')?.revision ?? 0;
  };
  await time({ ...where, argv: brownfield('history', '--json'), check });
  return revision;
}

/** Each run gets an empty cluster, whose start is not timed. */
export async function firstApplyHistory(): Promise<Comparison> {
  const cwd = await largeProject();
  const check = (stdout: string): void => assert.match(stdout, /Plan: 5011 create[^]*Applied/);
  const side =
    (argv: readonly string[], stored: number): Side =>
    async (run) => {
      const cluster = await ControlPlane.start({ standIn: false });
      try {
        const env = envOf(cluster);
        const figure = await run([{ cwd, env, argv, check }]);
        assert.equal(await lastSuccess({ cwd, env }), stored);
        return figure;
      } finally {
        await cluster.stop();
      }
    };
  return {
    ...STORING,
    work: 'First `apply --no-wait` of 5,000 objects and the ten largest CRDs',
    ours: side(APPLY, 1),
    theirs: side(WITHOUT_HISTORY, 0),
    pairs: 3,
  };
}

/** Both sides take turns on one cluster. Before each run, `edit` changes the project. */
async function upgrades(
  cwd: string,
  edit: (run: number) => void,
  changes: RegExp,
  earlierRuns: number,
): Promise<Pick<Comparison, 'ours' | 'theirs'>> {
  const env = envOf(await ControlPlane.start({ standIn: false }));
  let runs = 0;
  const side =
    (argv: readonly string[], stored: number): Side =>
    async (run) => {
      const before = await lastSuccess({ cwd, env });
      edit(++runs);
      const figure = await run([{ cwd, env, argv, check: (stdout) => assert.match(stdout, changes) }]);
      assert.equal(await lastSuccess({ cwd, env }), before + stored);
      return figure;
    };
  while (runs < earlierRuns) {
    edit(++runs);
    await prepare({ cwd, env, argv: APPLY });
  }
  return { ours: side(APPLY, 1), theirs: side(WITHOUT_HISTORY, 0) };
}

export async function upgradeHistory(): Promise<Comparison> {
  const cwd = await largeProject();
  const text = readFileSync(join(cwd, 'part-0.json'), 'utf8');
  const edit = (run: number): void => {
    let left = 5;
    writeFiles(cwd, { 'part-0.json': text.replaceAll('app:1', (image) => (left-- > 0 ? `${image}.${run}` : image)) });
  };
  return {
    ...STORING,
    work: '`apply --no-wait` that changes five of those objects',
    ...(await upgrades(cwd, edit, /Plan: .* 5 update[^]*Applied/, 1)),
    pairs: 15,
  };
}

export async function chartUpgradeHistory(): Promise<Comparison> {
  const addons = [{ use: 'helm', name: 'grafana', with: { chart: './grafana', namespace: 'grafana' } }];
  const files = corpusChart('grafana', 'new', 'grafana');
  const cwd = await committed(scratch({ 'brownfield.yaml': { name: 'bench', addons }, ...files }));
  const [path = '', text] = Object.entries(files).find(([name]) => /printed\/.*-deployment/.test(name)) ?? [];
  const edit = (run: number): void =>
    writeFiles(cwd, { [path]: String(text).replace(/grafana\/grafana:[\w.-]+/, `$&-${run}`) });
  return {
    ...STORING,
    work: "`apply --no-wait` that changes the image of Grafana's chart",
    // With ten revisions stored, each run also removes one.
    ...(await upgrades(cwd, edit, /Plan: .*update[^]*Applied/, 10)),
    pairs: 31,
  };
}
