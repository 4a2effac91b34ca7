import { MetricsServer } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { deployment, namespace } from '../support/objects';

const plan = (props: object = {}, cluster?: TestCluster) =>
  testPlan((platform) => new MetricsServer(platform, 'metrics', props), cluster);
const podOf = (result): any => result.manifest('Deployment', 'metrics-server').spec.template.spec;

function k3sMetricsApi(available = 'True'): any {
  const annotations = {
    'objectset.rio.cattle.io/owner-gvk': 'k3s.cattle.io/v1, Kind=Addon',
    'objectset.rio.cattle.io/owner-name': 'metrics-apiservice',
  };
  return {
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: 'v1beta1.metrics.k8s.io', annotations },
    spec: { service: { namespace: 'kube-system', name: 'metrics-server' } },
    status: { conditions: [{ type: 'Available', status: available, reason: 'MissingEndpoints' }] },
  };
}

describe('installing', () => {
  test('the default output', async () => {
    expect((await plan({}, new TestCluster([], { version: 'v1.34.1' }))).files()).toMatchSnapshot();
  });

  test.each([
    ['v1.35.0', 'v0.9.0'],
    ['v1.34.0', 'v0.9.0'],
    ['v1.33.6', 'v0.8.1'],
    ['v1.31.2-eks-7f9249a', 'v0.8.1'],
    ['v1.30.9', 'v0.7.2'],
    ['v1.26.0', 'v0.6.4'],
    [undefined, 'v0.7.2'],
  ])('Kubernetes %s gets %s', async (version, tag) => {
    expect(podOf(await plan({}, new TestCluster([], { version }))).containers[0].image.split(':')[1]).toBe(tag);
  });

  test('no release fits Kubernetes 1.24', async () => {
    expect((await plan({}, new TestCluster([], { version: 'v1.24.17' }))).codes).toEqual(['kubernetes-version']);
  });

  test('each option reaches the objects', async () => {
    const result = await plan({
      namespace: 'monitoring',
      replicas: 2,
      image: 'example.com/metrics:1',
      resources: { limits: { cpu: 1 } },
      kubeletInsecureTls: true,
      hostNetwork: true,
    });
    expect(podOf(result)).toMatchObject({
      hostNetwork: true,
      containers: [
        {
          image: 'example.com/metrics:1',
          resources: { limits: { cpu: '1' } },
          args: expect.arrayContaining(['--kubelet-insecure-tls', '--secure-port=4443']),
          ports: [{ containerPort: 4443 }],
        },
      ],
    });
    expect(result.manifest('PodDisruptionBudget', 'metrics-server', 'monitoring')).toBeDefined();
    expect(result.manifest('APIService', 'v1beta1.metrics.k8s.io')?.spec).toMatchObject({
      service: { namespace: 'monitoring' },
    });
    expect(result.manifest('RoleBinding', 'metrics-server-auth-reader', 'kube-system')?.subjects).toMatchObject([
      { namespace: 'monitoring' },
    ]);
    expect(podOf(await plan({ port: 10251 })).containers[0].args).toContain('--secure-port=10251');
  });

  test.each([
    [{ hostNetwork: true, port: 10250 }, 'the kubelet has port 10250'],
    [{ port: 443 }, '1024 or higher'],
  ])('%j is refused', (props, message) => expect(plan(props)).rejects.toThrow(message));

  test('its pods fit a restricted namespace, and it stays installed when another server turns up', async () => {
    const cluster = new TestCluster([namespace('monitoring', { 'pod-security.kubernetes.io/enforce': 'restricted' })]);
    const first = await plan({ namespace: 'monitoring' }, cluster);
    expect(first.problems).toEqual([]);
    first.apply();
    cluster.put(deployment('theirs', { image: 'registry.k8s.io/metrics-server/metrics-server:v0.8.0' }));
    const second = await plan({ namespace: 'monitoring' }, cluster);
    expect([second.addon('metrics')?.action, second.hasChanges]).toEqual(['install', false]);
  });
});

describe("with the distribution's metrics API", () => {
  test('the whole addon is reused', async () => {
    const result = await plan({}, new TestCluster([k3sMetricsApi()]));
    expect(result.addon('metrics')).toMatchObject({ action: 'reuse', reason: expect.stringContaining('k3s') });
    expect(result.object('Deployment', 'metrics-server')?.action).toBe('skip');
    expect([result.manifests.filter(({ kind }) => kind !== 'ConfigMap'), result.problems]).toEqual([[], []]);
  });

  test('the plan warns if it is down, and of options that will not apply', async () => {
    const result = await plan({ replicas: 2 }, new TestCluster([k3sMetricsApi('False')]));
    expect([result.addon('metrics')?.action, [...result.codes].sort()]).toEqual([
      'reuse',
      ['options-ignored', 'uncertain-equivalent'],
    ]);
  });
});
