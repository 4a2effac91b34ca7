import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { withCluster } from './support/control-plane';
import { ADDONS, CERTIFICATE, expectInstalled, playController } from './support/network-addons';
import { Project, STAGES } from './support/project';
import { describeWithShared } from './support/shared';
import { witness } from './support/witness';

describeWithShared('metrics-server, metallb and gateway-api', () => {
  test('reach a fixed point under Terraform, and are imported after its state is deleted', () =>
    withCluster({}, async (cluster) => {
      const project = new Project(cluster, { name: 'network', addons: ADDONS });
      await project.synthTerraform();
      await project.applyTerraform(['retained', 'addons']);
      const expectStillFilled = await playController(cluster);
      await project.applyTerraform(['resources']);
      await expectInstalled(cluster);
      await project.synthTerraform();
      await project.expectEmptyTerraformPlans();

      const expectIntact = await witness(cluster, ['crd'], CERTIFICATE, ['deployment,daemonset,ipaddresspool', '-A']);
      for (const stage of STAGES) rmSync(join(project.folder, project.stackFolder(stage), 'terraform.tfstate'));
      expect(await project.deployTerraform()).toContain('Import complete');
      await project.expectEmptyTerraformPlans();
      await project.expectSettled('--target', 'terraform');
      await expectIntact();
      await expectStillFilled();
    }));
});
