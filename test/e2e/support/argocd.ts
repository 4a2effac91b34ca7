import { join } from 'node:path';
import { later, ROOT, scratch } from '../../support/scratch';
import type { ControlPlane } from './control-plane';
import { eventually, exec, succeed } from './exec';
import type { Project } from './project';
import { describeWithShared, shared } from './shared';

const APPLICATIONS = '/apis/argoproj.io/v1alpha1/namespaces/argocd/applications';

/** One of Argo CD's controllers listens on every address. So the suite runs again, in a network that has only loopback. */
export function describeInOwnNetwork(file: string, suite: () => void) {
  if (process.env.BROWNFIELD_OWN_NETWORK) return suite();
  describeWithShared('in a network namespace', () => {
    test('every test of this file passes', async () => {
      const jest = [process.execPath, join(ROOT, 'node_modules/jest/bin/jest.js'), '--selectProjects=e2e', '--verbose'];
      const inside = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...jest, '--testTimeout=300000'];
      const { status, stderr } = await exec(
        'unshare',
        ['--map-root-user', '--net', ...inside, '--runTestsByPath', file],
        {
          env: { BROWNFIELD_OWN_NETWORK: '1' },
        },
      );
      if (status !== 0) throw new Error(stderr);
      expect(stderr).toMatch(/^Tests: +(\d+) passed, \1 total$/m);
    }, 1_200_000);
  });
}

/** Starts Argo CD's real controllers. They have fixed ports, so call the result before you start others. */
export async function startArgoCd(cluster: ControlPlane) {
  const folder = scratch();
  const run = (command: string) =>
    succeed(
      exec('bash', [shared('argocd/run'), command, folder], {
        env: { KUBECONFIG: join(cluster.folder, 'tester.kubeconfig') },
      }),
    );
  let stopped: Promise<unknown> | undefined;
  const stop = () => (stopped ??= run('down'));
  later(stop);
  await run('up');
  return stop;
}

/** A project's folder as the Git repository that Argo CD follows. */
export class ArgoCd {
  readonly delivery: object;

  constructor(private readonly project: Project) {
    this.delivery = { argocd: { repoURL: `file://${project.folder}`, path: 'dist' } };
  }

  /** Commits dist/, and tells Argo CD, as a webhook would. Returns the commit. */
  async push() {
    const git = (...args: string[]) =>
      succeed(this.project.exec('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args]));
    await git('init', '--quiet');
    await git('add', 'dist');
    await git('commit', '--quiet', '--allow-empty', '--message=Deliver');
    await this.project.cluster.kubectl(
      'apply',
      '--server-side',
      '--validate=strict',
      '-f',
      join(this.project.folder, 'dist/argocd'),
    );
    const annotations = { 'argocd.argoproj.io/refresh': 'hard' };
    for (const { metadata } of await this.applications())
      await this.project.cluster.call('PATCH', `${APPLICATIONS}/${metadata.name}`, { metadata: { annotations } });
    return (await git('rev-parse', 'HEAD')).trim();
  }

  /** Pushes, and waits for every Application. Returns those that are not in sync and healthy in time. */
  async converge(meanwhile = async () => {}) {
    const commit = await this.push();
    let waiting: string[] = [];
    await eventually(async () => {
      await meanwhile();
      const all = await this.applications();
      waiting = all.length === 3 ? all.flatMap((one) => whyNotDone(one, commit) ?? []) : ['no Applications'];
      expect(waiting).toEqual([]);
    }, 120).catch(() => undefined);
    return waiting;
  }

  async applications(): Promise<any[]> {
    const { items } = await this.project.cluster.call('GET', APPLICATIONS);
    return items.filter(({ metadata }) => metadata.name.startsWith(`${this.project.name}-`));
  }

  async uninstall() {
    await this.project.cluster.kubectl(
      'delete',
      'applicationset',
      this.project.name,
      '-n',
      'argocd',
      '--cascade=foreground',
    );
    await eventually(async () => expect(await this.applications()).toEqual([]));
  }
}

function whyNotDone({ metadata, operation, status = {} }: any, commit: string) {
  const { sync = {}, health = {}, operationState = {}, conditions = [], resources = [] } = status;
  if (!operation && sync.revision === commit && sync.status === 'Synced' && health.status === 'Healthy')
    return undefined;
  const unsynced = resources.filter((one) => one.status !== 'Synced').map(({ kind, name }) => `${kind}/${name}`);
  const why = [
    sync.status,
    health.status,
    operationState.message,
    ...conditions.map(({ message }) => message),
    ...unsynced,
  ];
  return `${metadata.name}: ${why.join(', ')}`;
}
