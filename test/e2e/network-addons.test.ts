import { readdirSync } from 'node:fs';
import { deployment, namespace, service } from '../support/objects';
import { scratch } from '../support/scratch';
import { withCluster } from './support/control-plane';
import { eventually } from './support/exec';
import { ADDONS, expectInstalled, playController, POLICY } from './support/network-addons';
import { APPLY, DESTROY, Project } from './support/project';
import { describeWithShared, shared, upstreamMirror } from './support/shared';
import { witness } from './support/witness';

const actionsOf = (plan) => plan.addons.map(({ action }) => action);

describeWithShared('metrics-server, metallb and gateway-api', () => {
  test('reach a fixed point as YAML, and are installed again over what a destroy leaves', () =>
    withCluster({}, async (cluster) => {
      const project = new Project(cluster, { name: 'network', addons: ADDONS });
      // The pools come last, and the webhook refuses them until the controller is up.
      await expect(project.deployYaml()).rejects.toThrow('failed calling webhook');
      const expectStillFilled = await playController(cluster);
      await project.deployYaml();
      expect((await project.expectSettled()).problems).toEqual([]);
      await expectInstalled(cluster);
      await expectStillFilled();

      const older = shared('upstream/gateway-api/v1.2.1/gateway.networking.k8s.io_gatewayclasses.yaml');
      const downgrade = ['apply', '--server-side', '--force-conflicts', '--dry-run=server', '-f', older];
      await eventually(async () => expect((await cluster.tryKubectl(downgrade)).output).toContain('is prohibited'));

      await project.run(...DESTROY);
      const again = await project.plan();
      expect([again.status, actionsOf(again)]).toEqual([0, ['install', 'install', 'install']]);
      expect(again.object('ValidatingAdmissionPolicy', POLICY[1]).action).toBe('create');
    }));

  test("stay under a tenant's Service, autoscaler and route, by a snapshot too, and leave once those are gone", () =>
    withCluster({}, async (cluster) => {
      const listeners = [{ name: 'web', protocol: 'HTTP', port: 80, allowedRoutes: { namespaces: { from: 'All' } } }];
      const gatewayApi = (kind: string, metadata: object, spec: object) => ({
        apiVersion: 'gateway.networking.k8s.io/v1',
        ...{ kind, metadata, spec },
      });
      const gateway = gatewayApi('Gateway', { name: 'edge' }, { gatewayClassName: 'any', listeners });
      const addons = [
        ...[{ use: 'metrics-server' }, { use: 'metallb' }, { use: 'gateway-api' }],
        { use: 'manifests', with: { paths: ['gateway.json'] } },
      ];
      const project = new Project(cluster, { name: 'network', addons }, { 'gateway.json': gateway });
      await project.run(...APPLY);

      const shop = { name: 'shop', namespace: 'team' };
      const parents = (parent: object) => ({ parentRefs: [{ name: 'edge', ...parent }] });
      await cluster.create(namespace('team'));
      await cluster.create(
        service('shop', shop, { type: 'LoadBalancer' }),
        gatewayApi('HTTPRoute', shop, parents({ namespace: 'default' })),
        // These name another Gateway, and a Service.
        gatewayApi('HTTPRoute', { ...shop, name: 'local' }, parents({})),
        gatewayApi('GRPCRoute', shop, parents({ namespace: 'default', group: '', kind: 'Service' })),
        {
          ...{ apiVersion: 'autoscaling/v1', kind: 'HorizontalPodAutoscaler', metadata: shop },
          spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'shop' }, maxReplicas: 2 },
        },
      );
      await eventually(async () =>
        expect((await cluster.get('service', 'shop', '-n', 'team')).status.loadBalancer.ingress).toHaveLength(1),
      );
      await project.run('inspect', '-o', 'snapshot.json');

      project.declare([]);
      for (const source of [[], ['--cluster', 'snapshot.json']]) {
        const { problems } = await project.plan(...source);
        expect(problems.flatMap(({ severity, message }) => (severity === 'error' ? message : [])).sort()).toEqual([
          'APIService v1beta1.metrics.k8s.io: it would be deleted, but is in use by HorizontalPodAutoscaler team/shop.',
          'Deployment metallb-system/controller: it would be deleted, but is in use by Service team/shop.',
          'Gateway default/edge: it would be deleted, but is in use by HTTPRoute team/shop.',
        ]);
      }
      expect((await project.try(...DESTROY)).status).toBe(2);

      await cluster.kubectl('delete', 'service,hpa,httproute', 'shop', '-n', 'team');
      await project.run(...DESTROY);
      expect(await cluster.get('gateway', 'edge')).toBeUndefined();
    }));

  test("on k3s, ServiceLB blocks MetalLB; k3s's metrics API and CRDs and someone's MetalLB are reused", () =>
    withCluster({ load: ['k3s-1.33', 'broken-metrics'] }, async (cluster) => {
      const project = new Project(cluster, { name: 'network', addons: ADDONS });
      const serviceLb = deployment(
        'svclb-traefik',
        { image: 'rancher/klipper-lb:v0.4.13' },
        { namespace: 'kube-system' },
      );
      await cluster.create({ ...serviceLb, kind: 'DaemonSet' });
      const blocked = await project.plan();
      expect([blocked.status, blocked.addon('metallb').action]).toEqual([2, 'blocked']);
      expect(blocked.text).toContain('--disable=servicelb');

      await cluster.kubectl('delete', 'daemonset', 'svclb-traefik', '-n', 'kube-system');
      await cluster.applyFile(shared('upstream/metallb/v0.16.1/metallb-native.yaml'));
      await playController(cluster);
      const expectIntact = await witness(cluster, ['crd'], ['apiservice'], ['deployment,daemonset', '-A']);
      // Every pinned file is spoilt, so asking for one would fail.
      const spoilt = readdirSync(upstreamMirror()!).map((sha256) => [sha256, 'spoilt']);
      project.env.BROWNFIELD_MIRROR = scratch(Object.fromEntries(spoilt));
      await project.run(...APPLY);
      const plan = await project.expectSettled();
      expect(actionsOf(plan)).toEqual(['reuse', 'reuse', 'reuse']);
      for (const name of ['metrics-server', 'gateway-api']) expect(plan.addon(name).reason).toContain('k3s');
      expect(
        cluster
          .objectWrites()
          .filter((write) => !write.includes('configmaps'))
          .map((write) => write.replace(/^\w+ /, ''))
          .sort(),
      ).toEqual(['ipaddresspools metallb-system/lan', 'l2advertisements metallb-system/lan']);
      await expectIntact();
    }));

  test('on Kubernetes 1.29, Gateway API v1.6.1 is blocked and v1.2.1 applies', () =>
    withCluster({ oldest: true }, async (cluster) => {
      const project = new Project(cluster, { name: 'network', addons: [{ use: 'gateway-api' }] });
      expect((await project.plan()).codes).toContain('kubernetes-version');
      const tlsRoutes = shared('upstream/gateway-api/v1.6.1/gateway.networking.k8s.io_tlsroutes.yaml');
      expect((await cluster.tryKubectl(['create', '--dry-run=server', '-f', tlsRoutes])).output).toContain('isIP');

      project.declare([
        { use: 'gateway-api', with: { version: 'v1.2.1' } },
        { use: 'metrics-server', with: { replicas: 2, hostNetwork: true } },
      ]);
      expect(actionsOf(await project.deployToFixedPoint('yaml'))).toEqual(['install', 'install']);
    }));
});
