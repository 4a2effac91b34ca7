import { setTimeout as sleep } from 'node:timers/promises';
import { configMap, namespace } from '../support/objects';
import { ArgoCd, describeInOwnNetwork, startArgoCd } from './support/argocd';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import {
  expectOwnersLabelsKept,
  expectTakeOverFromApply,
  pathOf,
  sharedNamespace,
  workloadWithCertificate,
} from './support/gitops';
import { hookedChart, job, WEB } from './support/hooked-chart';
import { APPLY, manifestProject, Project, redeclare } from './support/project';
import { s1Project } from './support/s1';
import { load } from 'js-yaml';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Adds `delivery` to the project's config, and synthesizes. */
async function synthFor(project: Project, argo = new ArgoCd(project), change = (addons: any[]) => addons) {
  const { addons }: any = load(readFileSync(join(project.folder, 'brownfield.yaml'), 'utf8'));
  project.declare(change(addons), { delivery: argo.delivery });
  await project.run('synth');
  return argo;
}

describeInOwnNetwork(__filename, () => {
  describe('on k3s', () => {
    let cluster: ControlPlane;
    let stop: () => Promise<unknown>;
    beforeAll(async () => {
      cluster = await ControlPlane.start({ load: ['k3s-1.33', 'tenants'], controllers: true });
      stop = await startArgoCd(cluster);
    });
    afterAll(async () => {
      await stop();
      await cluster.stop();
    });

    test('Argo CD takes over from apply', async () => {
      const project = new Project(cluster, { name: 'edge', addons: [] });
      const argo = new ArgoCd(project);
      await expectTakeOverFromApply(project, argo.delivery, () => argo.converge());
      await argo.uninstall();
    });

    test('the story syncs, a dropped addon is pruned, and deleting the ApplicationSet loses nothing', async () => {
      const theirs = async () => {
        const { items } = await cluster.get('crd,namespace,deployment,secret,configmap,helmchart', '-A');
        const kept = items.filter(({ metadata }) => !metadata.deletionTimestamp);
        return kept.map(({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.uid}`);
      };
      await cluster.create(configMap('settings', { theme: 'dark' }));
      const before = await theirs();
      const project = s1Project(cluster);
      project.write({ 'settings.json': configMap('settings', { theme: 'dark' }) });
      const settings = { use: 'manifests', name: 'settings', with: { paths: ['settings.json'] }, onExisting: 'adopt' };
      const argo = await synthFor(project, undefined, (addons) => [...addons, settings]);
      expect(await argo.converge()).toEqual([]);
      expect((await cluster.get('helmchartconfig', 'traefik', '-n', 'kube-system')).spec.valuesContent).toContain(
        '8022',
      );
      expect((await cluster.get('namespace', 'team-1')).metadata.labels.tier).toBe('data');
      expect(await cluster.get('ingressroute.traefik.io', 'hub')).toBeDefined();
      await project.expectSettled();

      await synthFor(project, argo, (addons) => addons.filter(({ use }) => use !== 'manifests'));
      expect(await argo.converge()).toEqual([]);
      expect(await cluster.get('ingressroute.traefik.io', 'hub')).toBeUndefined();
      await project.expectSettled();

      await argo.uninstall();
      expect(await theirs()).toEqual(expect.arrayContaining(before));
      expect(await cluster.get('helmchartconfig', 'traefik', '-n', 'kube-system')).toBeDefined();
      // Its marks are still there, but it has stopped.
      await synthFor(project, argo, (addons) =>
        addons.map((one) =>
          one.use === 'traefik' ? { ...one, with: { ...one.with, entryPoints: { ssh: 2222 } } } : one,
        ),
      );
      await project.run(...APPLY);
    });
  });

  describe('where the test plays the other controllers', () => {
    let cluster: ControlPlane;
    beforeAll(async () => {
      // Argo CD prunes in the foreground, which takes the garbage collector.
      cluster = await ControlPlane.start({ standIn: false, extraControllers: ['garbagecollector', 'serviceaccount'] });
      await startArgoCd(cluster);
    });
    const live = (object: object) => cluster.call('GET', pathOf(object));

    test('a pre-upgrade Job ends before its Deployment changes, and each hook runs once for a revision', async () => {
      const hooks = [
        job('migrate', 'pre-install,pre-upgrade', 'before-hook-creation,hook-succeeded'),
        job('announce', 'post-upgrade'),
      ];
      const { project, declare, get, started, finish, becomeReady, uids } = await hookedChart(
        cluster,
        'shop',
        WEB,
        ...hooks,
      );
      const image = async () => (await get('deployment', 'web'))?.spec.template.spec.containers[0].image;
      const argo = await synthFor(project);
      await argo.push();
      expect(await started()).toMatch(/^migrate/);
      await sleep(4000);
      expect(await image()).toBeUndefined();
      await finish();
      await becomeReady();
      expect(await argo.converge()).toEqual([]);
      await project.expectSettled();

      declare(2);
      await synthFor(project, argo);
      await argo.push();
      expect(await started()).toMatch(/^migrate/);
      await sleep(4000);
      expect(await image()).toBe('example.com/web:1');
      await finish();
      await eventually(async () => expect(await image()).toBe('example.com/web:2'));
      await becomeReady();
      expect(await finish()).toMatch(/^announce/);
      expect(await argo.converge()).toEqual([]);
      await project.expectSettled();

      const ran = await uids();
      project.write({ 'other.json': configMap('other') });
      await synthFor(project, argo, (addons) => [...addons, { use: 'manifests', with: { paths: ['other.json'] } }]);
      expect(await argo.converge()).toEqual([]);
      expect(await uids()).toEqual(ran);
    });

    test('a workload that needs a custom resource starts, a stage is pruned to nothing, and a released object is left', async () => {
      const { crd, certificate, workload, playOperatorAndKubelet } = workloadWithCertificate(cluster, 'Argocert');
      const project = manifestProject(cluster, [namespace('by-argo'), crd, certificate, workload]);
      const argo = await synthFor(project);
      expect(await argo.converge(playOperatorAndKubelet)).toEqual([]);
      expect((await project.expectSettled()).codes).toEqual([]);

      redeclare(project, crd, workload);
      await project.run('synth');
      expect(await argo.converge()).toEqual([]);
      expect(await live(certificate)).toBeUndefined();
      expect((await live(namespace('by-argo'))).metadata.deletionTimestamp).toBeUndefined();
    });

    test("the labels of a namespace's owner are neither stripped nor reverted", async () => {
      const project = manifestProject(cluster, [await sharedNamespace(cluster, 'shared')]);
      const argo = await synthFor(project);
      await expectOwnersLabelsKept(project, 'shared', () => argo.converge());
    });
  });
});
