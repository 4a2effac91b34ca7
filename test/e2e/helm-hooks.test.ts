import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { hookedChart, job, marks, WEB } from './support/hooked-chart';
import { APPLY } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ standIn: false });
});

const chartIn = (where: string, ...templates: string[]) => hookedChart(cluster, where, ...templates);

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

test('a run with a suffix counts under apply, and the next has its own name', async () => {
  const chart = await chartIn('switched', WEB, job('migrate', 'pre-install,pre-upgrade'));
  await chart.project.deployYaml();
  expect(await chart.finish()).toMatch(/^migrate-[\da-f]{8}$/);
  const suffixed = await chart.uids();
  expect([await chart.apply(), await chart.uids()]).toEqual([[], suffixed]);
  chart.declare(2);
  await chart.apply();
  expect(Object.keys(await chart.uids())).toEqual(['migrate']);
});

test('a Pod is replaced like a Job, and a Secret that it owns is left behind', async () => {
  const pod = `
apiVersion: v1
kind: Pod
metadata: { name: issue, ${marks('pre-install,pre-upgrade')} }
spec: { restartPolicy: OnFailure, serviceAccountName: a, containers: [{ name: main, image: "example.com/job:{{ .Values.v }}" }] }
`;
  const chart = await chartIn(
    'pods',
    `\napiVersion: v1\nkind: ServiceAccount\nmetadata: { name: a, ${marks('pre-install')} }\n`,
    pod,
  );
  const succeed = () =>
    eventually(async () => {
      const { metadata, status } = await chart.get('pod', 'issue');
      expect(status.phase).toBe('Pending');
      await cluster.call('PATCH', '/api/v1/namespaces/pods/pods/issue/status', { status: { phase: 'Succeeded' } });
      return metadata.uid;
    });
  const [, uid] = await Promise.all([chart.project.run(...APPLY), succeed()]);
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name: 'issue', uid }];
  await cluster.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'key', namespace: 'pods', ownerReferences },
  });
  chart.declare(2);
  const [output, next] = await Promise.all([chart.project.run(...APPLY), succeed()]);
  expect(next).not.toBe(uid);
  expect(output).toContain('it leaves behind Secret pods/key');
  expect((await chart.get('secret', 'key')).metadata.ownerReferences).toMatchObject([{ kind: 'Namespace' }]);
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

test("a rollback's Job stays through an eject", async () => {
  const chart = await chartIn('ejected', WEB, job('migrate', 'post-install,post-upgrade,post-rollback,post-delete'));
  await chart.install('shop');
  for (const v of [1, 2]) {
    chart.declare(v, { takeOver: true });
    await chart.apply();
  }
  expect(await chart.succeeding(chart.project.run('rollback', '--yes', '--no-wait'))).toEqual(['migrate']);
  chart.declare(1, { takeOver: true });
  const before = await chart.uids();
  expect(await chart.project.run('eject', 'shop', '--yes')).toContain('by what is deleted:\n  Job ejected/migrate\n');
  expect(await chart.uids()).toEqual(before);
  expect((await chart.get('job', 'migrate')).metadata.ownerReferences).toBeUndefined();
  expect(await chart.install('shop')).toEqual(['migrate']);
});

test("a rollback's Job stays, since pods may wait for it", async () => {
  const chart = await chartIn('back', WEB, job('migrate', 'post-install,post-upgrade,post-rollback,post-delete'));
  for (const v of [1, 2]) {
    chart.declare(v);
    await chart.apply();
  }
  expect(await chart.succeeding(chart.project.run('rollback', '--yes', '--no-wait'))).toEqual(['migrate']);
  const before = await chart.uids();
  chart.declare(1);
  await chart.project.expectSettled();
  expect([await chart.apply(), await chart.uids()]).toEqual([[], before]);
  await chart.project.run('eject', 'shop', '--yes');
  expect(await chart.uids()).toEqual(before);
});

