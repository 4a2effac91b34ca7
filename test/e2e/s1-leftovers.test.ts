import { withCluster } from './support/control-plane';
import { succeed } from './support/exec';
import { cdktf, expectStoppedByGuard, leaveTraefikCrds, s1Project, TENANT_THINGS } from './support/s1';
import { describeWithShared, shared } from './support/shared';
import { witness } from './support/witness';

describeWithShared("the k3s example where Traefik's CRDs and a tenant's namespace are already there", () => {
  test('kubectl installs the controller and leaves UIDs, schemas and labels (cases 3 and 21)', () =>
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

  test('cdktf deploy imports them, and cdktf destroy removes our Traefik and stops at the guard (cases 3 and 21)', () =>
    withCluster({ controllers: true }, async (cluster) => {
      await leaveTraefikCrds(cluster);
      const expectIntact = await witness(cluster, ...TENANT_THINGS);
      const project = s1Project(cluster);

      expect(await succeed(cdktf(project, 'deploy'))).toContain('11 imported');
      await project.expectEmptyTerraformPlans(['retained']);
      await succeed(project.exec('cdktf', ['synth']));
      await project.expectEmptyTerraformPlans();
      await expectIntact();
      expect(await cluster.get('deployment', 'traefik')).toBeDefined();

      await expectStoppedByGuard(project, cdktf(project, 'destroy'), 'retained', '-destroy');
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
