import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { loadAll } from 'js-yaml';
import { configMap, crdFor, deployment, namespace, resourceOf, secret } from '../support/objects';
import { readFiles } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { applyAs, ArgoCd, Flux, pathOf } from './support/gitops';
import { APPLY, manifestProject, Project, redeclare } from './support/project';
import { describeWithShared, shared } from './support/shared';

const ENFORCE = 'pod-security.kubernetes.io/enforce';
const DELIVERY = { flux: { path: 'dist' }, argocd: { repoURL: 'https://git.example.com/platform.git', path: 'dist' } };
const CRDS = ['kustomizations.kustomize.toolkit.fluxcd.io', 'applicationsets.argoproj.io', 'applications.argoproj.io'];
type Tool = keyof typeof DELIVERY;

describeWithShared('delivery by Flux and Argo CD', () => {
  let cluster: ControlPlane;
  let crds: object[];
  beforeAll(async () => {
    cluster = await ControlPlane.start({ standIn: false });
    crds = ['flux', 'argo-cd']
      .flatMap((entry): any[] => loadAll(gunzipSync(readFileSync(shared('corpus', entry, 'new.yaml.gz'))).toString()))
      .filter((object) => CRDS.includes(object?.metadata?.name));
    await cluster.create(namespace('flux-system'), namespace('argocd'), ...crds);
  });

  const live = (object: object) => cluster.call('GET', pathOf(object));
  const labelsOf = async (name: string) => (await live(namespace(name))).metadata.labels;
  const projectFor = (tool: Tool, objects: object[]) =>
    manifestProject(cluster, objects, { delivery: { [tool]: DELIVERY[tool] } });

  /** Synthesizes, and gives the server the tool's own objects. It refuses a field that their CRDs lack. */
  async function install(project: Project, tool: Tool) {
    await project.run('synth');
    await succeed(project.exec('kubectl', ['apply', '--server-side', '--validate=strict', '-f', `dist/${tool}`]));
    return tool === 'flux' ? new Flux(project) : new ArgoCd(project);
  }

  /** What is still waiting after enough passes. */
  async function converge(controller: Flux | ArgoCd, between = async () => {}) {
    let waiting = await controller.reconcile();
    for (let pass = 0; pass < 4 && waiting.length > 0; pass++) {
      await between();
      waiting = await controller.reconcile();
    }
    return waiting;
  }

  /** A Deployment that mounts the Secret which an operator makes for a certificate. */
  function case24(kind: string) {
    const name = kind.toLowerCase();
    const [certificate, workload] = [resourceOf(kind, name), deployment(name)];
    workload.spec.template.spec.volumes = [{ name: 'tls', secret: { secretName: name } }];
    const playOperatorAndKubelet = async () => {
      if (await live(certificate)) await applyAs(cluster, 'operator', secret(name));
      const status = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
      if (await live(secret(name))) await cluster.call('PATCH', `${pathOf(workload)}/status`, { status });
    };
    return { crd: crdFor(kind), certificate, workload, playOperatorAndKubelet };
  }

  test('Flux converges on case 24, and deleting its Kustomizations deletes nothing', async () => {
    const { crd, certificate, workload, playOperatorAndKubelet } = case24('Fluxcert');
    const project = projectFor('flux', [namespace('by-flux'), crd, certificate, workload]);
    const flux = (await install(project, 'flux')) as Flux;
    const { metadata, spec } = await cluster.get('kustomization', `${project.name}-resources`, '-n', 'flux-system');
    expect(spec.retryInterval).toBe('30s');

    // The rules that are played here do hold the last stage back, if the one before it waits.
    const addons = pathOf({
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: { ...metadata, name: `${project.name}-addons` },
    });
    const { wait } = (await cluster.call('GET', addons)).spec;
    await cluster.call('PATCH', addons, { spec: { wait: true } });
    expect(await converge(flux, playOperatorAndKubelet)).toContain(metadata.name);
    await cluster.call('PATCH', addons, { spec: { wait } });

    expect(await converge(flux, playOperatorAndKubelet)).toEqual([]);
    await playOperatorAndKubelet();
    expect((await live(workload)).status.availableReplicas).toBe(1);
    expect((await project.expectSettled()).codes).toEqual([]);

    // The output is the same once it is delivered, so it can also rebuild the cluster.
    const first = readFiles(join(project.folder, 'dist'));
    await project.run('synth');
    expect(readFiles(join(project.folder, 'dist'))).toEqual(first);

    await flux.finalize();
    for (const object of [certificate, workload]) expect(await live(object)).toBeDefined();
  });

  test('Argo CD converges on case 24, prunes a stage to nothing, and is in sync without a released object', async () => {
    const { crd, certificate, workload, playOperatorAndKubelet } = case24('Argocert');
    const project = projectFor('argocd', [namespace('by-argo'), crd, certificate, workload]);
    const argo = (await install(project, 'argocd')) as ArgoCd;
    await cluster.send(['create', '--validate=strict'], ...(await argo.applications()));
    expect(await converge(argo, playOperatorAndKubelet)).toEqual([]);
    expect((await live(workload)).status.availableReplicas).toBe(1);
    expect((await project.expectSettled()).codes).toEqual([]);

    redeclare(project, crd, workload);
    await project.run('synth');
    expect(await converge(argo)).toEqual([]);
    expect(await live(certificate)).toBeUndefined();
    expect((await live(namespace('by-argo'))).metadata.deletionTimestamp).toBeUndefined();
  });

  test.each(['flux', 'argocd'] as const)(
    "%s neither strips nor reverts the labels of a namespace's owner",
    async (tool) => {
      const name = `shared-${tool}`;
      await cluster.send(['apply'], namespace(name, { applied: 'yes' }));
      await cluster.kubectl('label', 'namespace', name, `${ENFORCE}=baseline`);
      const project = projectFor(tool, [
        namespace(name, { tenant: 'a' }, { annotations: { 'brownfield/on-existing': 'reuse' } }),
      ]);
      const controller = await install(project, tool);
      expect(await converge(controller)).toEqual([]);
      expect(await labelsOf(name)).toMatchObject({ tenant: 'a', applied: 'yes', [ENFORCE]: 'baseline' });

      // The tool's own marks are on the namespace now, and are no rival's.
      await project.run('synth');
      await cluster.kubectl('label', 'namespace', name, `${ENFORCE}=restricted`, '--overwrite');
      expect(await converge(controller)).toEqual([]);
      expect(await labelsOf(name)).toMatchObject({ tenant: 'a', applied: 'yes', [ENFORCE]: 'restricted' });
      await project.expectSettled();
      // Only Argo CD's output repeats what a client-side apply set, which kubectl would strip too.
      const text = Object.values(readFiles(join(project.folder, 'dist/1-retained'))).join('');
      expect(text.includes('Do not apply this folder with kubectl')).toBe(tool === 'flux');
    },
  );

  test.each(['flux', 'argocd'] as const)(
    '%s takes over from apply, and what it will not prune is named',
    async (tool) => {
      const k3s = await ControlPlane.start({ load: ['k3s-1.33'] });
      await k3s.create(namespace('flux-system'), namespace('argocd'), ...crds);
      const traefik = (entryPoints: object) => [{ use: 'traefik', with: { entryPoints } }];
      const settings = { delivery: { [tool]: DELIVERY[tool] } };
      const project = new Project(k3s, { name: 'edge', addons: traefik({ ssh: 8022 }), ...settings });
      await project.run(...APPLY);
      const controller = await install(project, tool);
      expect(await converge(controller)).toEqual([]);
      await project.expectSettled();

      project.declare(traefik({ ssh: 8022, minio: 9080 }), settings);
      expect((await project.plan()).object('HelmChartConfig', 'traefik')).toMatchObject({
        action: 'update',
        differences: [{ path: 'spec.valuesContent' }],
      });
      await project.run('synth');
      expect(await converge(controller)).toEqual([]);
      await project.expectSettled();

      project.declare(traefik({}), settings);
      const { stdout } = await project.try('synth');
      const [, command] = /\[not-pruned\][^]*run: kubectl (.*)/.exec(stdout) ?? [];
      expect(await converge(controller)).toEqual([]);
      expect(await k3s.kubectl(...command.split(' '))).toMatch(/"traefik" deleted/);
      await k3s.stop();
    },
  );

  test('an update does not list the labels that Flux itself adds', async () => {
    const project = projectFor('flux', [configMap('tracked', { key: 'one' })]);
    await converge(await install(project, 'flux'));
    redeclare(project, configMap('tracked', { key: 'two' }));
    expect((await project.plan()).object('ConfigMap', 'tracked').differences).toMatchObject([{ path: 'data.key' }]);
  });

  test('labels that Flux took over under an earlier output stay, until their owner claims them', async () => {
    await cluster.create(namespace('taken', { [ENFORCE]: 'baseline' }));
    const project = manifestProject(cluster, [namespace('taken', { tenant: 'a' })], { delivery: {} });
    await project.run('synth', '-o', 'earlier');
    project.declare([{ use: 'manifests', with: { paths: ['objects.json'] } }], { delivery: { flux: DELIVERY.flux } });
    const flux = await install(project, 'flux');
    project.write(
      Object.fromEntries(
        Object.entries(readFiles(join(project.folder, 'earlier'))).map(([path, text]) => [`dist/${path}`, text]),
      ),
    );
    expect(await converge(flux)).toEqual([]);
    expect((await live(namespace('taken'))).metadata.managedFields).toMatchObject([
      { manager: 'kustomize-controller' },
    ]);

    await project.run('synth');
    await converge(flux);
    expect(await labelsOf('taken')).toMatchObject({ [ENFORCE]: 'baseline' });

    await cluster.send(
      ['apply', '--server-side', '--field-manager=owner'],
      namespace('taken', { [ENFORCE]: 'baseline' }),
    );
    await project.run('synth');
    await converge(flux);
    await cluster.kubectl('label', 'namespace', 'taken', `${ENFORCE}=restricted`, '--overwrite');
    await converge(flux);
    expect(await labelsOf('taken')).toMatchObject({ tenant: 'a', [ENFORCE]: 'restricted' });
  });

  test('a label for a namespace of another GitOps source is blocked, until that source has it', async () => {
    const marks = {
      'kustomize.toolkit.fluxcd.io/name': 'tenants',
      'kustomize.toolkit.fluxcd.io/namespace': 'flux-system',
    };
    await applyAs(cluster, 'kustomize-controller', namespace('theirs', marks));
    const project = projectFor('flux', [namespace('theirs', { tenant: 'a' }), configMap('beside')]);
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
