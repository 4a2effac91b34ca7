import { load } from 'js-yaml';
import { type ControlPlane, withCluster } from './support/control-plane';
import { deployApp, s1Project, synthApp } from './support/s1';
import { describeWithShared } from './support/shared';

const PORTS = { ssh: 8022, sftp: 8023, tcp: 8786, minio: 9080 };
const CONFIG = ['helmchartconfig', 'traefik', '-n', 'kube-system'];

/** What k3s's Helm controller does once it sees the HelmChartConfig. */
async function playHelmController(cluster: ControlPlane) {
  const patch = (kind: string, additions: [string, unknown][]) =>
    cluster.kubectl(
      'patch',
      kind,
      'traefik',
      '-n',
      'kube-system',
      '--field-manager=helm',
      '--type=json',
      '-p',
      JSON.stringify(additions.map(([path, value]) => ({ op: 'add', path, value }))),
    );
  const container = '/spec/template/spec/containers/0';
  const ports = Object.entries(PORTS);
  await patch(
    'deployment',
    ports.flatMap(([name, port]): [string, unknown][] => [
      [`${container}/args/-`, `--entryPoints.${name}.address=:${port}/tcp`],
      [`${container}/ports/-`, { name, containerPort: port }],
    ]),
  );
  await patch(
    'service',
    ports.map(([name, port]) => ['/spec/ports/-', { name, port, targetPort: name }]),
  );
}

async function expectOnlyPortsAdded(cluster: ControlPlane, expose: unknown, defaults: string[]) {
  const values = load((await cluster.get(...CONFIG)).spec.valuesContent);
  const ports = Object.entries(PORTS).map(([name, port]) => [
    name,
    { port, exposedPort: port, protocol: 'TCP', expose },
  ]);
  const marked = defaults.map((name) => [name, { asDefault: true }]);
  expect(values).toEqual({ ports: Object.fromEntries([...ports, ...marked]) });
  expect(cluster.writes()).toContain('patch helmchartconfigs kube-system/traefik');
  expect(cluster.writes().filter((write) => /customresourcedefinitions|deployments|services/.test(write))).toEqual([]);
}

describeWithShared.each([
  ['k3s-1.29', '2.10', true, []],
  ['k3s-1.33', '3.5', { default: true }, ['metrics', 'web', 'websecure']],
])('the k3s example on %s', (state, version, expose, defaults) => {
  // Traefik 2 has no default entry points.
  const lasting = defaults.length === 0 ? ['routes-on-extra-ports'] : [];

  test("kubectl adds the ports to k3s's Traefik, and they stay", () =>
    withCluster({ load: [state] }, async (cluster) => {
      const project = s1Project(cluster);
      const plan = await project.plan();
      expect(plan.addon('traefik')).toMatchObject({ action: 'reuse', owner: expect.stringContaining('k3s') });
      expect(plan.addon('traefik').reason).toMatch(
        new RegExp(`Traefik ${version}.*API group traefik.io, class traefik`),
      );
      expect(plan.codes).toEqual(['restarts-traefik', ...lasting]);

      await project.deployYaml();
      expect((await project.plan()).codes).toContain('entry-points-pending');
      await playHelmController(cluster);
      const again = await project.deployToFixedPoint('yaml');
      expect(again.object('HelmChartConfig', 'traefik').action).toBe('unchanged');
      expect(again.codes).toEqual(lasting);
      await expectOnlyPortsAdded(cluster, expose, defaults);

      // Under the same field manager as our output, so only the content shows the edit.
      const edited = await cluster.get(...CONFIG);
      edited.spec.valuesContent += 'logs: { access: { enabled: true } }\n';
      await cluster.send(['apply', '--server-side'], {
        ...edited,
        metadata: { ...edited.metadata, managedFields: undefined },
      });
      project.declare([]);
      expect((await project.plan()).object('HelmChartConfig', 'traefik').action).toBe('release');
    }));

  test('the cdktf app does the same, and a second plan is empty', () =>
    withCluster({ load: [state] }, async (cluster) => {
      const project = s1Project(cluster);
      await deployApp(project);
      await playHelmController(cluster);
      await synthApp(project);
      await project.expectEmptyTerraformPlans();
      await expectOnlyPortsAdded(cluster, expose, defaults);

      await cluster.kubectl('patch', ...CONFIG, '--type=merge', '-p', '{"spec":{"valuesContent":"theirs: true"}}');
      expect((await project.terraform('resources', 'apply')).output).toContain('changed by someone else');
      expect((await project.terraform('resources', 'destroy')).output).toContain(
        'someone else has written to HelmChartConfig',
      );
      expect((await cluster.get(...CONFIG)).spec.valuesContent).toBe('theirs: true');
    }));
});
