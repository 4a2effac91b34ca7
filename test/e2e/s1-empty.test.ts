import { withCluster } from './support/control-plane';
import { deployApp, s1Project, synthApp } from './support/s1';

describe('the k3s example on an empty cluster', () => {
  const expectInstalled = async (cluster) => {
    expect((await cluster.get('crd')).items).toHaveLength(10);
    const { spec } = await cluster.get('service', 'traefik');
    expect(spec.ports.map(({ port }) => port).sort()).toEqual([443, 80, 8022, 8023, 8786, 9080]);
    expect((await cluster.get('ingressroute', 'hub')).spec.routes[0].middlewares).toEqual([{ name: 'strip-hub' }]);
    expect((await cluster.get('namespace', 'team-1')).metadata).toMatchObject({
      labels: { tier: 'data', 'brownfield/platform': 'nebari' },
      annotations: { 'brownfield/origin': 'created' },
    });
    expect((await cluster.get('namespace', 'default')).metadata.labels).toEqual({
      tier: 'data',
      'kubernetes.io/metadata.name': 'default',
    });
  };

  test('kubectl creates everything, after a plan and a synth that wrote nothing', () =>
    withCluster({ controllers: true }, async (cluster) => {
      const project = s1Project(cluster);
      const plan = await project.plan();
      expect(plan.objects.filter(({ action }) => action !== 'create')).toMatchObject([
        { name: 'default', action: 'patch' },
      ]);
      await project.run('synth');
      expect(cluster.writes()).toEqual([]);

      await project.applyYaml();
      await expectInstalled(cluster);
      await project.applyYaml();
      await project.deployToFixedPoint('yaml');
    }));

  test('the cdktf app creates everything, and a second plan is empty', () =>
    withCluster({ controllers: true }, async (cluster) => {
      const project = s1Project(cluster);
      await deployApp(project);
      await expectInstalled(cluster);
      await project.expectEmptyTerraformPlans();
      await synthApp(project);
      await project.expectEmptyTerraformPlans();
    }));
});
