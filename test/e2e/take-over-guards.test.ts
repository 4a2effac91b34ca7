import { gunzipSync } from 'node:zlib';
import { load } from 'js-yaml';
import { main } from '../../lib/cli/main';
import { ControlPlane } from './support/control-plane';
import { answer, Gateway } from './support/gateway';
import { helm, helmProject } from './support/helm';
import { APP_CHART, editConfig, errorsOf, installedApp, liveApp, readYaml } from './support/imports';
import { APPLY, DESTROY, Project } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const app = (where: string, rest = {}) => ({
  use: 'helm',
  name: 'app',
  with: { chart: './app', namespace: where, values: { password: 'First-pass-1' }, ...rest },
});
const listed = (project: Project, where: string) => helm(project, 'list', '-n', where, '--short');

test.each([3, 4])(
  'Helm %i: changes by hand are named, block the take-over, and are kept by its remedy',
  async (major) => {
    const { project, kubectl, importIt, live } = await installedApp(cluster, `edited-${major}`, major);
    await kubectl('patch', 'secret', 'login', '-p', '{"stringData":{"password":"Rotated-pass-2"}}');
    await kubectl('set', 'image', 'deployment/web', 'main=example.com/web:hotfix');
    await kubectl('scale', 'deployment/web', '--replicas=3');
    await kubectl('set', 'env', 'deployment/web', 'DEBUG-', 'EXTRA=1');
    await kubectl('patch', 'configmap', 'settings', '-p', '{"data":{"theme":null}}');
    const edited = await live();

    const printed = await importIt();
    const errors = await errorsOf(project);
    expect(printed).toMatch(/kubectl-set added .*EXTRA/);
    for (const text of [printed, JSON.stringify(errors)]) {
      expect(text).toContain('kubectl-patch changed data.password');
      expect(text).toMatch(/kubectl-set changed \S+image/);
      expect(text).toContain('kubectl changed spec.replicas');
      expect(text).toMatch(/someone removed \S+DEBUG/);
      expect(text).toContain('someone removed data.theme');
      expect(text).not.toMatch(/-pass-\d/);
    }

    editConfig(project, (config) => {
      for (const { remedy } of errors) {
        const [, objects, patches] =
          /or set objects: (.*? \} \})(?: and give the addon patches: (.*\]))?\. To undo/.exec(remedy)!;
        config.objects = { ...config.objects, ...(load(objects) as object) };
        if (patches) config.addons[0].patches = load(patches);
      }
    });
    await project.run(...APPLY);
    expect(await live()).toEqual(edited);
    await project.expectSettled();
  },
);

test('a change by hand goes on if the values have it too, or the object is adopted by name', async () => {
  const { project, kubectl, importIt, live } = await installedApp(cluster, 'agreed', 4);
  await kubectl('patch', 'secret', 'login', '-p', '{"stringData":{"password":"Rotated-pass-2"}}');
  await kubectl('patch', 'configmap', 'settings', '-p', '{"data":{"level":"trace"}}', '--field-manager=a-script');
  await importIt();
  project.write({ 'imported/app/secret-values.yaml': { password: 'Rotated-pass-2' } });
  const errors = await errorsOf(project);
  expect(errors).toMatchObject([{ code: 'changed-by-hand', message: expect.stringContaining('a-script') }]);
  editConfig(project, (config) => Object.assign(config, load(/To undo it, set (.*)\.$/.exec(errors[0].remedy)![1])));
  await project.run(...APPLY);
  expect(await live()).toMatchObject({ password: 'Rotated-pass-2', settings: { level: 'info' } });
});

test.each([3, 4])("Helm %i: controllers' writes and a restart neither block nor are undone", async (major) => {
  const { project, kubectl, importIt, live } = await installedApp(cluster, `busy-${major}`, major);
  const scale = ['patch', 'deployment/web', '--subresource=scale', '--type=merge', '-p', '{"spec":{"replicas":7}}'];
  await kubectl(...scale, '--field-manager=kube-controller-manager');
  await kubectl('patch', 'configmap/settings', '-p', '{"data":{"theme":"pem"}}', '--field-manager=cainjector');
  await kubectl('rollout', 'restart', 'deployment/web');
  const before = await live();
  expect(await importIt()).not.toMatch(/since Helm|by hand/);
  await project.run(...APPLY);
  expect(await live()).toEqual(before);
  expect(await kubectl('get', 'deployment/web', '-o', 'yaml')).toContain('restartedAt');
});

test("Terraform's import keeps an autoscaler's replicas and an ignored image", async () => {
  const { project, kubectl, importIt, live } = await installedApp(cluster, 'imported', 4);
  const scale = (replicas: number) =>
    kubectl(
      ...['patch', 'deployment/web', '--subresource=scale', '--type=merge', '--field-manager=kube-controller-manager'],
      ...['-p', JSON.stringify({ spec: { replicas } })],
    );
  await scale(7);
  await kubectl('set', 'image', 'deployment/web', 'main=example.com/web:hotfix');
  const before = await live();
  await importIt();
  const ignore = ['spec.template.spec.containers[name=main].image'];
  editConfig(project, (config) => (config.objects = { 'Deployment/imported/web': { ignore } }));
  await project.run(...APPLY, '--target', 'terraform');
  expect(await live()).toEqual(before);

  await scale(9);
  await project.synthTerraform();
  await project.expectEmptyTerraformPlans(['addons']);
});

