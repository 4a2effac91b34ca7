import type { ControlPlane } from './control-plane';
import { helm, helmProject } from './helm';

export interface RoundTrip {
  /** A path, within `files` or absolute. */
  chart: string;
  /** For the upgrade under brownfield, if not the same. */
  nextChart?: string;
  files?: Record<string, unknown>;
  namespace: string;
  release?: string;
  /** For the install, and for the upgrade under brownfield. The last Helm upgrade goes back to the first. */
  values: [object, object];
  /** Such as `--no-wait`, where no pod becomes ready. */
  applyFlags?: string[];
}

const KINDS =
  'configmaps,secrets,services,serviceaccounts,persistentvolumeclaims,roles,rolebindings,deployments,statefulsets,daemonsets,replicasets,controllerrevisions';

/** By `Kind/name`: what neither a take-over nor a hand-back may change. ReplicaSets stand for pods. */
export async function releaseState(cluster: ControlPlane, namespace: string): Promise<Record<string, any>> {
  const { items } = await cluster.get(KINDS, '-n', namespace);
  return Object.fromEntries(
    items
      .filter(({ metadata }) => !/^(sh\.helm|brownfield|kube-root-ca|default$)/.test(metadata.name))
      .map(({ kind, metadata, data, spec }) => [`${kind}/${metadata.name}`, { uid: metadata.uid, data, spec }]),
  );
}

/** Helm installs, brownfield imports, takes over, upgrades and ejects, Helm upgrades and rolls back. */
export async function roundTrip(cluster: ControlPlane, major: number, trip: RoundTrip) {
  const { chart, nextChart = chart, namespace, release = 'trip', values, applyFlags = [] } = trip;
  const files = { ...trip.files, 'first.json': values[0], 'second.json': values[1] };
  const project = await helmProject(cluster, major, { name: namespace, addons: [] }, files);
  const run = (...args: string[]) => helm(project, ...args, '-n', namespace);
  const apply = () => project.run('apply', '--yes', '--timeout', '60', ...applyFlags);
  const state = () => releaseState(cluster, namespace);
  const expectSameUids = (before: Record<string, any>, after: Record<string, any>, hooks: string) => {
    // Helm makes a hook anew each time that it runs it.
    const lasting = Object.keys(before).filter(
      (key) => key in after && !hooks.includes(`name: ${key.split('/')[1]}\n`),
    );
    expect(lasting.filter((key) => before[key].uid !== after[key].uid)).toEqual([]);
  };

  await run('install', release, chart, '--create-namespace', '-f', 'first.json');
  const hooks = await run('get', 'hooks', release);
  const installed = await state();
  await project.run('import', 'helm', `${namespace}/${release}`, '--chart', chart);
  await apply();
  expect(await state()).toEqual(installed);

  const options = { chart: nextChart, namespace, release, takeOver: true, valueFiles: ['second.json'] };
  project.declare([{ use: 'helm', name: release, with: options }]);
  await apply();
  const upgraded = await state();
  expectSameUids(installed, upgraded, '');

  const output = await project.run('eject', release, '--yes');
  expect(await state()).toEqual(upgraded);
  expect(JSON.parse(await run('list', '-o', 'json'))).toMatchObject([
    { name: release, revision: '2', status: 'deployed' },
  ]);
  expect(JSON.parse(await run('get', 'values', release, '-o', 'json')) ?? {}).toEqual(values[1]);

  await run('upgrade', release, chart, '--reset-values', '-f', 'first.json');
  const upgradedByHelm = await state();
  expectSameUids(upgraded, upgradedByHelm, hooks);
  await run('rollback', release, '2');
  const rolledBack = await state();
  expectSameUids(upgraded, rolledBack, hooks);
  return { project, output, installed, upgraded, upgradedByHelm, rolledBack };
}
