import { withCluster } from './support/control-plane';
import { succeed } from './support/exec';
import { deployApp, leaveTraefikCrds, s1Project, synthApp, TENANT_THINGS } from './support/s1';
import { describeWithShared, shared } from './support/shared';
import { witness } from './support/witness';

describeWithShared("the k3s example where Traefik's CRDs and a tenant's namespace are already there", () => {
  test('kubectl installs the controller and leaves UIDs, schemas and labels', () =>
    withCluster({}, async (cluster) => {
      await leaveTraefikCrds(cluster);
      const expectIntact = await witness(cluster, ...TENANT_THINGS);
      const project = s1Project(cluster);
      const plan = await project.plan();
      expect(plan.objects.filter(({ action }) => action === 'adopt')).toHaveLength(11);
      expect(plan.object('Deployment', 'traefik').action).toBe('create');

      await project.deployToFixedPoint('yaml');
      await project.deployToFixedPoint('yaml');
      await expectIntact();
      expect((await cluster.get('namespace', 'team-1')).metadata.labels).toMatchObject({
        'cost-centre': '1001',
        tier: 'data',
      });
    }));

  test('the cdktf app imports them, and destroying it removes our Traefik and stops at the guard', () =>
    withCluster({ controllers: true }, async (cluster) => {
      await leaveTraefikCrds(cluster);
      const expectIntact = await witness(cluster, ...TENANT_THINGS);
      const project = s1Project(cluster);

      expect(await deployApp(project)).toContain('11 imported');
      await project.expectEmptyTerraformPlans(['retained']);
      await synthApp(project);
      await project.expectEmptyTerraformPlans();
      await expectIntact();
      expect(await cluster.get('deployment', 'traefik')).toBeDefined();

      for (const stage of ['resources', 'addons']) await succeed(project.terraform(stage, 'destroy'));
      expect(await project.terraform('retained', 'destroy')).toMatchObject({
        status: 1,
        output: expect.stringContaining('Instance cannot be destroyed'),
      });
      expect(await cluster.get('deployment', 'traefik')).toBeUndefined();
      expect((await cluster.get('namespace', 'default')).metadata.labels.tier).toBeUndefined();
      await expectIntact();

      // Importing must not have made us a co-owner of the schemas, or their users could no longer upgrade them.
      const upgrade = await cluster.tryKubectl([
        'apply',
        '--server-side',
        '-f',
        shared('upstream/traefik/v3.7.1/crds.yaml'),
      ]);
      expect(upgrade.stderr).not.toContain('brownfield');
    }));
});
