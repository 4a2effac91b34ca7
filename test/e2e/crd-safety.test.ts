import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { objectOf, widget, widgetCrd } from '../support/objects';
import { withCluster } from './support/control-plane';
import { APPLY, manifestProject, Project, redeclare } from './support/project';
import { leaveTraefikCrds, TENANT_ROUTE } from './support/s1';
import { describeWithShared, shared } from './support/shared';
import { witness } from './support/witness';

const text = { type: 'string' };
const gatewayApi = (version: string) => ({
  name: 'gateway',
  addons: [{ use: 'manifests', with: { paths: [shared('upstream/gateway-api', version)] } }],
});
const crdActions = (plan) => plan.objects.filter(({ kind }) => kind === 'CustomResourceDefinition');

describeWithShared('CRDs from upstream', () => {
  test("other versions of k3s's Gateway API CRDs are reused, and not written", () =>
    withCluster({ load: ['k3s-1.33'] }, async (cluster) => {
      const project = new Project(cluster, gatewayApi('v1.2.1'));
      const crds = crdActions(await project.plan());
      expect(crds).toHaveLength(5);
      for (const crd of crds)
        expect(crd).toMatchObject({ action: 'reuse', owner: 'k3s (HelmChart kube-system/traefik-crd)' });
      await project.run(...APPLY);
      expect(cluster.objectWrites()).toEqual(['patch configmaps kube-system/brownfield-gateway']);
    }));

  test('a CRD that would lose a field is adopted as it stands, and the field survives a later write', () =>
    withCluster({}, async (cluster) => {
      await leaveTraefikCrds(cluster, 'v2.11.2');
      const name = 'ingressroutetcps.traefik.io';
      const crd: any = loadAll(readFileSync(shared('upstream/traefik/v2.11.2/crds.yaml'), 'utf8')).find(
        (one: any) => one?.metadata.name === name,
      );
      delete crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.routes.items.properties.middlewares;
      const project = manifestProject(cluster, [crd]);
      expect((await project.plan()).object('CustomResourceDefinition', name)).toMatchObject({
        action: 'adopt',
        reason: expect.stringContaining('with its current schema'),
        differences: [{ path: 'v1alpha1: spec.routes[].middlewares', to: 'removed' }],
      });

      await project.deployToFixedPoint('terraform');
      await project.deployToFixedPoint('yaml');
      await cluster.kubectl('label', 'ingressroutetcp.traefik.io', 'shop-db', '-n', 'team-1', 'written=later');
      expect((await cluster.get('ingressroutetcp.traefik.io', 'shop-db', '-n', 'team-1')).spec).toEqual(
        TENANT_ROUTE.spec,
      );
    }));

  test('newer Gateway API CRDs stay under their safe-upgrades policy, and apply succeeds', () =>
    withCluster({}, async (cluster) => {
      await cluster.applyFile(shared('upstream/gateway-api/v1.6.1'), '--server-side');
      const expectIntact = await witness(cluster, ['crd']);
      const project = new Project(cluster, gatewayApi('v1.2.1'));
      await project.run(...APPLY);
      await project.deployToFixedPoint('yaml');
      await project.deployTerraform();
      await expectIntact();
    }));
});

test('a CRD that we created keeps a stored version, gains fields, and is narrowed only once that is accepted', () =>
  withCluster({}, async (cluster) => {
    const first = objectOf({ name: text });
    const project = manifestProject(cluster, [
      widgetCrd({ v1alpha1: first }),
      widget('one', { name: 'a' }, 'v1alpha1'),
    ]);
    await project.run(...APPLY);

    const writes = cluster.writes();
    redeclare(project, widgetCrd({ v1: first }));
    const refused = await project.try(...APPLY);
    expect(refused.status).toBe(2);
    expect(refused.stdout).toMatch(/v1alpha1.*storedVersions[^]*migrate first[^]*--subresource=status/);
    expect(cluster.writes()).toEqual(writes);

    redeclare(
      project,
      widgetCrd({ v1alpha1: objectOf({ name: text, colour: text }) }),
      widget('one', { name: 'a', colour: 'red' }, 'v1alpha1'),
    );
    await project.run(...APPLY);
    expect((await cluster.get('widget', 'one')).spec).toEqual({ name: 'a', colour: 'red' });

    await cluster.create(widget('theirs', { name: 'twelveletter' }, 'v1alpha1'));
    redeclare(project, widgetCrd({ v1alpha1: objectOf({ name: { ...text, maxLength: 9 }, colour: text }) }));
    const tightened = await project.plan();
    expect(tightened.codes).toEqual(['crd-unsafe-change']);
    const [, acceptChanges] = /acceptChanges: (\S+)/.exec(tightened.problems[0].remedy)!;
    project.declare([{ use: 'manifests', with: { paths: ['objects.json'] } }], {
      objects: { 'CustomResourceDefinition/widgets.example.com': { acceptChanges } },
    });
    await project.run(...APPLY);
    expect(JSON.stringify((await cluster.get('crd', 'widgets.example.com')).spec)).toContain('"maxLength":9');
    await project.expectSettled();
  }));