describe('a Job that is no hook', () => {
  const plainJob = (more = '') =>
    job('schema', '')
      .replace(/, annotations: \{.*?\}/, '')
      .replace('spec: { ', `spec: { ${more}`);
  const CLEANER = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: cleaner }
rules: [{ apiGroups: [batch], resources: [jobs], verbs: [get, delete] }]
`;
  const remove = (where: string) => cluster.kubectl('delete', 'job', 'schema', '-n', where);

  test('and would have expired is not run by a take-over, and runs again when it changes or is deleted', async () => {
    const chart = await chartIn('expired', WEB, plainJob('ttlSecondsAfterFinished: 60, '));
    await chart.install('shop');
    await remove('expired');
    chart.declare(1, { takeOver: true });
    expect([await chart.apply(), await chart.apply(), await chart.jobs()]).toEqual([[], [], []]);
    for (const v of [2, 3]) {
      chart.declare(v, { takeOver: true });
      await chart.apply();
      const { spec, status } = await chart.get('job', 'schema');
      expect(spec.template.spec.containers[0].image).toBe(`example.com/job:${v}`);
      if (!status.succeeded) await chart.finish();
    }
    await remove('expired');
    expect((await chart.project.plan()).object('Job', 'schema').action).toBe('create');
  });

  test('and that its chart deletes ends the wait, and does not come back until the next revision', async () => {
    const chart = await chartIn('cleaned', plainJob(), CLEANER);
    await Promise.all([chart.project.run(...APPLY_AND_WAIT), chart.started().then(() => remove('cleaned'))]);
    expect([await chart.apply(), await chart.jobs()]).toEqual([[], []]);
    await chart.project.expectSettled();
    chart.declare(2);
    expect((await chart.project.plan()).object('Job', 'schema').action).toBe('create');
  });

  test('and would still be there blocks an upgrade that changes it, as under Helm', async () => {
    const chart = await chartIn('lasting', plainJob());
    await chart.succeeding(chart.project.run(...APPLY_AND_WAIT));
    chart.declare(2);
    expect((await chart.project.plan()).codes).toContain('immutable-field');
  });
});

test('keys without a value that Helm 3 has removed are no edit by hand, and stay removed', async () => {
  const blank = (kind: string, field: string) => `
apiVersion: v1
kind: ${kind}
metadata: { name: blank }
${field}: { v: "version-{{ .Values.v }}", unset: }
`;
  const chart = await chartIn(
    'blank',
    blank('ConfigMap', 'data'),
    blank('Secret', 'data').replace(/"(version-).*"/, 'dg=='),
  );
  await chart.install('shop');
  await chart.install('shop', '--set', 'v=2');
  const content = async () =>
    (await Promise.all(['configmap', 'secret'].map((kind) => chart.get(kind, 'blank')))).map(({ data }) => data);
  const before = await content();
  expect(before).toEqual([{ v: 'version-2' }, { v: 'dg==' }]);
  chart.declare(2, { takeOver: true });
  await chart.apply();
  expect(await content()).toEqual(before);
  await chart.project.expectSettled();
});

test('eject names the pods of a Job that it deletes, and leaves what they have made', async () => {
  const chart = await chartIn('made', WEB, job('seed', 'post-install'));
  const createFor = ({ apiVersion, kind, metadata: { name, uid } }: any, object: any) =>
    cluster.create({
      apiVersion: 'v1',
      ...object,
      metadata: { name: 'key', namespace: 'made', ownerReferences: [{ apiVersion, kind, name, uid }] },
    });
  await chart.project.deployYaml();
  const name = await chart.finish();
  await cluster.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'a', namespace: 'made' } });
  await createFor(await chart.get('job', name), {
    kind: 'Pod',
    spec: { serviceAccountName: 'a', containers: [{ name: 'main', image: 'example.com/job' }] },
  });
  await createFor(await chart.get('pod', 'key'), { kind: 'Secret' });
  const output = await chart.project.run('eject', 'shop', '--yes');
  expect(output).toMatch(/by what is deleted:\n +Secret made\/key\nDeleted, .*\n( .*\n)* +Pod made\/key\n/);
  expect((await chart.get('secret', 'key')).metadata.ownerReferences).toBeUndefined();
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

test('what an install hook has made stays as it is, through upgrades and a take-over', async () => {
  const hook = (kind: string, field: string) => `
apiVersion: v1
kind: ${kind}
metadata: { name: first, ${marks('pre-install')} }
${field}: { v: "version-{{ .Values.v }}" }
`;
  const chart = await chartIn('first', WEB, hook('ConfigMap', 'data'), hook('Secret', 'stringData'));
  const expectAsInstalled = async () => {
    const [settings, login] = await Promise.all(['configmap', 'secret'].map((kind) => chart.get(kind, 'first')));
    expect([settings.data.v, atob(login.data.v)]).toEqual(['version-1', 'version-1']);
    expect(login.metadata.labels).toEqual({ 'brownfield/platform': 'first' });
    await chart.project.expectSettled();
  };
  await chart.install('shop');
  await chart.install('shop', '--set', 'v=2');
  for (const v of [2, 3]) {
    chart.declare(v, { takeOver: true });
    await chart.apply();
    await expectAsInstalled();
  }
  expect((await chart.get('configmap', 'brownfield.helm.shop')).data.number).toBe('3');

  // One that brownfield wrote differs from Helm's record too, which is no edit by hand.
  const ours = await chartIn('ours', WEB, hook('ConfigMap', 'data'));
  await ours.apply();
  await ours.project.run('eject', 'shop', '--yes');
  await ours.install('shop', '--set', 'v=2');
  ours.project.declare([]);
  await ours.project.run('import', 'helm', 'ours/shop');
  await cluster.kubectl('label', 'secret', '-n', 'ours', '-l', 'owner=helm,name=shop', 'brownfield/ejected-from-');
  await ours.apply();
  expect((await ours.get('configmap', 'first')).data.v).toBe('version-1');
  await ours.project.expectSettled();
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