test('forget shows what it will do, asks only on a terminal, and leaves a chart that can be imported again', async () => {
  const { project, importIt, live } = await installedApp(cluster, 'dropped');
  await importIt();
  await project.run(...APPLY);
  const before = await live();

  let shown = '';
  const terminal = { out: (text) => void (shown += text), err: () => {}, hasColour: () => false, ask: async () => 'n' };
  const args = ['forget', '--addon', 'app', '--platform', 'dropped', '--kubeconfig', cluster.env.KUBECONFIG];
  expect(await main(args, terminal)).toBe(1);
  expect(shown).toMatch(/Deployment\.apps\/dropped\/web[^]*brownfield eject app/);
  await project.expectSettled();
  expect(await project.run('forget', '--addon', 'app')).toContain('brownfield eject app');

  const next = await helmProject(cluster, 3, { name: 'next', addons: [] }, {});
  await next.run('import', 'helm', 'dropped/app');
  await next.run(...APPLY);
  await next.expectSettled();
  await next.run('eject', 'app', '--yes');
  expect([await live(), await listed(next, 'dropped')]).toEqual([before, 'app\n']);
  expect(cluster.standIn.jobsStartedIn('dropped')).toEqual(['seed']);
});

test('a forgotten chart that is adopted elsewhere runs no install hook again', async () => {
  const files = { ...APP_CHART, 'app/templates/all.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n' };
  const first = await helmProject(cluster, 3, { name: 'giver', addons: [app('moved')] }, files);
  await first.run('apply', '--yes');
  await first.run('forget', '--addon', 'app');
  await cluster.kubectl('delete', 'jobs', '--all', '-n', 'moved');
  const addons = [{ ...app('moved'), onExisting: 'adopt' }];
  const second = await helmProject(cluster, 3, { name: 'taker', addons }, files);
  await second.run('apply', '--yes');
  expect(cluster.standIn.jobsStartedIn('moved')).toEqual(['seed']);
});

test.each(['upgrade', 'eject'])('with the inventory lost after a take-over, an %s needs no repair', async (next) => {
  const where = `unlisted-${next}`;
  const { project, kubectl, importIt, live } = await installedApp(cluster, where, 4);
  await importIt();
  await project.run(...APPLY);
  const before = await live();
  await cluster.kubectl('delete', 'configmap', `brownfield-${where}`, '-n', 'kube-system');
  if (next === 'upgrade') {
    project.write({ 'imported/app/values.yaml': { tag: 'v2' } });
    await project.run(...APPLY);
    await project.expectSettled();
  }
  await project.run('eject', 'app', '--yes');
  expect(await live()).toEqual({ ...before, image: `example.com/web:${next === 'upgrade' ? 'v2' : 'v1'}` });
  expect(await listed(project, where)).toBe('app\n');
  expect(await kubectl('get', 'configmaps,deployments', '-o', 'yaml')).not.toContain('brownfield');
  expect(cluster.standIn.jobsStartedIn(where)).toEqual(['seed']);
});

test('with the inventory lost, a chart that brownfield installed keeps what it generated and runs no hook', async () => {
  const role = 'apiVersion: v1\nkind: ServiceAccount\nmetadata: { name: a, annotations: { id: {{ uuidv4 }} } }\n';
  const files = { ...APP_CHART, 'app/templates/account.yaml': role };
  const project = await helmProject(cluster, 3, { name: 'own', addons: [app('own')] }, files);
  await project.run('apply', '--yes');
  await cluster.kubectl('delete', 'configmap', 'brownfield-own', '-n', 'kube-system');
  const { objects } = await project.plan();
  expect(objects.filter(({ action }) => ['create', 'update'].includes(action))).toMatchObject([
    { name: 'brownfield-own' },
  ]);
});

test.each(['apply', 'apply-plain', 'eject'])(
  'a take-over that ends before its inventory goes on by %s',
  async (next) => {
    const where = `cut-${next}`;
    const { project, importIt, live } = await installedApp(cluster, where);
    await importIt();
    const before = await live();
    const gateway = await Gateway.start(cluster);
    const refusal = {
      kind: 'Status',
      apiVersion: 'v1',
      status: 'Failure',
      reason: 'Forbidden',
      code: 403,
      message: 'no',
    };
    gateway.on(({ isWrite, path }) => isWrite && path.includes('/configmaps'), answer(403, refusal), Infinity);
    expect((await project.try(...APPLY, '--kubeconfig', gateway.kubeconfig)).status).toBe(1);
    expect(await listed(project, where)).toBe('');

    if (next === 'apply-plain') editConfig(project, ({ addons }) => delete addons[0].with.takeOver);
    if (next !== 'eject') await project.run(...APPLY);
    await project.run('eject', 'app', '--yes');
    expect([await live(), await listed(project, where)]).toEqual([before, 'app\n']);
    expect(cluster.standIn.jobsStartedIn(where)).toEqual(['seed']);
  },
);

