import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { SHOP_CHART } from '../support/charts';
import { configMap, deployment, namespace, widget, widgetCrd } from '../support/objects';
import { listOf } from '../support/scratch';
import { type ControlPlane, withCluster } from './support/control-plane';
import { succeed } from './support/exec';
import { APPLY, DESTROY, Project, STAGES } from './support/project';
import { describeReleased } from './support/released';

const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'keys' }, stringData: { token: 'open sesame' } };
const OPERATOR = { use: 'manifests', name: 'operator', with: { paths: ['operator.json'] }, provides: ['widgets'] };
const APP = { use: 'manifests', name: 'app', with: { paths: ['app.json'] }, requires: ['widgets'] };
const SHOP = { use: 'helm', name: 'shop', with: { chart: './shop', namespace: 'shop' } };
const appWith = (...names: string[]) => ({
  'app.json': listOf(
    namespace('team', { tier: 'web' }),
    secret,
    widget('one'),
    ...names.map((name) => configMap(name)),
  ),
});

async function projectIn(cluster: ControlPlane, addons: object[]) {
  await cluster.create(namespace('team', { owner: 'them' }));
  const operator = listOf(widgetCrd(), deployment('operator'));
  const files = { ...SHOP_CHART, 'operator.json': operator, ...appWith('first', 'second') };
  return new Project(cluster, { name: 'old', addons }, files);
}

/** What would show a replacement, a restart, a hook that ran again or a rotated password. */
async function identities(cluster: ControlPlane) {
  const { items } = await cluster.get('namespaces,crds,deployments,jobs,secrets,configmaps,widgets', '-A');
  return items
    .filter(({ metadata }) => metadata.labels?.['brownfield/platform'] === 'old')
    .map(({ kind, data, metadata: { name, uid, generation } }) => ({
      id: `${kind}/${name}`,
      uid,
      generation,
      data: kind === 'Secret' ? data : undefined,
    }));
}

const inventoryOf = async (cluster: ControlPlane) =>
  (await cluster.get('configmap', 'brownfield-old', '-n', 'kube-system')).data;

describeReleased('df328f2', (released) => {
  test.concurrent('a cluster and a snapshot are taken up with nothing replaced, and still prune', () =>
    withCluster({}, async (cluster) => {
      const project = await projectIn(cluster, [APP, OPERATOR, SHOP]);
      await released(project, ...APPLY);
      await released(project, 'inspect', '-o', 'old.json');
      const before = await identities(cluster);
      expect(before.filter(({ id }) => id.startsWith('Job/'))).toHaveLength(2);
      expect((await inventoryOf(cluster)).version).toBe('1');

      await project.run('plan', '--detailed-exitcode');
      await project.run('plan', '--detailed-exitcode', '--cluster', 'old.json');
      await project.run('synth', '--cluster', 'old.json');
      expect(readdirSync(join(project.folder, 'dist'))).toEqual(expect.arrayContaining(['1-retained', '2-addons']));

      await project.run(...APPLY);
      expect(await identities(cluster)).toEqual(before);
      expect((await inventoryOf(cluster)).version).toBe('2');

      project.write(appWith('first'));
      await project.run(...APPLY);
      expect(await identities(cluster)).toEqual(before.filter(({ id }) => id !== 'ConfigMap/second'));
      await project.run('plan', '--detailed-exitcode');
    }),
  );

  test.concurrent('apply, forget and destroy work straight from a version 1 inventory', () =>
    withCluster({}, async (cluster) => {
      const project = await projectIn(cluster, [APP, OPERATOR]);
      await released(project, ...APPLY);
      const data = await inventoryOf(cluster);
      const backToVersion1 = () => {
        const patch = JSON.stringify([{ op: 'replace', path: '/data', value: data }]);
        return cluster.kubectl('patch', 'configmap', 'brownfield-old', '-n', 'kube-system', '--type=json', '-p', patch);
      };
      project.write(appWith('first'));
      await project.run(...APPLY);
      expect(await cluster.get('configmap', 'second')).toBeUndefined();

      await backToVersion1();
      for (const flags of [['operator'], ['manifests', '--platform', 'old']]) {
        expect(await project.try('forget', '--addon', ...flags)).toMatchObject({
          status: 1,
          stderr: expect.stringContaining('does not say which addon has'),
        });
      }
      await project.run('forget', 'ConfigMap/default/second', '--addon', 'operator');
      const patched = await inventoryOf(cluster);
      expect(Object.keys(patched)).toEqual(Object.keys(data));
      expect(patched).toMatchObject({ version: '1', objects: expect.not.stringContaining('operator') });

      await project.run(...DESTROY);
      // The inventory stays, to list the adopted namespace.
      expect((await identities(cluster)).map(({ id }) => id)).toEqual(['Namespace/team', 'ConfigMap/brownfield-old']);
      expect(await cluster.get('deployment', 'operator')).toBeDefined();
    }),
  );

  test.concurrent('Terraform state is taken up with nothing replaced, and still prunes', () =>
    withCluster({}, async (cluster) => {
      const project = await projectIn(cluster, [APP, OPERATOR]);
      await released(project, ...APPLY, '--target', 'terraform');
      const before = await identities(cluster);
      await project.run('plan', '--detailed-exitcode', '--target', 'terraform');

      project.write(appWith('first'));
      await project.synthTerraform();
      const changes: string[] = [];
      for (const stage of STAGES) {
        const events = (await succeed(project.terraform(stage, 'apply', '-json'))).trim().split('\n');
        for (const { type, change } of events.map((line) => JSON.parse(line))) {
          if (type === 'planned_change' && change.resource.resource_type === 'kubernetes_manifest')
            changes.push(`${change.action} ${change.resource.resource_name.replace(/_[0-9a-f]{8}$/, '')}`);
        }
      }
      expect(changes).toEqual(['update configmap_kube_system_brownfield_old', 'delete configmap_default_second']);
      expect(await identities(cluster)).toEqual(before.filter(({ id }) => id !== 'ConfigMap/second'));
      expect((await inventoryOf(cluster)).version).toBe('2');

      expect(await succeed(project.terraform('addons', 'state', 'list'))).toContain('deployment_default_operator');
      await project.run('forget', '--addon', 'operator');
      const listed = await succeed(project.terraform('addons', 'state', 'list'));
      expect(listed).not.toContain('deployment_default_operator');
      expect(listed).toContain('configmap_default_first');
    }),
  );
});
