// One chart, beside Helm. Each side has a cluster of its own, on which a stand-in ends the hooks' Jobs.
import assert from 'node:assert/strict';
import { ControlPlane } from '../test/e2e/support/control-plane';
import { corpusChart, corpusEntries } from '../test/e2e/support/corpus-files';
import { scratch, writeFiles } from '../test/support/scratch';
import { envOf, onEmptyCluster } from './clusters';
import { brownfield, type Command, type Comparison, floor, prepare, type Side } from './measure';

export const SMALL = 'grafana';
export const LARGEST = 'kube-prometheus-stack';

/** The commands of one tool. */
interface Tool {
  readonly install: Command;
  readonly plan: Command;
  readonly upgrade: Command;
  readonly rollback: Command;
}

const printing =
  (pattern: RegExp) =>
  (stdout: string): void =>
    assert.match(stdout, pattern);

/** With its CRDs in a subchart, as its makers have them. Helm's record could not hold them otherwise. */
function chartOf(name: string): Record<string, unknown> {
  const files = Object.entries(corpusChart(name, 'new', 'chart'));
  return {
    'chart/charts/crds/Chart.yaml': { apiVersion: 'v2', name: 'crds', version: '1.0.0' },
    ...Object.fromEntries(files.map(([path, text]) => [path.replace('chart/crds/', 'chart/charts/crds/crds/'), text])),
  };
}

function toolsFor(name: string): Record<'ours' | 'theirs' | 'floor', Tool> & { edit: (run: number) => void } {
  const namespace = corpusEntries().find((entry) => entry.name === name)?.namespace ?? 'default';
  const files = chartOf(name);
  const addons = [{ use: 'helm', name, with: { chart: './chart', release: name, namespace } }];
  const cwd = scratch({ 'brownfield.yaml': { name: 'bench', addons }, ...files });
  const ours = (pattern: RegExp, ...args: string[]): Command => ({
    cwd,
    argv: brownfield(...args),
    check: printing(pattern),
  });
  const helm = (pattern: RegExp, ...args: string[]): Command => ({
    cwd,
    argv: ['helm', ...args, '--namespace', namespace],
    check: printing(pattern),
  });
  const AT_ONCE = ['--yes', '--no-wait'];
  return {
    ours: {
      install: ours(/Plan: \d+ create[^]*Applied/, 'apply', ...AT_ONCE),
      plan: ours(/No changes/, 'plan'),
      upgrade: ours(/Plan: .*update[^]*Applied/, 'apply', ...AT_ONCE),
      rollback: ours(/Plan: .*update/, 'rollback', ...AT_ONCE),
    },
    theirs: {
      install: helm(/STATUS: deployed/, 'install', name, './chart', '--create-namespace'),
      plan: helm(/REVISION: 2/, 'upgrade', name, './chart', '--dry-run=server'),
      upgrade: helm(/has been upgraded/, 'upgrade', name, './chart'),
      rollback: helm(/Rollback was a success/, 'rollback', name),
    },
    floor: {
      install: { ...floor('apply', namespace, name), cwd },
      plan: { ...floor('plan', namespace, name), cwd },
      upgrade: { ...floor('apply', namespace, name), cwd },
      rollback: { ...floor('rollback'), cwd },
    },
    // As a new version of a chart does, this changes a label of most objects. No cache has seen it.
    edit: (run) => {
      const relabelled = (text: unknown): string =>
        String(text).replaceAll(/(helm.sh\/chart| {2}chart): \S+/g, `$1: ${name}-${run}`);
      const all = Object.entries(files).filter(([path]) => path.includes('/printed/'));
      writeFiles(cwd, Object.fromEntries(all.map(([path, text]) => [path, relabelled(text)])));
    },
  };
}

/** All sides, each with the chart installed. */
async function installed(
  name: string,
  sideOf: (tool: Tool, edit: () => void) => Side,
): Promise<Pick<Comparison, 'ours' | 'theirs' | 'floor'>> {
  const { edit, ...tools } = toolsFor(name);
  let runs = 0;
  const side = async ({ install, plan, upgrade, rollback }: Tool): Promise<Side> => {
    const env = envOf(await ControlPlane.start());
    const [first, ...rest] = [install, plan, upgrade, rollback].map((command) => ({ ...command, env })) as [
      Command,
      Command,
      Command,
      Command,
    ];
    await prepare(first);
    return sideOf({ install: first, plan: rest[0], upgrade: rest[1], rollback: rest[2] }, () => edit(++runs));
  };
  return { ours: await side(tools.ours), theirs: await side(tools.theirs), floor: await side(tools.floor) };
}

export async function chartPlan(name: string): Promise<Comparison> {
  return {
    work: `No-change \`plan\` of the chart ${name}`,
    peer: '`helm upgrade --dry-run=server`',
    ...(await installed(name, ({ plan }) => [plan])),
    maxRatio: name === SMALL ? 1 : 0.5,
    pairs: name === SMALL ? 15 : 5,
  };
}

export function chartInstall(name: string): Comparison {
  const { ours, theirs, floor: least } = toolsFor(name);
  return {
    work: `First \`apply --no-wait\` of the chart ${name}`,
    peer: '`helm install`',
    ours: onEmptyCluster([ours.install], envOf, true),
    theirs: onEmptyCluster([theirs.install], envOf, true),
    floor: onEmptyCluster([least.install], envOf, true),
    maxRatio: 1,
    pairs: name === SMALL ? 5 : 3,
  };
}

export async function chartUpgrade(name: string): Promise<Comparison> {
  const side =
    ({ upgrade }: Tool, edit: () => void): Side =>
    (run) => {
      edit();
      return run([upgrade]);
    };
  return {
    work: `\`apply --no-wait\` that upgrades the chart ${name}`,
    peer: '`helm upgrade`',
    ...(await installed(name, side)),
    maxRatio: 1,
    pairs: name === SMALL ? 15 : 3,
  };
}

export async function chartRollback(name: string): Promise<Comparison> {
  const side =
    ({ upgrade, rollback }: Tool, edit: () => void): Side =>
    async (run) => {
      edit();
      await prepare(upgrade);
      return run([rollback]);
    };
  return {
    work: `\`rollback --no-wait\` of the chart ${name}`,
    peer: '`helm rollback`',
    ...(await installed(name, side)),
    maxRatio: 1,
  };
}
