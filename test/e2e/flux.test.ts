import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { loadAll } from 'js-yaml';
import { configMap, namespace } from '../support/objects';
import { readFiles } from '../support/scratch';
import { ControlPlane, withCluster } from './support/control-plane';
import { Flux } from './support/flux';
import {
  applyAs,
  ENFORCE,
  expectOwnersLabelsKept,
  expectTakeOverFromApply,
  pathOf,
  sharedNamespace,
  workloadWithCertificate,
} from './support/gitops';
import { hookedChart, job, WEB } from './support/hooked-chart';
import { APPLY, manifestProject, Project, redeclare } from './support/project';
import { describeWithShared, shared } from './support/shared';

const delivery = { flux: { path: 'dist' } };

describeWithShared('delivery by Flux', () => {
  let cluster: ControlPlane;
  let crd: object;
  beforeAll(async () => {
    cluster = await ControlPlane.start({ standIn: false });
    const objects: any[] = loadAll(gunzipSync(readFileSync(shared('corpus/flux/new.yaml.gz'))).toString());
    crd = objects.find((object) => object?.metadata?.name === 'kustomizations.kustomize.toolkit.fluxcd.io');
    await cluster.create(namespace('flux-system'), crd);
  });

  const live = (object: object) => cluster.call('GET', pathOf(object));
  const labelsOf = async (name: string) => (await live(namespace(name))).metadata.labels;
  const projectFor = (objects: object[]) => manifestProject(cluster, objects, { delivery });
  const kustomization = (name: string) =>
    `/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations/${name}`;

  async function install(project: Project) {
    await project.run('synth');
    return new Flux(project).install();
  }

  test('a workload that needs a custom resource starts, and deleting the Kustomizations deletes nothing', async () => {
    const { crd, certificate, workload, playOperatorAndKubelet } = workloadWithCertificate(cluster, 'Fluxcert');
    const project = projectFor([namespace('by-flux'), crd, certificate, workload]);
    const flux = await install(project);

    // The rules that are played here do hold the last stage back, if the one before it waits.
    const addons = kustomization(`${project.name}-addons`);
    const { wait } = (await cluster.call('GET', addons)).spec;
    await cluster.call('PATCH', addons, { spec: { wait: true } });
    expect(await flux.converge(playOperatorAndKubelet)).toContain(`${project.name}-resources`);
    await cluster.call('PATCH', addons, { spec: { wait } });

    expect(await flux.converge(playOperatorAndKubelet)).toEqual([]);
    expect((await live(workload)).status.availableReplicas).toBe(1);
    expect((await project.expectSettled()).codes).toEqual([]);

    // The output is the same once it is delivered, so it can also rebuild the cluster.
    const first = readFiles(join(project.folder, 'dist'));
    await project.run('synth');
    expect(readFiles(join(project.folder, 'dist'))).toEqual(first);

    await flux.finalize();
    for (const object of [certificate, workload]) expect(await live(object)).toBeDefined();
  });

  test("a chart's hooks run in their order around it, once for each revision", async () => {
    const hooks = [job('migrate', 'pre-upgrade'), job('announce', 'post-install,post-upgrade')];
    const { project, get, finish, becomeReady, uids } = await hookedChart(cluster, 'shop', WEB, ...hooks);
    const image = async () => (await get('deployment', 'web')).spec.template.spec.containers[0].image;
    const flux = new Flux(project);
    const commit = async (v: number) => {
      const options = { chart: './shop', namespace: 'shop', values: { v }, wait: true };
      project.declare([{ use: 'helm', name: 'shop', with: options }], { delivery });
      await project.run('synth');
    };
    await commit(1);
    await flux.install();
    expect(await flux.converge()).toEqual(['shop-ready', 'shop-post-1']);
    expect(await uids()).toEqual({});
    await becomeReady();
    expect(await flux.converge()).toEqual(['shop-post-1']);
    expect(await finish()).toMatch(/^announce/);
    expect(await flux.converge()).toEqual([]);
    await project.expectSettled();

    // The Kustomizations need no change for the first upgrade.
    await commit(2);
    expect(await flux.converge()).toContain('shop-pre-1');
    expect(await image()).toBe('example.com/web:1');
    expect(await finish()).toMatch(/^migrate/);
    expect(await flux.converge()).toEqual(['shop-ready', 'shop-post-1']);
    expect(await image()).toBe('example.com/web:2');
    await becomeReady();
    await flux.converge();
    expect(await finish()).toMatch(/^announce/);
    expect(await flux.converge()).toEqual([]);

    const ran = await uids();
    await commit(2);
    expect(await flux.converge()).toEqual([]);
    expect(await uids()).toEqual(ran);
    await project.expectSettled();
  });

  test("the labels of a namespace's owner are neither stripped nor reverted", async () => {
    const project = projectFor([await sharedNamespace(cluster, 'shared')]);
    const flux = await install(project);
    await expectOwnersLabelsKept(project, 'shared', () => flux.converge());
    // The output does not repeat what a client-side apply set, which kubectl would strip.
    const text = Object.values(readFiles(join(project.folder, 'dist/1-retained'))).join('');
    expect(text).toContain('Do not apply this folder with kubectl');
  });

  test('Flux takes over from apply', () =>
    withCluster({ load: ['k3s-1.33'] }, async (k3s) => {
      await k3s.create(namespace('flux-system'), crd);
      const project = new Project(k3s, { name: 'edge', addons: [] });
      const flux = new Flux(project);
      await expectTakeOverFromApply(project, delivery, async () => (await flux.install()).converge());
    }));

  test('apply and destroy are blocked until the Kustomizations are suspended', async () => {
    const project = projectFor([configMap('delivered', { key: 'one' })]);
    await (await install(project)).converge();
    redeclare(project, configMap('delivered', { key: 'two' }));
    for (const command of [APPLY, ['destroy', '--yes']])
      expect(await project.try(...command)).toMatchObject({
        status: 2,
        stdout: expect.stringContaining('[delivered-by-gitops]'),
      });
    expect((await live(configMap('delivered'))).data.key).toBe('one');

    for (const stage of ['retained', 'addons'])
      await cluster.call('PATCH', kustomization(`${project.name}-${stage}`), { spec: { suspend: true } });
    await project.run(...APPLY);
    expect((await live(configMap('delivered'))).data.key).toBe('two');
  });

  test('an update does not list the labels that Flux itself adds', async () => {
    const project = projectFor([configMap('tracked', { key: 'one' })]);
    await (await install(project)).converge();
    redeclare(project, configMap('tracked', { key: 'two' }));
    expect((await project.plan()).object('ConfigMap', 'tracked').differences).toMatchObject([{ path: 'data.key' }]);
  });

  test('labels that Flux took over under an earlier output stay, until their owner claims them', async () => {
    await cluster.create(namespace('taken', { [ENFORCE]: 'baseline' }));
    const project = manifestProject(cluster, [namespace('taken', { tenant: 'a' })], { delivery: {} });
    await project.run('synth', '-o', 'earlier');
    project.declare([{ use: 'manifests', with: { paths: ['objects.json'] } }], { delivery });
    const flux = await install(project);
    project.write(
      Object.fromEntries(
        Object.entries(readFiles(join(project.folder, 'earlier'))).map(([path, text]) => [`dist/${path}`, text]),
      ),
    );
    expect(await flux.converge()).toEqual([]);
    expect((await live(namespace('taken'))).metadata.managedFields).toMatchObject([
      { manager: 'kustomize-controller' },
    ]);

    await project.run('synth');
    await flux.converge();
    expect(await labelsOf('taken')).toMatchObject({ [ENFORCE]: 'baseline' });

    await cluster.send(
      ['apply', '--server-side', '--field-manager=owner'],
      namespace('taken', { [ENFORCE]: 'baseline' }),
    );
    await project.run('synth');
    await flux.converge();
    await cluster.kubectl('label', 'namespace', 'taken', `${ENFORCE}=restricted`, '--overwrite');
    await flux.converge();
    expect(await labelsOf('taken')).toMatchObject({ tenant: 'a', [ENFORCE]: 'restricted' });
  });

  test('a label for a namespace of another GitOps source is blocked, until that source has it', async () => {
    const marks = {
      'kustomize.toolkit.fluxcd.io/name': 'tenants',
      'kustomize.toolkit.fluxcd.io/namespace': 'flux-system',
    };
    await applyAs(cluster, 'kustomize-controller', namespace('theirs', marks));
    const project = projectFor([namespace('theirs', { tenant: 'a' }), configMap('beside')]);
    expect(await project.try('synth')).toMatchObject({
      status: 2,
      stdout: expect.stringMatching(/managed by Flux Kustomization flux-system\/tenants.*Add tenant=a/s),
    });
    expect(Object.keys(readFiles(project.folder)).filter((path) => path.startsWith('dist'))).toEqual([]);

    await applyAs(cluster, 'kustomize-controller', namespace('theirs', { ...marks, tenant: 'a' }));
    await project.run('synth');
    expect(Object.values(readFiles(join(project.folder, 'dist'))).join('')).not.toContain('kind: Namespace');
  });
});
