import { deployment } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { Project } from './support/project';
import { describeWithShared } from './support/shared';

const PRESETS = {
  // The server rewrites these amounts, and derives the defaults that are not given.
  limitRange: { defaultRequest: { cpu: 0.1 }, max: { memory: '1024Mi' } },
  quota: { pods: 50, 'requests.cpu': '2000m' },
  podSecurity: 'baseline',
  networkIsolation: true,
  groups: { edit: ['developers'] },
};

describeWithShared('namespace presets', () => {
  let cluster: ControlPlane;
  beforeAll(async () => {
    cluster = await ControlPlane.start({ load: ['tenants'] });
  });

  const namesIn = async (namespace: string) =>
    (await cluster.get('limitrange,resourcequota,networkpolicy,rolebinding', '-n', namespace)).items.map(
      ({ metadata }) => metadata.name,
    );

  test.each([
    ['yaml', 'team-1', [], undefined],
    ['terraform', 'team-2', ['house-limits'], 'restricted'],
  ] as const)('by %s, go to a new namespace, stay there, and spare %s', async (output, used, theirs, level) => {
    const fresh = `new-${output}`;
    const project = new Project(cluster, {
      name: `presets-${output}`,
      addons: [{ use: 'namespaces', with: { names: [fresh, used], ...PRESETS } }],
    });
    await (output === 'yaml' ? project.deployYaml() : project.deployTerraform());
    await cluster.create(deployment('latecomer', {}, { namespace: fresh }));
    expect((await project.expectSettled('--target', output)).codes).toEqual(['preset-left-out']);
    if (output === 'terraform') {
      await project.synthTerraform();
      await project.expectEmptyTerraformPlans(['retained', 'addons']);
    }

    expect(await namesIn(fresh)).toEqual(['preset-limits', 'preset-quota', 'preset-isolation', 'preset-edit']);
    expect(await namesIn(used)).toEqual([...theirs, 'preset-edit']);
    const { items } = await cluster.get('namespace', fresh, used);
    expect(items.map(({ metadata }) => metadata.labels['pod-security.kubernetes.io/enforce'])).toEqual([
      'baseline',
      level,
    ]);
  });
});
