import { join } from 'node:path';
import { configMap, namespace, widget, widgetCrd } from '../support/objects';
import { withCluster } from './support/control-plane';
import { APPLY, DESTROY, manifestProject, redeclare } from './support/project';
import { witness } from './support/witness';

const oldest = (program: string) => join(process.env.BROWNFIELD_OLDEST_BIN!, program);

// Every other suite runs the newest Terraform on Kubernetes 1.34.
describe.each([
  ['Terraform 1.7.5 on Kubernetes 1.29, with Node 22', true],
  ['OpenTofu on Kubernetes 1.34', false],
])('%s', (_, isOldest) => {
  test('creates, adopts, patches, settles, guards, releases, prunes, forgets and destroys', () =>
    withCluster({ oldest: isOldest }, async (cluster) => {
      const roomy = widgetCrd();
      roomy.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.theirs = { type: 'string' };
      await cluster.create(roomy, namespace('tenant', { team: 'a' }));
      await cluster.create(widget('theirs', { theirs: 'data' }));
      const expectIntact = await witness(cluster, ['crd'], ['namespace'], ['widget']);
      const kept = [widgetCrd(), namespace('default', { tier: 'data' }), widget('ours')];
      const project = manifestProject(cluster, [...kept, namespace('tenant', { tier: 'data' }), configMap('ours')]);
      project.terraformProgram = isOldest ? oldest('terraform') : 'tofu';
      if (isOldest) project.env.PATH = `${process.env.BROWNFIELD_OLDEST_BIN}:${process.env.PATH}`;

      await project.deployToFixedPoint('terraform');
      expect((await project.terraform('retained', 'destroy')).output).toMatch(/cannot be destroyed/);

      redeclare(project, ...kept);
      await project.synthTerraform();
      expect((await project.terraform('retained', 'destroy')).output).toMatch(/cannot be destroyed/);
      await project.applyTerraform();
      expect(await cluster.get('configmap', 'ours')).toBeUndefined();

      await project.run('forget', 'Namespace/tenant');
      expect((await project.terraform('retained', 'state', 'list')).stdout).not.toContain('tenant');
      expect((await cluster.get('namespace', 'tenant')).metadata.labels['brownfield/platform']).toBeUndefined();
      await project.run(...APPLY, '--target', 'terraform');
      await project.run(...DESTROY, '--target', 'terraform');
      expect(await cluster.get('widget', 'ours')).toBeUndefined();

      redeclare(project, ...kept, namespace('fresh'), configMap('direct'));
      await project.run(...APPLY);
      await project.deployToFixedPoint('yaml');
      await project.run(...DESTROY);
      await expectIntact();

      const portable = manifestProject(cluster, [namespace('tenant', { portable: 'yes' }), namespace('portable')]);
      Object.assign(portable, { portable: true, terraformProgram: project.terraformProgram });
      await portable.deployTerraform();
      await portable.expectEmptyTerraformPlans(['retained', 'addons']);
    }));
});
