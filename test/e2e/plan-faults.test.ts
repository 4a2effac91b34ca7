import { configMap, deployment, ingressClass, namespace } from '../support/objects';
import { ControlPlane, withCluster } from './support/control-plane';
import { eventually } from './support/exec';
import { APPLY, DESTROY, manifestProject, Project, redeclare } from './support/project';
import { describeWithShared } from './support/shared';

describeWithShared('with a broken aggregated API', () => {
  test('case 7: inspect succeeds, and a stuck namespace is blocked, quoting its conditions', () =>
    withCluster({ load: ['broken-metrics'], controllers: true }, async (cluster) => {
      await cluster.create(namespace('stuck'));
      await cluster.kubectl('delete', 'namespace', 'stuck', '--wait=false');
      await eventually(async () =>
        expect(JSON.stringify((await cluster.get('namespace', 'stuck')).status)).toContain('DiscoveryFailed'),
      );
      const project = manifestProject(cluster, [namespace('stuck')]);

      const inspected = await project.try('inspect', '-o', 'snapshot.json');
      expect(inspected).toMatchObject({
        status: 0,
        stderr: expect.stringContaining('*.metrics.k8s.io could not be read'),
      });
      const plan = await project.plan('--cluster', 'snapshot.json');
      expect(plan.object('Namespace', 'stuck')).toMatchObject({
        action: 'blocked',
        reason: expect.stringMatching(/NamespaceDeletionDiscoveryFailure.*metrics.k8s.io/),
      });
    }));
});

describe('faults that the plan catches', () => {
  let cluster: ControlPlane;
  beforeAll(async () => void (cluster = await ControlPlane.start()));

  test('case 8: a changed selector is blocked, and the Deployment is not replaced', async () => {
    const project = manifestProject(cluster, [deployment('web', {}, {}, 'a')]);
    await project.run(...APPLY);
    const { uid } = (await cluster.get('deployment', 'web')).metadata;
    redeclare(project, deployment('web', {}, {}, 'b'));
    const result = await project.try(...APPLY);
    expect(result).toMatchObject({
      status: 2,
      stdout: expect.stringContaining('immutable field spec.selector.matchLabels.app'),
    });
    expect((await cluster.get('deployment', 'web')).metadata.uid).toBe(uid);
  });

  test("case 11: beside another controller's default class, ours is not the default", async () => {
    await cluster.create(ingressClass('nginx', 'k8s.io/ingress-nginx', true));
    await new Project(cluster, { name: 'edge', addons: [{ use: 'traefik' }] }).run(...APPLY);
    expect(Object.keys((await cluster.get('ingressclass', 'traefik')).metadata.annotations).join()).not.toContain(
      'is-default-class',
    );
  });

  test('case 15: kube-system is never imported, and never deleted', async () => {
    const project = manifestProject(cluster, [namespace('kube-system', { audited: 'yes' })], { onExisting: 'adopt' });
    await project.run(...APPLY, '--target', 'terraform');
    expect((await project.terraform('retained', 'state', 'list')).stdout).not.toMatch(/kubernetes_manifest.namespace/);
    expect((await cluster.get('namespace', 'kube-system')).metadata.labels.audited).toBe('yes');
    expect(await project.run(...DESTROY, '--target', 'terraform')).toContain('Nothing is left');
    expect((await cluster.get('namespace', 'kube-system')).metadata).toMatchObject({
      labels: expect.not.objectContaining({ audited: 'yes' }),
    });
    expect(cluster.writes().filter((write) => write.startsWith('delete namespaces'))).toEqual([]);
  });

  test('case 22: an invalid name is refused before any write, with the rule', async () => {
    const writes = cluster.writes();
    const asManifest = await manifestProject(cluster, [configMap('fine'), namespace('team_1')]).try(...APPLY);
    const asOption = await new Project(cluster, {
      name: 'p',
      addons: [{ use: 'namespaces', with: { names: ['team_1'] } }],
    }).try(...APPLY);
    expect([asManifest.status, asOption.status]).toEqual([2, 1]);
    for (const { output } of [asManifest, asOption]) expect(output).toContain('"team_1" must be an RFC 1123 label');
    expect(cluster.writes()).toEqual(writes);
  });

  test('an API version that is not served, and a missing namespace, are reported at once', async () => {
    const old = { apiVersion: 'policy/v1beta1', kind: 'PodDisruptionBudget', metadata: { name: 'old' }, spec: {} };
    const plan = await manifestProject(cluster, [old, configMap('lost', {}, { namespace: 'nowhere' })]).plan();
    expect(plan.problems).toMatchObject([
      { code: 'api-not-served', remedy: 'Use policy/v1.' },
      { code: 'missing-namespace' },
    ]);
  });
});
