import { setTimeout as sleep } from 'node:timers/promises';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { helm, helmProject } from './support/helm';
import { APPLY } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ standIn: false });
});

const marks = (events: string, policy?: string) =>
  `annotations: { helm.sh/hook: "${events}"${policy ? `, helm.sh/hook-delete-policy: "${policy}"` : ''} }`;

const job = (name: string, events: string, policy?: string) => `
apiVersion: batch/v1
kind: Job
metadata: { name: ${name}, ${marks(events, policy)} }
spec: { template: { spec: { restartPolicy: Never, containers: [{ name: main, image: "example.com/job:{{ .Values.v }}" }] } } }
`;

const WEB = `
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
async function chartIn(where: string, ...templates: string[]) {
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

const APPLY_AND_WAIT = ['apply', '--yes', '--timeout', '60'];

test('a post hook starts before the pods are ready, and stays until they are', async () => {
  const chart = await chartIn('eager', WEB, job('migrate', 'post-install,post-upgrade', 'hook-succeeded'));
  const applying = chart.project.run(...APPLY_AND_WAIT);
  await chart.finish();
  await eventually(async () => expect(await chart.get('configmap', 'brownfield.helm.shop')).toBeDefined());
  expect(await chart.jobs()).toHaveLength(1);
  await chart.becomeReady();
  await applying;
  expect(await chart.jobs()).toEqual([]);
});

test('a post hook that fails early names the option that makes it wait', async () => {
  const chart = await chartIn('patient', WEB, job('check', 'post-install'));
  const [failed] = await Promise.all([chart.project.try(...APPLY_AND_WAIT), chart.finish(false)]);
  expect(failed.output).toContain('set "wait: true" in the options of the addon shop');

  chart.declare(1, { wait: true });
  const waited = await chart.project.try('apply', '--yes', '--timeout', '1');
  expect(waited.output).toMatch(/Gave up .* Deployment patient\/web/);
  expect((await chart.jobs()).map(({ status }) => status.failed)).toEqual([1]);
  await Promise.all([chart.project.run(...APPLY_AND_WAIT), chart.becomeReady(), chart.finish()]);
});

test('--no-wait waits for a hook, and cleans it up', async () => {
  const chart = await chartIn('hasty', WEB, job('migrate', 'pre-install', 'hook-succeeded'));
  const applying = chart.project.run(...APPLY);
  await chart.started();
  expect(await chart.get('deployment', 'web')).toBeUndefined();
  await Promise.all([applying, chart.finish()]);
  expect(await chart.jobs()).toEqual([]);
  await chart.project.expectSettled();
});

test('hooks run under their own names, once for each revision and event, and stay until they are replaced', async () => {
  const chart = await chartIn(
    'named',
    WEB,
    job('migrate', 'post-install,post-upgrade,post-rollback,pre-delete'),
    job('seed', 'post-install'),
    job('around', 'pre-upgrade,post-upgrade'),
  );
  expect(await chart.apply()).toEqual(['migrate', 'seed']);
  const installed = await chart.uids();
  expect(await chart.apply()).toEqual([]);
  for (const target of ['yaml', 'terraform']) {
    const output = await chart.project.run('synth', '--target', target);
    expect(output).not.toMatch(/(create|update|delete) +Job/);
  }

  chart.declare(2, { deleteHooks: true });
  const upgrade = [expect.stringMatching(/^around-[\da-f]{8}$/), 'around', 'migrate'];
  expect(await chart.apply()).toEqual(upgrade);
  expect(await chart.uids()).toEqual({ seed: installed.seed, around: expect.any(String), migrate: expect.any(String) });
  await chart.project.expectSettled();

  expect(await chart.succeeding(chart.project.run('rollback', '--yes', '--no-wait'))).toEqual(['migrate']);
  expect(Object.keys(await chart.uids())).toEqual(['migrate', 'seed']);
  expect(await chart.apply()).toEqual(upgrade);
  expect(await chart.succeeding(chart.project.run('destroy', '--yes'))).toEqual(['migrate']);
  expect(await chart.jobs()).toEqual([]);
});

test('a failed hook is replaced by the next apply, and one that has succeeded is not', async () => {
  const chart = await chartIn('retried', WEB, job('a', 'pre-install'), job('b', 'pre-install', 'hook-succeeded'));
  const [failed] = await Promise.all([chart.project.try(...APPLY), chart.finish().then(() => chart.finish(false))]);
  expect(failed.output).toContain('Job retried/b failed');
  expect(await chart.apply()).toEqual(['b']);
  expect(Object.keys(await chart.uids())).toEqual(['a']);
});

test("Helm's Job stays through a take-over and an eject, and is replaced by an upgrade", async () => {
  const chart = await chartIn('inherited', WEB, job('migrate', 'post-install,post-upgrade'));
  await chart.install('shop');
  const helms = await chart.uids();
  chart.declare(1, { takeOver: true });
  expect([await chart.apply(), await chart.uids()]).toEqual([[], helms]);
  chart.declare(2, { takeOver: true });
  expect(await chart.apply()).toEqual(['migrate']);
  const ours = await chart.uids();
  await chart.project.run('eject', 'shop', '--yes');
  expect(await chart.uids()).toEqual(ours);
  expect(await chart.install('shop')).toEqual(['migrate']);
});

test("another release's hook of the same name stays, and ours gets a suffix", async () => {
  const chart = await chartIn('shared', job('migrate', 'post-install'));
  await chart.install('other');
  const theirs = await chart.uids();
  expect((await chart.project.try('plan')).output).toContain('nothing shows that it is a hook of shop');
  expect(await chart.apply()).toEqual([expect.stringMatching(/^migrate-[\da-f]{8}$/)]);
  expect(await chart.uids()).toMatchObject(theirs);
  await chart.project.expectSettled();
});

describe('a hook with an immutable field that changes', () => {
  const EVENTS = 'pre-install,pre-upgrade';
  const settings = (policy?: string) => `
apiVersion: v1
kind: ConfigMap
metadata: { name: settings, ${marks(EVENTS, policy)} }
immutable: true
data: { v: "{{ .Values.v }}" }
`;
  const binding = `
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: runner, ${marks(EVENTS)} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: "role-{{ .Values.v }}" }
`;
  const claim = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data, ${marks(EVENTS)} }
spec: { storageClassName: "class-{{ .Values.v }}", accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
`;

  test('is replaced, also by a rollback', async () => {
    const chart = await chartIn('replaced', settings(), binding);
    const state = async () => [
      (await chart.get('configmap', 'settings')).data.v,
      (await chart.get('rolebinding', 'runner')).roleRef.name,
    ];
    await chart.apply();
    chart.declare(2);
    await chart.apply();
    expect(await state()).toEqual(['2', 'role-2']);
    await chart.project.expectSettled();
    await chart.project.run('rollback', '--yes');
    expect(await state()).toEqual(['1', 'role-1']);
  });

  test('blocks the plan if it holds data, or its policy does not delete it', async () => {
    const chart = await chartIn('kept', settings('hook-failed'), claim);
    await chart.install('shop');
    chart.declare(2, { takeOver: true });
    const { output } = await chart.project.try('plan');
    expect(output).toMatch(/ConfigMap kept\/settings: the immutable field/);
    expect(output).toMatch(/PersistentVolumeClaim kept\/data: the immutable field/);
  });
});
