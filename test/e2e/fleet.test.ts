import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load, loadAll } from 'js-yaml';
import { configMap } from '../support/objects';
import { ROOT } from '../support/scratch';
import { ControlPlane, withCluster } from './support/control-plane';
import { freePorts, succeed } from './support/exec';
import { APPLY, Project } from './support/project';
import { describeWithShared } from './support/shared';

const example = (name: string) => readFileSync(join(ROOT, 'apps/fleet', name), 'utf8');

describeWithShared('the example fleet', () => {
  test('over three API servers and a dead port gives three right outputs and one error', async () => {
    const lab = await ControlPlane.start();
    const edge = await ControlPlane.start({ load: ['k3s-1.33'] });
    const cloud = await ControlPlane.start({ load: ['eks-1.31'] });
    const clusters = { lab, edge, cloud };
    const [port] = await freePorts(1);
    const fleet: any = load(example('brownfield.yaml'));
    fleet.clusters.push({ name: 'gone', context: 'gone' });
    const project = new Project(lab, fleet, { 'teams/shop.yaml': example('teams/shop.yaml') });
    const kubeconfigs = Object.entries(clusters).map(([name, cluster]) =>
      cluster.kubeconfigFor(name, { token: 'admin-token' }),
    );
    project.env.KUBECONFIG = [
      ...kubeconfigs,
      lab.kubeconfigFor('gone', { token: 'x' }, `https://127.0.0.1:${port}`),
    ].join(':');

    const synth = await project.try('synth');
    expect(synth.status).toBe(1);
    expect(synth.stderr.match(/^error: .*/gm)).toEqual([
      expect.stringMatching(/^error: gone: Cannot reach the cluster of context gone .*connection refused/),
    ]);
    expect(synth.stdout).toMatch(
      /lab +changes +install +install +-\nedge +changes +reuse +install +install\ncloud +changes +install +install +-\ngone +failed/,
    );

    for (const [name, cluster] of Object.entries(clusters)) {
      for (const stage of ['1-retained', '2-addons', '3-resources']) {
        const built = loadAll(await succeed(project.exec('kustomize', ['build', `dist/${name}/${stage}`]))) as object[];
        if (built.length > 0) await cluster.send(['apply', '--server-side'], ...built);
      }
    }
    const settings = async (cluster: ControlPlane) => [
      (await cluster.get('deployment', 'traefik', '-n', 'traefik'))?.spec.replicas,
      (await cluster.get('resourcequota', '-n', 'apps')).items[0].spec.hard.pods,
      (await cluster.get('limitrange', '-n', 'apps')).items.length,
      (await cluster.get('namespace', 'shop')) !== undefined,
    ];
    expect(await Promise.all([lab, edge, cloud].map(settings))).toEqual([
      [1, '50', 1, false],
      [undefined, '50', 1, true],
      [3, '200', 1, false],
    ]);

    expect((await project.try('inspect', '-o', 'seen')).status).toBe(1);
    await project.run('plan', '--cluster', 'seen', '--only', 'lab,edge,cloud', '--detailed-exitcode');
    await project.run('destroy', '--yes', '--only', 'lab');
    expect([(await settings(cloud))[0], await lab.get('deployment', 'traefik', '-n', 'traefik')]).toEqual([
      3,
      undefined,
    ]);
  });
});

test('a kustomize folder is built, and one stage folder serves both kustomize and kubectl -f', () =>
  withCluster({}, async (cluster) => {
    const project = new Project(
      cluster,
      { name: 'p', addons: [{ use: 'manifests', with: { paths: ['overlay'] } }] },
      {
        'overlay/kustomization.yaml': { namePrefix: 'prod-', resources: ['a.json'] },
        'overlay/a.json': configMap('a'),
      },
    );
    await project.deployYaml();
    expect(await succeed(project.exec('kustomize', ['build', 'dist/2-addons']))).toContain('name: prod-a');
    expect(await cluster.get('configmap', 'prod-a')).toBeDefined();
    project.write({ 'overlay/kustomization.yaml': { resources: ['gone.json'] } });
    expect(await project.try(...APPLY)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/kustomize cannot build overlay: .*gone.json/),
    });
  }));