test('a CRD that we manage whole is left to its users once they upgrade it', () =>
  withCluster({}, async (cluster) => {
    await cluster.create(widgetCrd());
    const project = manifestProject(cluster, [widgetCrd()]);
    await project.deployTerraform();
    await cluster.send(['apply'], widgetCrd({ v1: objectOf({ size: { type: 'integer' }, theirs: text }) }));
    const expectIntact = await witness(cluster, ['crd']);

    expect((await project.terraform('retained', 'apply')).output).toContain(
      'changed by someone else since it was inspected',
    );
    await project.deployToFixedPoint('terraform');
    await expectIntact();
  }));

const CRD = ['CustomResourceDefinition', 'widgets.example.com'] as const;
const limitedTo = (maxLength: number) => widgetCrd({ v1: objectOf({ name: { ...text, maxLength } }) });

test('a narrower bound is applied if every live resource fits, and else names those that do not', () =>
  withCluster({}, async (cluster) => {
    const project = manifestProject(cluster, [widgetCrd({ v1: objectOf({ name: text }) })]);
    await project.run(...APPLY);
    await cluster.create(widget('long', { name: 'twelveletter' }), widget('short', { name: 'abc' }));
    await project.run('inspect', '-f', 'brownfield.yaml', '-o', 'before.json');

    redeclare(project, limitedTo(60));
    await project.run('inspect', '-f', 'brownfield.yaml', '-o', 'sixty.json');
    expect(readFileSync(join(project.folder, 'sixty.json'), 'utf8')).not.toContain('twelveletter');
    expect((await project.plan('--cluster', 'sixty.json')).object(...CRD).action).toBe('update');
    expect((await project.plan('--cluster', 'before.json')).codes).toEqual(['crd-unsafe-change']);
    await project.run(...APPLY);
    await project.expectSettled();

    redeclare(project, limitedTo(5));
    expect((await project.plan('--cluster', 'sixty.json')).problems[0].message).toContain(
      'does not say how this change affects',
    );
    const writes = cluster.writes();
    const { status, stdout } = await project.try(...APPLY);
    expect([status, cluster.writes()]).toEqual([2, writes]);
    expect(stdout).toMatch(/1 live resource: Widget default\/long \(spec.name breaks maxLength 5\)/);
    expect(stdout).not.toContain('twelveletter');

    const rbac = ['--verb=list,get', '--resource=*.apiextensions.k8s.io,namespaces,configmaps,secrets'];
    await cluster.kubectl('create', 'clusterrole', 'reader', ...rbac);
    await cluster.kubectl('create', 'clusterrolebinding', 'reader', '--clusterrole=reader', '--user=viewer');
    project.env.KUBECONFIG = join(cluster.folder, 'viewer.kubeconfig');
    expect((await project.plan()).object(...CRD)).toMatchObject({
      action: 'blocked',
      reason: expect.stringContaining('Widget.example.com objects could not be read (forbidden)'),
    });
  }));

test('a resource of ours that no longer fits is rewritten in the same run, and an unstored version is dropped', () =>
  withCluster({}, async (cluster) => {
    const open = objectOf({ name: text });
    const project = manifestProject(cluster, [
      widgetCrd({ v1beta1: open, v1: open }),
      widget('ours', { name: 'twelveletter' }),
      widget('dropped', { name: 'twelveletter' }),
    ]);
    await project.run(...APPLY);
    redeclare(project, limitedTo(5), widget('ours', { name: 'abc' }));
    await project.run(...APPLY);
    expect((await cluster.get('widgets')).items.map(({ spec }) => spec)).toEqual([{ name: 'abc' }]);
    await project.expectSettled();
  }));
