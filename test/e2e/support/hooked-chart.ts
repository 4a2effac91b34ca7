import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from './control-plane';
import { eventually } from './exec';
import { helm, helmProject } from './helm';
import { APPLY } from './project';

export const marks = (events: string, policy?: string) =>
  `annotations: { helm.sh/hook: "${events}"${policy ? `, helm.sh/hook-delete-policy: "${policy}"` : ''} }`;

export const job = (name: string, events: string, policy?: string) => `
apiVersion: batch/v1
kind: Job
metadata: { name: ${name}, ${marks(events, policy)} }
spec: { template: { spec: { restartPolicy: Never, containers: [{ name: main, image: "example.com/job:{{ .Values.v }}" }] } } }
`;

export const WEB = `
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: main, image: "example.com/web:{{ .Values.v }}" }] }
`;

/** A chart in a namespace of its own. No controller runs, so the test plays them. */
export async function hookedChart(cluster: ControlPlane, where: string, ...templates: string[]) {
  const files = {
    'shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
    'shop/templates/all.yaml': templates.join('---'),
  };
  const project = await helmProject(cluster, 3, { name: where, addons: [] }, files);
  const declare = (v: number, more = {}) =>
    project.declare([
      { use: 'helm', name: 'shop', with: { chart: './shop', namespace: where, values: { v }, ...more } },
    ]);
  const get = (kind: string, name: string) => cluster.get(kind, name, '-n', where);
  const jobs = async () => ((await cluster.call('GET', `/apis/batch/v1/namespaces/${where}/jobs`)) as any).items;
  const setStatus = (kind: string, name: string, status: object) =>
    cluster.call('PATCH', `/apis/${kind}/${name}/status`.replace('*', `v1/namespaces/${where}`), { status });
  const started = () =>
    eventually(async () => {
      const found = (await jobs()).find(({ status }) => !status.startTime);
      expect(found).toBeDefined();
      return found.metadata.name as string;
    });
  /** Ends the next Job that starts, and gives its name. */
  const finish = async (hasSucceeded = true) => {
    const [name, now] = [await started(), new Date().toISOString()];
    const types = hasSucceeded ? ['SuccessCriteriaMet', 'Complete'] : ['FailureTarget', 'Failed'];
    const counts = hasSucceeded ? { completionTime: now, succeeded: 1 } : { failed: 1 };
    const conditions = types.map((type) => ({ type, status: 'True' }));
    await setStatus('batch/*/jobs', name, { startTime: now, ...counts, conditions });
    return name;
  };
  const becomeReady = () =>
    eventually(async () => {
      const observedGeneration = (await get('deployment', 'web')).metadata.generation;
      const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
      await setStatus('apps/*/deployments', 'web', { observedGeneration, ...counts });
    });
  /** Does the work while the Jobs that it starts succeed, and gives their names. */
  const succeeding = async (work: Promise<unknown>) => {
    const names: string[] = [];
    let isOver = false;
    const ended = work.finally(() => (isOver = true));
    ended.catch(() => undefined);
    while (!isOver) {
      if ((await jobs()).some(({ status }) => !status.startTime)) names.push(await finish());
      await sleep(50);
    }
    await ended;
    return names;
  };
  const apply = () => succeeding(project.run(...APPLY));
  const install = (release: string, ...more: string[]) =>
    succeeding(
      helm(project, 'upgrade', '-i', release, './shop', '-n', where, '--create-namespace', '--set', 'v=1', ...more),
    );
  const uids = async () => Object.fromEntries((await jobs()).map(({ metadata }) => [metadata.name, metadata.uid]));
  declare(1);
  return { project, succeeding, apply, install, uids, declare, get, jobs, started, finish, becomeReady };
}
