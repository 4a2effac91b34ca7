import { BUILT_IN_NAMES } from '../../lib/addons/catalogue';
import { SHOP_CHART } from '../support/charts';
import { claim, deployment, service } from '../support/objects';
import { listOf } from '../support/scratch';
import { type ControlPlane, WITH_PODS, withCluster } from './support/control-plane';
import { corpusChart } from './support/corpus-files';
import { DESTROY, Project } from './support/project';
import { describeWithShared } from './support/shared';
import { WebhookServer } from './support/webhook-server';

const ANYWHERE = [
  { use: 'traefik' },
  { use: 'gateway-api' },
  { use: 'metallb', with: { addressPools: [{ name: 'lan', addresses: ['192.0.2.16/28'] }] } },
  { use: 'metrics-server' },
  { use: 'cert-manager', with: { chart: './cert-manager', issuers: { bootstrap: { selfSigned: true } } } },
  { use: 'eck' },
  { use: 'longhorn' },
  { use: 'node-packages', with: { packages: ['jq'] } },
  { use: 'namespaces', with: { names: ['team'], quota: { pods: 50 }, networkIsolation: { allowFrom: ['traefik'] } } },
  { use: 'helm', with: { chart: './shop', namespace: 'shop' } },
];
const ON_EKS = [
  { use: 'ebs-csi', with: { roleArn: 'arn:aws:iam::111122223333:role/ebs-csi' } },
  { use: 'manifests', with: { paths: ['web.json'] } },
];

async function installSettleAndDestroy(cluster: ControlPlane, addons: object[], files: Record<string, unknown>) {
  const project = new Project(cluster, { name: 'all', addons }, files);
  const webhooks = new WebhookServer(cluster);
  try {
    await webhooks.answerDuring(() => project.run('apply', '--yes'));
    const { addons: planned } = await project.expectSettled();
    expect(planned.filter(({ action }) => action !== 'install')).toEqual([]);

    const { items: used } = await cluster.get('pods,services,pvc', '-A');
    const statesOf = (kind: string) => used.filter((one) => one.kind === kind).map(({ status }) => status);
    expect(statesOf('Pod').map(({ phase }) => phase)).toContain('Running');
    expect(statesOf('Service').filter(({ loadBalancer }) => loadBalancer.ingress)).toHaveLength(1);
    expect(statesOf('PersistentVolumeClaim').filter(({ phase }) => phase !== 'Bound')).toEqual([]);

    await project.run(...DESTROY);
  } finally {
    await webhooks.stop();
  }
  const removed = 'deployments,daemonsets,services,ingressclasses,validatingwebhookconfigurations';
  expect(await cluster.kubectl('get', removed, '-A', '-o', 'name', '-l', 'brownfield/platform=all')).toBe('');
}

describeWithShared('in a cluster that runs them, addons become ready, settle and are destroyed with no flag', () => {
  test('none is left out', () =>
    expect([...ANYWHERE, ...ON_EKS].map(({ use }) => use).sort()).toEqual([...BUILT_IN_NAMES].sort()));

  test('those for any cluster', () =>
    withCluster(WITH_PODS, async (cluster) => {
      await cluster.addNode('worker');
      const files = { ...SHOP_CHART, ...corpusChart('cert-manager', 'new', 'cert-manager') };
      await installSettleAndDestroy(cluster, ANYWHERE, files);
    }));

  test('those for EKS', () =>
    withCluster({ ...WITH_PODS, load: ['eks-1.31'] }, (cluster) => {
      const web = listOf(deployment('web'), service('web', {}, { type: 'LoadBalancer' }), claim('data', {}, 'ebs-gp3'));
      return installSettleAndDestroy(cluster, ON_EKS, { 'web.json': web });
    }));
});