test("a namesake platform does not go on with another's take-over", async () => {
  const { project, importIt } = await installedApp(cluster, 'twin');
  await importIt();
  await project.run(...APPLY);
  const config = (rest = {}) => ({ name: 'twin', inventoryNamespace: 'default', addons: [app('twin', rest)] });
  const twin = await helmProject(cluster, 3, config({ takeOver: true }), APP_CHART);
  expect(await errorsOf(twin)).toContainEqual(expect.objectContaining({ code: 'cannot-take-over' }));
  twin.write({ 'brownfield.yaml': config() });
  expect((await twin.plan()).codes).not.toContain('take-over');
});

/** As Flux stores a HelmRelease with a targetNamespace. */
async function storedElsewhere(where: string, major = 3) {
  const installed = await installedApp(cluster, where, major);
  const { metadata, ...record } = await cluster.get('secret', 'sh.helm.release.v1.app.v1', '-n', where);
  await cluster.kubectl('create', 'namespace', `${where}-flux`);
  await cluster.create({
    ...record,
    metadata: { name: metadata.name, labels: metadata.labels, namespace: `${where}-flux` },
  });
  await installed.kubectl('delete', 'secret', metadata.name);
  return installed;
}

test.each([3, 4])(
  'Helm %i: a release is taken over where it runs, and ejected to where its records lie',
  async (major) => {
    const where = `target-${major}`;
    const { project, live } = await storedElsewhere(where, major);
    const before = await live();
    const { releases, namespaces } = JSON.parse((await project.try('import', '--json')).stdout);
    expect(releases.filter(({ namespace }) => namespace.startsWith(where))).toHaveLength(1);
    expect(namespaces.map(({ namespace }) => namespace)).not.toContain(where);
    await project.run('import', 'helm', `${major === 3 ? `${where}-flux` : where}/app`);
    expect(readYaml(project).addons[0].with.namespace).toBe(where);
    await project.run(...APPLY);
    await project.expectSettled();
    expect([await live(), await listed(project, `${where}-flux`)]).toEqual([before, '']);
    expect(await cluster.get('deployment', 'web', '-n', `${where}-flux`)).toBeUndefined();

    await project.run('eject', 'app', '--yes');
    const { data } = await cluster.get('secret', 'sh.helm.release.v1.app.v2', '-n', `${where}-flux`);
    expect(JSON.parse(gunzipSync(Buffer.from(atob(data.release), 'base64')).toString()).namespace).toBe(where);
    expect(await helm(project, 'history', 'app', '-n', `${where}-flux`)).toContain('Ejected');
  },
);

test("such a release is reused, refused under its records' namespace, and its records go with it", async () => {
  const { project } = await storedElsewhere('apart');
  project.write(APP_CHART);
  project.declare([app('apart')]);
  expect((await project.plan()).addon('app').action).toBe('reuse');
  project.declare([app('apart-flux', { takeOver: true })]);
  expect(await errorsOf(project)).toMatchObject([{ remedy: expect.stringContaining('"namespace: apart"') }]);
  project.declare([app('apart', { takeOver: true })]);
  await project.run(...APPLY);
  await project.run(...DESTROY);
  expect((await cluster.get('secrets', '-n', 'apart-flux', '-l', '!brownfield/revision-of')).items).toEqual([]);
});

test.each([3, 4])('Helm %i: a history that was kept after a failed upgrade is no installation', async (major) => {
  const where = `history-${major}`;
  const { project, withHelm } = await installedApp(cluster, where, major);
  await expect(withHelm('upgrade', 'replicas=-1')).rejects.toThrow();
  await helm(project, 'uninstall', 'app', '-n', where, '--keep-history');
  project.write(APP_CHART);
  project.declare([app(where)]);
  await project.run(...APPLY);
  expect((await liveApp(cluster, where)).password).toBe('First-pass-1');
  await project.expectSettled();
});

test.each(['deployed', 'failed', 'uninstalling'])('nor is a %s record whose objects are gone', async (status) => {
  const where = `empty-${status}`;
  const { project, kubectl } = await installedApp(cluster, where);
  project.write(APP_CHART);
  project.declare([app(where)]);
  await kubectl('label', '--overwrite', 'secret/sh.helm.release.v1.app.v1', `status=${status}`);
  await kubectl('delete', 'deployment/web', 'secret/login');
  expect((await project.plan()).addon('app').action).toBe('reuse');
  await kubectl('delete', 'configmap/settings');
  const plan = await project.plan();
  expect(plan.object('Deployment', 'web').action).toBe('create');
  const { remedy } = plan.problems.find(({ code }) => code === 'release-empty');
  await cluster.kubectl(...remedy.split('kubectl ')[1].split(' '));
  expect((await project.plan()).codes).not.toContain('release-empty');
});
