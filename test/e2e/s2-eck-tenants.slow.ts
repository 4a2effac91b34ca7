import { succeed } from './support/exec';
import { expectInstalled, playOperator, stateOfTeams, withTenants } from './support/s2';
import { describeWithShared } from './support/shared';

describeWithShared('the eck-tenants example', () => {
  test('Terraform reaches a fixed point, and its destroy leaves the tenants as they were', () =>
    withTenants(async (cluster, project, before) => {
      await project.deployTerraform();
      await expectInstalled(cluster, before);
      await playOperator(cluster);
      await project.synthTerraform();
      await project.expectEmptyTerraformPlans(['retained', 'addons']);
      await project.expectSettled('--target', 'terraform');

      await succeed(project.terraform('addons', 'destroy'));
      expect(await stateOfTeams(cluster)).toEqual(before);
    }));
});
