import { withCluster } from './support/control-plane';
import { Project } from './support/project';
import { describeWithShared } from './support/shared';

const TOOLS = { use: 'node-packages', with: { packages: ['jq'] } };

describeWithShared('Longhorn and node-packages, from the real release', () => {
  test('Terraform installs both on an empty cluster, to a fixed point', () =>
    withCluster({}, async (cluster) => {
      const project = new Project(cluster, { name: 'storage', addons: [{ use: 'longhorn' }, TOOLS] });
      await project.deployToFixedPoint('terraform');
      const { items } = await cluster.get('daemonset', '-A');
      expect(items.map(({ metadata }) => metadata.name)).toEqual([
        'longhorn-manager',
        'longhorn-prerequisites',
        'node-packages',
      ]);
    }));
});
